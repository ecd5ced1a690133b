"""From a command line to resolved configs. Under Hydra's own sweep, each DDP rank would start it all again."""

import difflib
import itertools
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from imsl.config.composition import Composition, compose, hydra_in, key_of
from imsl.config.schema import JobConfig
from imsl.data.files import shipped
from imsl.data.runs import flatten
from imsl.data.splits import MOST_FOLDS
from imsl.errors import InputError
from imsl.jobs import pins, plugins
from imsl.jobs.job import Job
from imsl.jobs.overrides import job_name, merged, quoted, with_plus, with_text_quoted

NEEDED_KEYS = ("study", "output", "logger", "dry_run")  # which the command itself reads from a job's config


class UnknownKeyError(InputError):
    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Invocation:
    overrides: Sequence[str] = ()
    multirun: bool = False
    config_dirs: Sequence[str] = ()
    config_path: str | None = None
    config_name: str | None = None
    launcher: Sequence[str] = ()  # overrides of Hydra's launcher
    sweeper: Sequence[str] = ()  # and of its sweeper
    command: str = ""  # as it was typed
    presets: Sequence[str] = ()  # overrides that are the verb's own defaults, and so in no job's name
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def primary_folder(self) -> Path:
        return Path(self.config_path or shipped("conf")).resolve()

    @property
    def search_path(self) -> list[str]:
        """The override that makes Hydra look in the other folders."""
        folders = [*self.config_dirs, *([str(shipped("conf"))] if self.config_path else [])]
        search = ",".join(quoted(f"file://{Path(folder).resolve()}") for folder in folders)
        return [f"hydra.searchpath=[{search}]"] if search else []


