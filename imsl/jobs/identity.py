"""A job's id: a digest of what decides its result, so that a finished job is reused and a changed one never is."""

import inspect
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from imsl.config.code import code_digest
from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets, import_target
from imsl.config.types import Component, Key, Mark, Section, is_under
from imsl.data.files import file_digest, fingerprint
from imsl.data.runs import flatten
from imsl.data.stored_default import stored_default
from imsl.jobs.typed_keys import KeyUse

# Release 0.1.0 counted every key but these. Its configs must keep their ids.
OLD_STARTS = (
    "output", "report", "rerun", "dry_run", "placement", "trust_code", "logger.", "checkpoint.every_",
    "trainer.enable_", "trainer.log_every_n_steps", "backbone.cache_gb", "model", "backbone.name", "data.source",
    "data.encoding", "recipe", "knowledge.batch_size", "trainer.strategy", "trainer.devices", "trainer.num_nodes",
    "checkpoint.keep", "revisions", "backbone.revision",
)  # fmt: skip
OLD_ENDINGS = ("path", "_overrides", "_labels")


def identify(
    config: JobConfig, use: KeyUse, ranks: int, inputs: Sequence[Any], stage: str | None, left_out: Mapping[str, Any]
) -> tuple[str, str]:
    """The ids of the job and of its variant. `inputs` are digests of its data and models, and `stage` is an id.

    `left_out` lists the examples that no figure counts, because they are in the training data.
    """
    if config.is_from_first_release:
        keys = {key: value for key, value in _values(config).items() if not _was_passed_over(key)}
        code: Any = _plugin_files(config)
    else:
        keys = {key: value for key, value in deciding_keys(config).items() if not use.reason(key)}
        code = code_of(config, use)
    keys = {key: float(value) if type(value) is int else value for key, value in keys.items()}  # 2 and 2.0 are one
    fold = [] if config.is_from_first_release or "data.fold" not in keys else [keys.pop("data.fold")]  # as a seed is
    if left_out and fold:  # each fold leaves out other examples, and all must share their variant
        fold.append(left_out)
    elif left_out:
        inputs = [*inputs, left_out]
    variant = fingerprint([keys, ranks, [*inputs, code, *([stage] if stage else [])]])[:10]
    return fingerprint([variant, config.seed, *fold])[:10], variant


def code_of(config: JobConfig, use: KeyUse) -> str:
    targets = ((key, value) for key, value in flatten(config.to_dict()).items() if key.endswith("._target_"))
    return code_digest(target for key, target in targets if not (key.startswith("logger.") or use.reason(key)))


def deciding_keys(config: JobConfig) -> dict[str, Any]:
    """Those that differ from their default and can change a result. So a new key, at its default, changes no id."""
    defaults, ignored = {key.name: key.default for key in _keys(config)}, _not_counted(config)
    # To Lightning, 1 is one batch and 1.0 is all of them, and null is not always the default.
    extra = {f"trainer.{name}": repr(value) for name, value in (config.trainer.model_extra or {}).items()}
    values = _values(config) | extra
    return {k: v for k, v in values.items() if not is_under(k, ignored) and (k not in defaults or v != defaults[k])}


def needs_new_id(config: JobConfig, typed: Collection[str]) -> bool:
    """Was a key typed over a config of release 0.1.0 that its rule passes over, although it decides the result?"""
    passed_over = [key for key in typed if _was_passed_over(key)] if config.is_from_first_release else []
    return any(not is_under(key, _not_counted(config)) for key in passed_over)


def uncounted_keys(config: JobConfig, in_stored: JobConfig) -> set[str]:
    """The keys and sections of `config` that can be copied into the config `in_stored` without changing its id."""
    keys = _not_counted(config)
    if in_stored.is_from_first_release:
        return {key for key in keys if _was_passed_over(key) or key == "logger"}
    return keys


def _values(config: JobConfig) -> dict[str, Any]:
    return {key: value for key, value in flatten(config.to_dict()).items() if key != "seed"}


def _was_passed_over(key: str) -> bool:
    return key.startswith(OLD_STARTS) or key.endswith(OLD_ENDINGS)


def _keys(config: JobConfig) -> list[Key]:
    return [*_arguments(config), *config.declared_keys()]


def _not_counted(config: JobConfig) -> set[str]:
    return {key.name for key in _keys(config) if Mark.NO_EFFECT in key.marks or Mark.BY_CONTENT in key.marks}


def _arguments(node: Any, prefix: str = "") -> Iterator[Key]:
    """The parameters of every component's target, such as `loss.gamma`."""
    if isinstance(node, Component) and node.target:
        for name, parameter in inspect.signature(node.load()).parameters.items():
            marks = getattr(parameter.annotation, "__metadata__", ())
            yield Key(prefix + name, marks, stored_default(parameter))
    elif isinstance(node, Section | dict):
        for name, value in dict(node).items():
            yield from _arguments(value, f"{prefix}{name}.")


def _plugin_files(config: JobConfig) -> list[str]:
    """All the code that release 0.1.0 counted."""
    modules = []
    for name in foreign_targets(config.to_dict(), skip=("logger",)):
        modules.append(inspect.getmodule(target := import_target(name)))
        if not (inspect.isclass(target) or inspect.isroutine(target)):  # an object is made where it is named
            modules.append(inspect.getmodule(import_target(name.rpartition(".")[0])))
    return [file_digest(Path(file)) for module in modules if (file := getattr(module, "__file__", None))]
