"""Hydra's composition of one config, as plain values."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from imsl.data.runs import flatten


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


def compose(folder: Path, name: str, overrides: Sequence[str], complete: bool = True) -> Composition:
    """Unless the config must be `complete`, a required key that has no value reads `REQUIRED`."""
    with hydra_in(folder):
        composed = hydra.compose(name, list(overrides), return_hydra_config=True)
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