class Composer:
    def __init__(self, invocation: Invocation, config_name: str, has_gpu: Callable[[], bool]) -> None:
        self.invocation, self.has_gpu = invocation, has_gpu
        self.config_name = invocation.config_name or config_name
        self._hints: dict[str, str] = {}  # each costs a composition, and many jobs of a sweep may lack the same key
        for folder in filter(None, [*invocation.config_dirs, invocation.config_path]):
            if not Path(folder).is_dir():
                raise InputError(f"The config folder {folder} does not exist.")

    def single(self, overrides: Sequence[str] | None = None) -> dict[str, Any]:
        """The config of a verb that does not sweep."""
        if self.invocation.multirun and overrides is None:
            raise InputError("-m has no meaning here: this verb does one thing.")
        (lines,) = self.expand(self.invocation.overrides if overrides is None else overrides, False)
        composition = self._resolve(lines, complete=True)
        typed = _typed([line for line in lines if line.startswith("+")], composition)
        if added := {key for key in typed if "." not in key and key not in self._compose([], False).values}:
            raise InputError(f"{min(added)} has no effect: this verb has no such key. --cfg job lists the keys.")
        return composition.values

    def parse(self, line: str) -> Override:
        with self._explaining(), hydra_in(self.invocation.primary_folder):
            return OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides([line])[0]

    def expand(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """Every combination of the swept values, the last key varying fastest."""
        choices = []
        for line in overrides:
            override = self.parse(with_text_quoted(line, self.invocation.multirun))
            if not override.is_sweep_override():
                choices.append([str(override.input_line)])
            elif not multirun:
                raise InputError(f"{line} has several values. Add -m to sweep over them, or quote the value.")
            elif not override.is_discrete_sweep():
                raise InputError(f"{line} is not a list of values. Give a,b,c or a range, or add hydra/sweeper=optuna.")
            else:
                with self._explaining(), hydra_in(self.invocation.primary_folder):
                    choices.append([f"{override.get_key_element()}={v}" for v in override.sweep_string_iterator()])
        return [list(combination) for combination in itertools.product(*choices)]

    def hydra_settings(self, overrides: Sequence[str]) -> DictConfig:
        """Hydra's own keys, as the command and the configs that it chooses leave them."""
        choices = [line for line in overrides if "." not in key_of(line) and key_of(line) not in JobConfig.plain_keys()]
        singles = [line for line in choices if not self.parse(with_text_quoted(line)).is_sweep_override()]
        return self._compose(self.expand(singles, False)[0], complete=False).hydra

    def with_sweep_of(self, settings: DictConfig) -> "Composer":
        """This composer, with the `hydra.mode` and the `hydra.sweeper.params` of a config. What was typed wins."""
        multirun = self.invocation.multirun or plugins.is_multirun(settings)
        overrides = merged(plugins.swept_overrides(settings) if multirun else [], self.invocation.overrides)
        return Composer(
            replace(self.invocation, overrides=overrides, multirun=multirun), self.config_name, self.has_gpu
        )

    def jobs(self) -> list[Job]:
        """Those of the command, with one for each fold of a cross-validation."""
        jobs = self.jobs_of(self.expand(self.invocation.overrides, self.invocation.multirun))
        return [fold for job in jobs for fold in self._folds(job)]

    def _folds(self, job: Job) -> list[Job]:
        data = job.config.get("data") or {}
        if data.get("fold") is not None or data.get("folds") not in range(2, MOST_FOLDS + 1):  # the reader checks it
            return [job]
        return [self.job(merged(job.overrides, [f"data.fold={fold}"])) for fold in range(data["folds"])]

    def jobs_of(self, combinations: Sequence[Sequence[str]], complete: bool = True) -> list[Job]:
        """A key that only some jobs have, such as loss.gamma in a sweep over losses, applies to those."""
        jobs, used, unknown = [], set[str](), dict[str, UnknownKeyError]()
        for overrides in combinations:
            while True:
                try:
                    jobs.append(self.job(overrides, complete))
                    break
                except UnknownKeyError as error:
                    unknown.setdefault(error.key, error)
                    rest = [line for line in overrides if key_of(line) != error.key]
                    if len(combinations) == 1 or len(rest) == len(overrides):
                        raise
                    overrides = rest
            used.update(map(key_of, overrides))
        if unused := unknown.keys() - used:
            raise unknown[min(unused)]
        return jobs

    def job(self, overrides: Sequence[str], complete: bool = True) -> Job:
        composition = self._resolve(overrides, complete)
        config = composition.values
        if complete and (missing := [key for key in NEEDED_KEYS if key not in config]):
            file = self.invocation.primary_folder / f"{self.config_name.removesuffix('.yaml')}.yaml"
            raise InputError(f"{file} has no key {missing[0]}. Give a run's whole config, or build on `train`.")
        if self.invocation.config_path and "revisions" not in config:
            config["revisions"] = pins.of_run(self.invocation.primary_folder)
        name = job_name(overrides) or str(config.get("system", self.config_name))
        typed, has_launcher = _typed(overrides, composition), plugins.has_launcher(composition.hydra)
        return Job(name, config, tuple(overrides), typed, has_launcher, self.invocation.command, self.invocation.id)

    def config(self, overrides: Sequence[str]) -> dict[str, Any]:
        return self._resolve(overrides, complete=True).values

    def _resolve(self, overrides: Sequence[str], complete: bool) -> Composition:
        composition = self._compose(overrides, complete)
        if composition.values.get("scale") == "auto":
            # With a launcher, what counts is the hardware that is asked for, not that of the login node.
            may_use_gpu = composition.values["trainer"]["accelerator"] != "cpu"
            asked = plugins.asks_for_gpu(composition.hydra)
            if may_use_gpu and (self.has_gpu() if asked is None else asked):
                composition = self._compose(merged(overrides, ["scale=paper"]), complete)
            else:
                composition.values["scale"] = "demo"
        # A condition may be the name of a file in the user's own `perturbation` group.
        own = {file.stem for folder in self.invocation.config_dirs for file in Path(folder).glob("perturbation/*.yaml")}
        listed = composition.values.get("conditions")
        for name in own.intersection(map(str, listed if isinstance(listed, list) else [listed])):
            plugin = self._compose(merged(overrides, [f"perturbation={name}"]), complete).values["perturbation"]
            composition.values.setdefault("perturbations", {})[name] = plugin
        return composition

    def _compose(self, overrides: Sequence[str], complete: bool) -> Composition:
        for group, _, choice in (line.lstrip("+").partition("=") for line in overrides):
            is_several = choice.startswith("[") and group != "callbacks"
            if (is_several or choice == "null") and (shipped("conf") / group).is_dir():
                raise InputError(f"{group}={choice}: name one file of this group. Only callbacks takes a list, or [].")
        invocation = self.invocation
        lines = [
            *map(with_plus, overrides),
            *invocation.presets,
            *invocation.launcher,
            *invocation.sweeper,
            *invocation.search_path,
        ]
        with self._explaining(overrides):
            return compose(invocation.primary_folder, self.config_name, lines, complete)

    @contextmanager
    def _explaining(self, overrides: Sequence[str] = ()) -> Iterator[None]:
        try:
            yield
        except YAMLError as error:
            raise InputError(f"A config file is not YAML: {' '.join(str(error).split())}") from error
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explain(error, overrides) from error

    def _explain(self, error: Exception, overrides: Sequence[str]) -> InputError:
        message = str(error).strip().splitlines()[0]
        if isinstance(error, OverrideParseException):
            return InputError(f"{error.override} cannot be read. Quote an odd value twice: key='\"odd value\"'.")
        if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
            group, _, choice = error.missing_cfg_file.rpartition("/")
            advice = f" {plugins.EXTRAS}" if group.startswith("hydra/") else ""
            return InputError(f"{group}={choice} is not known. Choose one of: {', '.join(error.options)}.{advice}")
        if missing := re.search(r"Missing mandatory value: (\S+)", message):
            return InputError(f"{getattr(error, 'full_key', None) or missing[1]}=… is required.")
        if unknown := re.match(r"Could not override '(.+?)'", message):
            if (key := unknown[1]) not in self._hints:
                self._hints[key] = self._hint(key, overrides)
            return UnknownKeyError(f"{key} is not a key of this config. {self._hints[key]}", key)
        return InputError(message)

    def _hint(self, key: str, overrides: Sequence[str]) -> str:
        others = [line for line in overrides if key_of(line) != key]
        try:
            keys = flatten(self._compose(others, False).values) if len(others) < len(overrides) else {}
        except InputError:
            keys = {}
        close = difflib.get_close_matches(key, keys, n=1)
        return f"Did you mean {close[0]}?" if close else "--cfg job lists the keys."


def _typed(overrides: Sequence[str], composition: Composition) -> frozenset[str]:
    """The keys that the job must read. Not those set to null, nor those that other keys take their value from."""
    keys, groups = set(), composition.hydra.runtime.choices
    for line in overrides:
        key = key_of(line)
        is_helper = line.startswith("+") and key.partition(".")[0] not in JobConfig.model_fields
        is_looked_up = (is_helper or key.startswith("preset.")) and composition.refers_to(key)
        only_sets_others = key in groups and key not in composition.values  # a group in the package _global_
        if not (line.startswith("~") or line.endswith("=null") or is_looked_up or only_sets_others):
            keys.add(key)
    return frozenset(keys)
