"""Hydra's composition of one config, as plain values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from imsl.conditions.context import ContextChange
from imsl.conditions.fields import FieldChange
from imsl.config.targets import CONTEXT_CHANGE, FIELD_CHANGE
from imsl.data.files import cache_reads
from imsl.data.runs import flatten

# `imsl reproduce` takes a paper's own splits and spans, faults and all, since that is what its figures are for.
AS_PUBLISHED = ("verb=reproduce",)
# These only choose the defaults of other keys. They are no part of a job's config.
LOOKUP_KEYS = ("hydra", "verb", "default_system", "default_encoder", "published_recipe", "scale_without_gpu")


def key_of(override: str) -> str:
    """`loss.gamma` for `+loss.gamma=3`."""
    return override.partition("=")[0].lstrip("+~")


def _by(key: str, values: Mapping[str, Any], *, _root_: DictConfig) -> Any:
    """`${by:scale,{paper:3, other:1}}` is the entry for the value of that key, or else the last entry."""
    return values.get(str(OmegaConf.select(_root_, key)), list(values.values())[-1])


def _unless(given: Any, value: Any) -> Any:
    """`${unless:${KEY},VALUE}` is null where KEY is set. So whoever gives `batch.tokens` gets no `batch.size`."""
    return value if given is None else None


def _is_typed(section: str, *, _root_: DictConfig) -> bool:
    """`${typed:SECTION}` says whether the command sets a key of that section."""
    return any(key_of(line).startswith(f"{section}.") for line in _root_.hydra.overrides.task)


OmegaConf.register_new_resolver("by", _by, replace=True)
OmegaConf.register_new_resolver("unless", _unless, replace=True)
OmegaConf.register_new_resolver("typed", _is_typed, replace=True)


@dataclass(frozen=True)
class Composition:
    values: dict[str, Any]
    unresolved: DictConfig  # with the `LOOKUP_KEYS`

    @property
    def hydra(self) -> DictConfig:
        return self.unresolved.hydra

    def refers_to(self, key: str) -> bool:
        """Whether a `${...}` anywhere in the config reads the key, or its section."""
        section = key.partition(".")[0]
        return bool(re.search(rf"\$\{{(\S*[:,])?{re.escape(section)}\b", str(self.unresolved)))


def compose(folder: Path, name: str, overrides: Sequence[str], complete: bool = True) -> Composition:
    """The config `name` of that folder, under the overrides.

    Unless the config must be `complete`, a required key that has no value reads `REQUIRED`.
    """
    overrides = _with_default_system(folder, name, overrides)
    composed = _composed(folder, name, overrides)

    # `recipe=published` stands for the recipe of the system's own paper, which is its default unless it names another.
    if composed.hydra.runtime.choices.get("recipe") == "published":
        overrides = [line for line in overrides if key_of(line) != "recipe"]
        if composed.get("published_recipe"):
            overrides.append(f"recipe={composed.published_recipe}")
        composed = _composed(folder, name, overrides)
    return Composition(_plain_values(composed, complete), composed)


@contextmanager
def hydra_in(folder: Path) -> Iterator[Any]:
    """Hydra, set up for the configs in that folder."""
    # A user's program, or a sweeper, may be a Hydra application itself. It gets its own Hydra back.
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(folder), job_name="imsl", version_base="1.3"):
            yield GlobalHydra.instance().hydra
    finally:
        GlobalHydra.instance().hydra = callers


def _with_default_system(folder: Path, name: str, overrides: Sequence[str]) -> Sequence[str]:
    """Unless a system is typed, the data's `default_system` takes the place of IMSL.

    Hydra cannot do this itself: a system names its default data, and a group cannot be overridden from both sides.
    """
    keys = set(map(key_of, overrides))
    if "system" in keys:
        return overrides
    of_the_data = tuple(line for line in overrides if key_of(line) in ("data", "shape", "hydra.searchpath"))
    system = _default_system(folder, name, of_the_data)
    return [*overrides, f"system={system}"] if system else overrides


@cache_reads
def _default_system(folder: Path, name: str, overrides: tuple[str, ...]) -> str | None:
    composed = _composed(folder, name, overrides)
    is_imsl = composed.hydra.runtime.choices.get("system") == "imsl"
    return composed.get("default_system") if is_imsl else None


def _composed(folder: Path, name: str, overrides: Sequence[str]) -> DictConfig:
    for line in overrides:
        if key_of(line) == "perturbation":
            _store_change(line.partition("=")[2])
    with hydra_in(folder):
        return hydra.compose(name, list(overrides), return_hydra_config=True)


def _store_change(name: str) -> None:
    """Names such as `remove_premise` and `swap_2` have no file. Hydra looks in its store last, so a user's wins."""
    change = ContextChange.parse(name) or FieldChange.parse(name)
    if change:
        target = CONTEXT_CHANGE if isinstance(change, ContextChange) else FIELD_CHANGE
        ConfigStore.instance().store(name, {"_target_": target, **vars(change)}, group="perturbation")


def _plain_values(composed: DictConfig, complete: bool) -> dict[str, Any]:
    """The job's own keys, resolved. Hydra's keys are left alone, since some resolve only inside a job of its own."""
    job = composed if complete else _with_placeholders(composed)
    values = {}
    for key in map(str, job):
        if key not in LOOKUP_KEYS:
            value = job[key]
            if OmegaConf.is_config(value):
                value = OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
            values[key] = value

    # A section learns which file of its group it came from. The callbacks are several, and have their own names.
    for group, choice in composed.hydra.runtime.choices.items():
        if isinstance(values.get(group), dict) and group != "callbacks":
            values[group] = {"name": choice, **values[group]}
    return values


def _with_placeholders(composed: DictConfig) -> DictConfig:
    """A copy in which each required key that has no value reads `REQUIRED`."""
    job = composed.copy()
    raw: Any = OmegaConf.to_container(job)
    del raw["hydra"]
    for key, value in flatten(raw).items():
        if value == "???":
            OmegaConf.update(job, key, "REQUIRED")
    return job
