"""What counts as the context of a corpus's examples, and what is left without it."""

from collections.abc import Sequence
from dataclasses import dataclass

from imsl.conditions.condition import Condition
from imsl.conditions.context import NO_PARTIAL_INPUT, ContextChange
from imsl.conditions.fields import sides_of
from imsl.conditions.marked import context_sides
from imsl.config.schema import ContextKeys
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import NARRATIVES, PAIRS
from imsl.data.tables.classes import class_key
from imsl.errors import InputError

_WITHOUT_SURROUNDINGS = {PAIRS: "the two spans", NARRATIVES: "the idiom and the continuation"}
_IN_WORDS = {"text": "first text", "text2": "second text"}


@dataclass(frozen=True)
class Context:
    """The part of an example that the conditions `partial` and `swap_N` take away.

    Args:
        data_name: For messages.
        field: The field that is the context, or None if that is whatever surrounds the marked phrase.
        partial_input: What is left without it, in words. None if the data has no context.
        default_class: The label of an example whose context has nothing to do with it, if there is such a label.
    """

    data_name: str = ""
    field: str | None = None
    partial_input: str | None = None
    default_class: int | None = None

    @classmethod
    def of(cls, corpus: Corpus, keys: ContextKeys) -> "Context":
        """The corpus's own, except for what the config's section `context` says."""
        field = _checked_field(corpus, keys.field) if keys.field else _usual_field(corpus)
        return cls(corpus.name, field, _partial_input(corpus, field), _default_class(corpus, keys.default_class))

    def apply(self, condition: Condition, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """Each of a split's examples under any condition, or None where that does not apply to it."""
        if isinstance(condition.perturbation, ContextChange) and not self.partial_input:
            raise InputError(f"{self.data_name} {NO_PARTIAL_INPUT}")
        return condition.with_context(self.field).apply_all(examples, seed)


def _checked_field(corpus: Corpus, typed: str) -> str:
    sides = sides_of(typed, corpus.field_names, f"context.field={typed}")
    if corpus.shape == "classification" and len(sides) == len(corpus.field_names):
        raise InputError(f"context.field={typed} would leave nothing: this data has no other text.")
    return typed


def _usual_field(corpus: Corpus) -> str | None:
    if corpus.shape == "choice":
        return "context" if len(corpus.field_names) == 1 else "both" if corpus.field_names else None

    examples = corpus.splits[corpus.headline]
    mostly_has_phrases = 2 * sum(example.has_span for example in examples) > len(examples)
    if corpus.form.is_yes_or_no or mostly_has_phrases or len(corpus.field_names) == 1:
        return None
    return corpus.field_names[0]


def _partial_input(corpus: Corpus, field: str | None) -> str | None:
    if field is None:
        return _without_surroundings(corpus) if corpus.has_phrases else None

    removed = sides_of(field, corpus.field_names, field)
    left = [name for side, name in enumerate(corpus.field_names) if side not in removed]
    if corpus.shape == "choice":
        left.append("candidates")
    return " and ".join(f"the {_IN_WORDS.get(name, name)}" for name in left)


def _without_surroundings(corpus: Corpus) -> str:
    """What is left when the words around the marked phrase go. A text that lacks the phrase stays whole."""
    if corpus.form in _WITHOUT_SURROUNDINGS:
        return _WITHOUT_SURROUNDINGS[corpus.form]
    marked = [example for example in corpus.splits[corpus.headline] if example.has_span]
    keeps_a_text = any(len(context_sides(example)) < len(example.fields) for example in marked)
    return "the phrase and the other text" if keeps_a_text else "the phrase"


def _default_class(corpus: Corpus, typed: str | None) -> int | None:
    class_keys = [class_key(name) for name in corpus.label_names]
    if typed is not None:
        if not class_keys:
            raise InputError("context.default_class has no effect: these examples have no classes.")
        if class_key(typed) not in class_keys:
            raise InputError(f"context.default_class={typed} is none of {', '.join(corpus.label_names[:20])}.")
        return class_keys.index(class_key(typed))

    if corpus.form.is_yes_or_no:
        return 0
    # In natural language inference, an unrelated premise entails nothing.
    if "entailment" in class_keys and len(corpus.field_names) == 2:
        for name in ("neutral", "non_entailment"):
            if name in class_keys:
                return class_keys.index(name)
    return None
