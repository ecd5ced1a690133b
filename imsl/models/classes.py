"""What kind of head a ready-made model has, and what its outputs mean."""

import re
from collections.abc import Sequence
from typing import Literal

from transformers import PretrainedConfig

from imsl.data.tables.classes import class_key
from imsl.errors import InputError

HeadKind = Literal["classifier", "multiple_choice", "extractive", "language_model"]
_ENDINGS: dict[HeadKind, tuple[str, ...]] = {
    "classifier": ("ForSequenceClassification",),
    "multiple_choice": ("ForMultipleChoice",),
    "extractive": ("ForQuestionAnswering",),
    "language_model": ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration"),
}
POSITIVE_NAMES = ("entailment", "acceptable", "correct", "yes", "true")
ONE_LOGIT = ("no", "yes")  # a single logit is the log-odds of the second


def head_kind(config: PretrainedConfig) -> HeadKind | None:
    names = config.architectures or ()
    return next((kind for kind, endings in _ENDINGS.items() if any(name.endswith(endings) for name in names)), None)


def class_names(config: PretrainedConfig) -> tuple[str, ...]:
    """In the order of the model's outputs."""
    if config.num_labels == 1:
        return ONE_LOGIT
    return tuple(str(name) for _, name in sorted(config.id2label.items()))


def require_one_label(name: str, config: PretrainedConfig) -> None:
    if config.num_labels > 1 and config.problem_type in ("regression", "multi_label_classification"):
        raise InputError(f"{name} is a model for {config.problem_type}: its outputs are not one class among several.")


def positive_class(name: str, classes: Sequence[str], given: str | None) -> int:
    """Which of the model's classes means yes. By name, since NLI models differ in the order of their classes."""
    wanted = POSITIVE_NAMES if given is None else [_key(given)]
    found = [index for index, own in enumerate(classes) if _key(own) in wanted]
    if len(found) != 1:
        raise InputError(
            f"Which class of {name} means entailed or acceptable? Set positive_label to one of: {', '.join(classes)}."
        )
    return found[0]


def class_order(classes: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """The indices in `classes` of those that are `wanted`, and then of the others. None if one is not there."""
    index_of = {_key(name): index for index, name in enumerate(classes)}
    if tuple(classes) == ONE_LOGIT:
        index_of |= {"0": 0, "false": 0, "negative": 0, "1": 1, "true": 1, "positive": 1}
    order = [index_of.get(_key(name), -1) for name in wanted]
    if -1 in order or len(set(order)) < len(order):
        return None
    return order + [index for index in range(len(classes)) if index not in order]


def _key(name: str) -> str:
    """Transformers calls a class that has no name LABEL_0, LABEL_1 and so on."""
    return class_key(re.sub(r"(?i)^LABEL_(?=\d+$)", "", name))
