"""A job's id: a digest of what decides its result, so that a finished job is reused and a changed one never is."""

import inspect
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from imsl.config.code import code_digest
from imsl.config.schema import JobConfig
from imsl.config.types import Component, Key, Mark, Section, is_under
from imsl.data.files import fingerprint
from imsl.data.migrations import first_name
from imsl.data.runs import flatten
from imsl.data.stored_default import stored_default
from imsl.jobs.key_use import KeyUse

if TYPE_CHECKING:
    from imsl.inputs.job_data import JobData


class Identity(NamedTuple):
    id: str
    variant: str  # the same for jobs that differ in their seed and their fold alone


def identify(
    config: JobConfig, use: KeyUse, data: "JobData", ranks: int, inputs: Sequence[Any], stage: str | None
) -> Identity:
    """The ids of a job. Stored runs are found by them, so what goes into them, and in which order, must not change.

    Args:
        config: The job's, with `auto` for whatever is chosen only for speed.
        use: Which of its keys it reads.
        data: Its examples.
        ranks: How many devices share a step.
        inputs: Digests of its models and of anything else that it reads.
        stage: The id of the job whose weights it starts from.
    """
    is_choice = not data.summary.classes
    keys = {}
    for key, value in deciding_keys(config).items():
        if use.reason(key) or key == "data.fold":
            continue
        if key.endswith("._target_"):
            value = first_name(value, is_choice)
        keys[key] = float(value) if type(value) is int else value  # 2 and 2.0 are one value

    # A job that leaves out rows of the training data is not the stored one that counted them. But each fold leaves
    # out other rows, and all folds must share their variant.
    left_out = [data.left_out] if data.left_out else []
    is_fold = config.data.fold is not None
    of_variant = [data.summary.fingerprint, *inputs, *([] if is_fold else left_out), code_of(config, use, is_choice)]
    if stage:
        of_variant.append(stage)
    variant = fingerprint([keys, ranks, of_variant])[:10]
    return Identity(id_within(variant, config, left_out if is_fold else []), variant)


def id_within(variant: str, config: JobConfig, more: Sequence[Any] = ()) -> str:
    """The id of that variant's job for the seed and the fold of `config`."""
    fold = [] if config.data.fold is None else [float(config.data.fold)]
    return fingerprint([variant, config.seed, *fold, *more])[:10]


def code_of(config: JobConfig, use: KeyUse, is_choice: bool) -> str:
    """A digest of the code that the job's config names."""
    targets = []
    for key, value in flatten(config.to_dict()).items():
        if key.endswith("._target_") and not key.startswith("logger.") and not use.reason(key):
            targets.append(value)
    return code_digest(targets, is_choice)


def deciding_keys(config: JobConfig) -> dict[str, Any]:
    """Those that differ from their default and can change a result. So a new key, at its default, changes no id."""
    known = [*_arguments(config), *config.declared_keys()]
    defaults = {key.name: key.default for key in known}
    not_counted = {key.name for key in known if Mark.NO_EFFECT in key.marks or Mark.BY_CONTENT in key.marks}

    values = flatten(config.to_dict())
    values.pop("seed", None)
    # As text, since to Lightning 1 is one batch and 1.0 is all of them, and null is not always the default.
    for name, value in (config.trainer.model_extra or {}).items():
        values[f"trainer.{name}"] = repr(value)

    deciding = {}
    for key, value in values.items():
        is_default = key in defaults and value == defaults[key]
        if not is_default and not is_under(key, not_counted):
            deciding[key] = value
    return deciding


def _arguments(node: Any, prefix: str = "") -> Iterator[Key]:
    """The parameters of every component's target, such as `loss.gamma`."""
    if isinstance(node, Component) and node.target:
        for name, parameter in inspect.signature(node.load()).parameters.items():
            marks = getattr(parameter.annotation, "__metadata__", ())
            yield Key(prefix + name, marks, stored_default(parameter))
    elif isinstance(node, Section | dict):
        for name, value in dict(node).items():
            yield from _arguments(value, f"{prefix}{name}.")
