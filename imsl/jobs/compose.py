"""From a command line to resolved configs. Under Hydra's own sweep, each DDP rank would start it all again."""

import difflib
import itertools
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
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
from imsl.data.migrations import migrate_config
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
    """A command line, taken apart."""

    overrides: Sequence[str] = ()
    multirun: bool = False
    config_dirs: Sequence[str] = ()
    config_path: str | None = None
    config_name: str | None = None
    launcher: Sequence[str] = ()  # overrides of Hydra's launcher
    sweeper: Sequence[str] = ()  # and of its sweeper
    command: str = ""  # as it was typed
    defaults: Sequence[str] = ()  # overrides that are the verb's own defaults, and so in no job's name
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])

    @property
    def primary_folder(self) -> Path:
        return Path(self.config_path or shipped("conf")).resolve()

    @property
    def search_path(self) -> list[str]:
        """The override that makes Hydra look in the other folders."""
        folders = list(self.config_dirs)
        if self.config_path:  # a user's own primary config may still build on ours
            folders.append(str(shipped("conf")))
        search = ",".join(quoted(f"file://{Path(folder).resolve()}") for folder in folders)
        return [f"hydra.searchpath=[{search}]"] if search else []


class Composer:
    """Has Hydra compose a command's configs, and puts Hydra's errors into words that name the remedy.

    Args:
        invocation: The command.
        config_name: The verb's file in conf/, unless the command names another.
        has_gpu: Is asked only where `scale=auto` depends on it, since finding out takes seconds.
    """

    def __init__(self, invocation: Invocation, config_name: str, has_gpu: Callable[[], bool]) -> None:
        self.invocation = invocation
        self.has_gpu = has_gpu
        self.config_name = invocation.config_name or config_name
        self._hints: dict[str, str] = {}  # each costs a composition, and many jobs of a sweep may lack the same key
        for folder in filter(None, [*invocation.config_dirs, invocation.config_path]):
            if not Path(folder).is_dir():
                raise InputError(f"The config folder {folder} does not exist.")

    def single(self, overrides: Sequence[str] | None = None) -> dict[str, Any]:
        """The config of a verb that does not sweep."""
        if overrides is None:
            if self.invocation.multirun:
                raise InputError("-m has no meaning here: this verb does one thing.")
            overrides = self.invocation.overrides
        (lines,) = self.expand(overrides, multirun=False)
        composition = self._resolve(lines, complete=True)

        # Hydra lets `+KEY=…` add any key, and then nothing would read it.
        added = _typed([line for line in lines if line.startswith("+")], composition)
        for key in sorted(added):
            if "." not in key and key not in self._compose([], complete=False).values:
                raise InputError(f"{key} has no effect: this verb has no such key. --cfg job lists the keys.")
        return composition.values

    def parse(self, line: str) -> Override:
        """One override, as Hydra's grammar reads it."""
        with self._parser() as parser:
            return parser.parse_overrides([line])[0]

    @contextmanager
    def _parser(self) -> Iterator[OverridesParser]:
        """Hydra's parser. It needs the config groups, to sweep over `glob(*)`."""
        with self._explaining(), hydra_in(self.invocation.primary_folder):
            yield OverridesParser.create(GlobalHydra.instance().config_loader())

    def expand(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """Every combination of the swept values, the last key varying fastest."""
        choices = []
        with self._parser() as parser:
            for line in overrides:
                (override,) = parser.parse_overrides([with_text_quoted(line, self.invocation.multirun)])
                choices.append(_choices_of(override, line, multirun))
        return [list(combination) for combination in itertools.product(*choices)]

    def hydra_settings(self, overrides: Sequence[str]) -> DictConfig:
        """Hydra's own keys, as the command and the configs that it chooses leave them."""
        group_choices = []
        for line in overrides:
            key = key_of(line)
            is_group = "." not in key and key not in JobConfig.plain_keys()
            if is_group and not self.parse(with_text_quoted(line)).is_sweep_override():
                group_choices.append(line)
        (lines,) = self.expand(group_choices, multirun=False)
        return self._compose(lines, complete=False).hydra

    def with_sweep_of(self, settings: DictConfig) -> "Composer":
        """This composer, with the `hydra.mode` and the `hydra.sweeper.params` of a config. What was typed wins."""
        multirun = self.invocation.multirun or plugins.is_multirun(settings)
        swept = plugins.swept_overrides(settings) if multirun else []
        invocation = replace(self.invocation, overrides=merged(swept, self.invocation.overrides), multirun=multirun)
        return Composer(invocation, self.config_name, self.has_gpu)

    def jobs(self) -> list[Job]:
        """The command's jobs, with one for each fold of a cross-validation."""
        combinations = self.expand(self.invocation.overrides, self.invocation.multirun)
        jobs = []
        for job in self.jobs_of(combinations):
            jobs += self._folds(job)
        return jobs

    def _folds(self, job: Job) -> list[Job]:
        data = job.config.get("data") or {}
        has_folds = data.get("folds") in range(2, MOST_FOLDS + 1)  # the reader refuses any other number
        if not has_folds or data.get("fold") is not None:
            return [job]
        return [self.job(merged(job.overrides, [f"data.fold={fold}"])) for fold in range(data["folds"])]

    def jobs_of(self, combinations: Sequence[Sequence[str]], complete: bool = True) -> list[Job]:
        """A job for each list of overrides.

        A key that only some of the jobs have, such as loss.gamma in a sweep over losses, applies to those.
        """
        if len(combinations) == 1:
            return [self.job(combinations[0], complete)]

        unknown: dict[str, UnknownKeyError] = {}
        jobs = [self._job_without_unknown_keys(overrides, complete, unknown) for overrides in combinations]

        used: set[str] = set()
        for job in jobs:
            used.update(map(key_of, job.overrides))
        unused = unknown.keys() - used
        if unused:
            raise unknown[min(unused)]
        return jobs

    def _job_without_unknown_keys(
        self, overrides: Sequence[str], complete: bool, unknown: dict[str, UnknownKeyError]
    ) -> Job:
        """Drops each override whose key the job lacks, and adds the error for that key to `unknown`."""
        try:
            return self.job(overrides, complete)
        except UnknownKeyError as error:
            unknown.setdefault(error.key, error)
            rest = [line for line in overrides if key_of(line) != error.key]
            if len(rest) == len(overrides):
                raise
        return self._job_without_unknown_keys(rest, complete, unknown)

    def job(self, overrides: Sequence[str], complete: bool = True) -> Job:
        """The one job of those overrides. Unless it must be `complete`, a required key may lack its value."""
        invocation = self.invocation
        composition = self._resolve(overrides, complete)
        config = composition.values
        missing = [key for key in NEEDED_KEYS if key not in config]
        if complete and missing:
            file = invocation.primary_folder / f"{self.config_name.removesuffix('.yaml')}.yaml"
            raise InputError(f"{file} has no key {missing[0]}. Give a run's whole config, or build on `train`.")

        if invocation.config_path:  # which may be a run folder of an earlier release
            config = migrate_config(config)
            config.setdefault("revisions", pins.of_run(invocation.primary_folder))
        return Job(
            name=job_name(overrides) or str(config.get("system", self.config_name)),
            config=config,
            overrides=tuple(overrides),
            typed=_typed(overrides, composition),
            has_launcher=plugins.has_launcher(composition.hydra),
            command=invocation.command,
            command_id=invocation.id,
        )

    def config(self, overrides: Sequence[str]) -> dict[str, Any]:
        """The values that those overrides come to."""
        return self._resolve(overrides, complete=True).values

    def _resolve(self, overrides: Sequence[str], complete: bool) -> Composition:
        """Hydra's composition, with a scale in place of `auto`, and with the user's own conditions."""
        composition = self._compose(overrides, complete)
        if composition.values.get("scale") == "auto":
            without_gpu = composition.unresolved.get("scale_without_gpu", "demo")
            scale = "paper" if self._runs_on_gpu(composition) else without_gpu
            if scale == "demo":
                composition.values["scale"] = "demo"  # `auto` has the demo's defaults already
            else:
                composition = self._compose(merged(overrides, [f"scale={scale}"]), complete)

        for name in self._own_conditions(composition.values.get("conditions")):
            plugin = self._compose(merged(overrides, [f"perturbation={name}"]), complete).values["perturbation"]
            composition.values.setdefault("perturbations", {})[name] = plugin
        return composition

    def _runs_on_gpu(self, composition: Composition) -> bool:
        if composition.values["trainer"]["accelerator"] == "cpu":
            return False
        # With a launcher, what counts is the hardware that is asked for, not that of the login node.
        is_asked_for = plugins.asks_for_gpu(composition.hydra)
        return self.has_gpu() if is_asked_for is None else is_asked_for

    def _own_conditions(self, conditions: Any) -> set[str]:
        """Those of the `conditions` that are the names of files in the user's own `perturbation` group."""
        file_names: set[str] = set()
        for folder in self.invocation.config_dirs:
            file_names |= {file.stem for file in Path(folder).glob("perturbation/*.yaml")}
        listed = conditions if isinstance(conditions, list) else [conditions]
        return file_names.intersection(map(str, listed))

    def _compose(self, overrides: Sequence[str], complete: bool) -> Composition:
        for line in overrides:
            _require_one_choice(line)
        invocation = self.invocation
        lines = [
            *map(with_plus, overrides),
            *invocation.defaults,
            *invocation.launcher,
            *invocation.sweeper,
            *invocation.search_path,
        ]
        with self._explaining(overrides):
            return compose(invocation.primary_folder, self.config_name, lines, complete)

    @contextmanager
    def _explaining(self, overrides: Sequence[str] = ()) -> Iterator[None]:
        """Turns the errors of Hydra, OmegaConf and YAML inside the block into an `InputError`."""
        try:
            yield
        except YAMLError as error:
            raise InputError(f"A config file is not YAML: {' '.join(str(error).split())}") from error
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explain(error, overrides) from error

    def _explain(self, error: Exception, overrides: Sequence[str]) -> InputError:
        if isinstance(error, OverrideParseException):
            return InputError(f"{error.override} cannot be read. Quote an odd value twice: key='\"odd value\"'.")
        if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
            group, _, choice = error.missing_cfg_file.rpartition("/")
            advice = f" {plugins.EXTRAS}" if group.startswith("hydra/") else ""
            return InputError(f"{group}={choice} is not known. Choose one of: {', '.join(error.options)}.{advice}")

        # These two have no class of their own, and are known by their words.
        message = str(error).strip().splitlines()[0]
        missing = re.search(r"Missing mandatory value: (\S+)", message)
        if missing:
            return InputError(f"{getattr(error, 'full_key', None) or missing[1]}=… is required.")
        unknown = re.match(r"Could not override '(.+?)'", message)
        if unknown:
            key = unknown[1]
            if key not in self._hints:
                self._hints[key] = self._hint(key, overrides)
            return UnknownKeyError(f"{key} is not a key of this config. {self._hints[key]}", key)
        return InputError(message)

    def _hint(self, key: str, overrides: Sequence[str]) -> str:
        """Names the key that is most like the unknown `key`, among those that the other overrides come to."""
        others = [line for line in overrides if key_of(line) != key]
        known_keys = {}
        if len(others) < len(overrides):
            with suppress(InputError):
                known_keys = flatten(self._compose(others, complete=False).values)
        close = difflib.get_close_matches(key, known_keys, n=1)
        return f"Did you mean {close[0]}?" if close else "--cfg job lists the keys."


def _choices_of(override: Override, line: str, multirun: bool) -> list[str]:
    """An override for each of the values that the typed `line` gives its key."""
    if not override.is_sweep_override():
        return [str(override.input_line)]
    if not multirun:
        raise InputError(f"{line} has several values. Add -m to sweep over them, or quote the value.")
    if not override.is_discrete_sweep():
        raise InputError(f"{line} is not a list of values. Give a,b,c or a range, or add hydra/sweeper=optuna.")
    key = override.get_key_element()
    return [f"{key}={value}" for value in override.sweep_string_iterator()]


def _require_one_choice(override: str) -> None:
    """Hydra would take several files of a config group, or none, and a job cannot be made of that."""
    group, _, choice = override.lstrip("+").partition("=")
    is_several = choice.startswith("[") and group != "callbacks"
    if (is_several or choice == "null") and (shipped("conf") / group).is_dir():
        raise InputError(f"{group}={choice}: name one file of this group. Only callbacks takes a list, or [].")


def _typed(overrides: Sequence[str], composition: Composition) -> frozenset[str]:
    """The keys of those overrides that the job must read, or else the user has typed them in vain."""
    groups = composition.hydra.runtime.choices
    keys = set()
    for line in overrides:
        key = key_of(line)
        if line.startswith("~") or line.endswith("=null"):  # it switches something off
            continue
        is_users_own = line.startswith("+") and key.partition(".")[0] not in JobConfig.model_fields
        if is_users_own and composition.refers_to(key):  # other keys take their value from it
            continue
        if key in groups and key not in composition.values:  # a group whose files only set other keys
            continue
        keys.add(key)
    return frozenset(keys)
