"""A job's id: a digest of what decides its result, so that a finished job is reused and a changed one never is."""

import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets, import_target
from imsl.config.types import Component, Key, Mark, Section, is_under
from imsl.data.files import file_digest, fingerprint
from imsl.data.runs import flatten

# Release 0.1.0 counted every key but these. Its configs, which have no `init`, must keep their ids.
OLD_STARTS = (
    "output", "report", "rerun", "dry_run", "placement", "trust_code", "logger.", "checkpoint.every_",
    "trainer.enable_", "trainer.log_every_n_steps", "backbone.cache_gb", "model", "backbone.name", "data.source",
    "data.encoding", "recipe", "knowledge.batch_size", "trainer.strategy", "trainer.devices", "trainer.num_nodes",
    "checkpoint.keep",
)  # fmt: skip
OLD_ENDINGS = ("path", "_overrides", "_labels")


def identify(config: JobConfig, ranks: int, inputs: Sequence[Any], stage_id: str | None) -> tuple[str, str]:
    """The ids of the job and of its variant. `inputs` are digests of its data and models."""
    # 2 and 2.0 are one value.
    keys = {key: float(value) if type(value) is int else value for key, value in deciding_keys(config).items()}
    content = [*inputs, _foreign_code(config), *([stage_id] if stage_id else [])]
    variant = fingerprint([keys, ranks, content])[:10]
    return fingerprint([variant, config.seed])[:10], variant


def deciding_keys(config: JobConfig) -> dict[str, Any]:
    """Those that differ from their default and can change a result. So a new key, at its default, changes no id."""
    values = {key: value for key, value in flatten(config.to_dict()).items() if key != "seed"}
    if "init" not in values:
        return {k: v for k, v in values.items() if not (k.startswith(OLD_STARTS) or k.endswith(OLD_ENDINGS))}
    keys = [*_arguments(config), *config.declared_keys()]
    ignored = {key.name for key in keys if Mark.NO_EFFECT in key.marks or Mark.BY_CONTENT in key.marks}
    defaults = {key.name: key.default for key in keys}
    # To Lightning, 1 is one batch and 1.0 is all of them, and null is not always the default.
    values |= {f"trainer.{name}": repr(value) for name, value in (config.trainer.model_extra or {}).items()}
    return {key: value for key, value in values.items() if not is_under(key, ignored) and value != defaults.get(key)}


def _arguments(node: Any, prefix: str = "") -> Iterator[Key]:
    """The parameters of every component's target, such as `loss.gamma`."""
    if isinstance(node, Component) and node.target:
        for name, parameter in inspect.signature(node.load()).parameters.items():
            yield Key(prefix + name, getattr(parameter.annotation, "__metadata__", ()), parameter.default)
    elif isinstance(node, Section | dict):
        for name, value in dict(node).items():
            yield from _arguments(value, f"{prefix}{name}.")


def _foreign_code(config: JobConfig) -> list[str]:
    """A user who edits their own loss or head must not be handed its old result."""
    modules = []
    for name in foreign_targets(config.to_dict(), skip=("logger",)):
        modules.append(inspect.getmodule(target := import_target(name)))
        if not (inspect.isclass(target) or inspect.isroutine(target)):  # an object is made where it is named
            modules.append(inspect.getmodule(import_target(name.rpartition(".")[0])))
    return [file_digest(Path(file)) for module in modules if (file := getattr(module, "__file__", None))]
