"""Hydra's composition of one config, as plain values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import ConfigCompositionException
from omegaconf import DictConfig, OmegaConf

from imsl.config.targets import CONTEXT_CHANGE, FIELD_CHANGE
from imsl.data.context import ContextChange
from imsl.data.fields import FieldChange
from imsl.data.runs import flatten

# The defaults of `imsl reproduce`: a paper's figures are for its own splits and spans, faults and all.
AS_PUBLISHED = ("++preset.protocol=paper",)


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _is_typed(section: str, *, _root_: DictConfig) -> bool:
    return any(key_of(line).startswith(f"{section}.") for line in _root_.hydra.overrides.task)


# `${unless:KEY,VALUE}` is null where KEY is set: whoever gives `batch.tokens` wants no recipe's `batch.size`.
OmegaConf.register_new_resolver("unless", lambda given, value: value if given is None else None, replace=True)
# `${typed:SECTION}` says whether the command sets a key of that section.
OmegaConf.register_new_resolver("typed", _is_typed, replace=True)


@dataclass(frozen=True)
class Composition:
    values: dict[str, Any]
    unresolved: DictConfig  # with `preset` and Hydra's own keys

    @property
    def hydra(self) -> DictConfig:
        return self.unresolved.hydra

    def refers_to(self, key: str) -> bool:
        """Does a `${...}` anywhere in the config read the key, or its section?"""
        start = ".".join(key.split(".")[: 2 if key.startswith("preset.") else 1])
        return bool(re.search(rf"\$\{{(\S*[:,])?{re.escape(start)}\b", str(self.unresolved)))


@contextmanager
def hydra_in(folder: Path) -> Iterator[None]:
    callers = GlobalHydra.instance().hydra  # a user's program, or a sweeper, may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(folder), version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = callers


def _composed(folder: Path, name: str, overrides: Sequence[str]) -> DictConfig:
    for line in overrides:
        choice = line.partition("=")[2]
        if key_of(line) == "perturbation" and (change := ContextChange.parse(choice) or FieldChange.parse(choice)):
            # There is no file for each of these. Hydra looks here last, so a user's file of that name wins.
            target = CONTEXT_CHANGE if isinstance(change, ContextChange) else FIELD_CHANGE
            ConfigStore.instance().store(choice, {"_target_": target, **vars(change)}, group="perturbation")
    with hydra_in(folder):
        return hydra.compose(name, list(overrides), return_hydra_config=True)


def _for_the_data(folder: Path, name: str, overrides: Sequence[str]) -> DictConfig:
    """A system that serves both shapes of problem has a file for each, and `preset.for_shape` names the other."""
    keys = set(map(key_of, overrides))

    def other_file(composed: DictConfig) -> str | None:
        shape = OmegaConf.select(composed, f"preset.shapes.{composed.hydra.runtime.choices.get('data')}")
        kinds = ["for_shape"] if "system" in keys else ["default_for_shape", "for_shape"]
        return next(filter(None, (OmegaConf.select(composed, f"preset.{kind}.{shape}") for kind in kinds)), None)

    try:
        if not (other := other_file(composed := _composed(folder, name, overrides))):
            return composed
    except ConfigCompositionException:  # a typed key may be one that only the other file has
        choices = [line for line in overrides if key_of(line) in ("data", "system", "hydra.searchpath")]
        if not (other := other_file(_composed(folder, name, choices))):
            raise
    return _composed(folder, name, [*(line for line in overrides if key_of(line) != "system"), f"system={other}"])


def compose(folder: Path, name: str, overrides: Sequence[str], complete: bool = True) -> Composition:
    """Unless the config must be `complete`, a required key that has no value reads `REQUIRED`."""
    composed = _for_the_data(folder, name, overrides)
    chosen = composed.hydra.runtime.choices
    if chosen.get("recipe") == "published":
        others = [line for line in overrides if key_of(line) != "recipe"]
        own = OmegaConf.select(composed, "preset.published_recipe")  # if it is not the system's default
        if own or len(others) < len(overrides):
            return compose(folder, name, [*others, *([f"recipe={own}"] if own else [])], complete)
    job = composed.copy()
    job.hydra = OmegaConf.create(
        {"overrides": composed.hydra.overrides}
    )  # its other keys resolve only in a job of Hydra's
    raw: Any = OmegaConf.to_container(job)
    for key in [] if complete else [key for key, value in flatten(raw).items() if value == "???"]:
        OmegaConf.update(job, key, "REQUIRED")
    values: Any = OmegaConf.to_container(job, resolve=True, throw_on_missing=True)
    values = {key: value for key, value in values.items() if key not in ("hydra", "preset")}
    for group, choice in chosen.items():
        if isinstance(values.get(group), dict) and group != "callbacks":  # which holds several, each by its name
            values[group] = {"name": choice, **values[group]}
    return Composition(values, composed)
