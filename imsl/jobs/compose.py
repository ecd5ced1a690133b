"""From a command line to resolved configs. Under Hydra's own sweep, each DDP rank would start it all again."""

import difflib
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from imsl.config.schema import JobConfig
from imsl.config.types import Mark, is_under
from imsl.data.files import shipped
from imsl.data.runs import escaped, flatten
from imsl.errors import InputError
from imsl.jobs.job import Job

# Users type these with spaces, brackets and letters that Hydra's grammar lacks. `runs` and `input` belong to verbs.
TEXT_KEYS = JobConfig.marked(Mark.TEXT) | {"runs", "input"}
QUOTES = "'\""
UNNAMED_KEYS = JobConfig.marked(Mark.NO_EFFECT)

# `${unless:KEY,VALUE}` is null where KEY is set: whoever gives `batch.tokens` wants no recipe's `batch.size`.
OmegaConf.register_new_resolver("unless", lambda given, value: value if given is None else None, replace=True)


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

    @property
    def primary_folder(self) -> Path:
        return Path(self.config_path or shipped("conf")).resolve()

    @property
    def search_path(self) -> list[str]:
        """The override that makes Hydra look in the other folders."""
        folders = [*self.config_dirs, *([str(shipped("conf"))] if self.config_path else [])]
        search = ",".join(quoted(f"file://{Path(folder).resolve()}") for folder in folders)
        return [f"hydra.searchpath=[{search}]"] if search else []


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def merged(*layers: Sequence[str]) -> list[str]:
    """One override for each key, from the last layer that has it."""
    return list({key_of(override): override for layer in layers for override in layer}.values())


def quoted(value: object) -> str:
    """A value that reaches the config exactly as it is."""
    text = escaped(str(value))
    return "'" + re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + ("\\'" if found[2] else ""), text) + "'"


class Composer:
    def __init__(self, invocation: Invocation, config_name: str, has_gpu: Callable[[], bool]) -> None:
        self.invocation, self.has_gpu = invocation, has_gpu
        self.config_name = invocation.config_name or config_name
        for folder in filter(None, [*invocation.config_dirs, invocation.config_path]):
            if not Path(folder).is_dir():
                raise InputError(f"The config folder {folder} does not exist.")

    def single(self, overrides: Sequence[str] | None = None) -> dict[str, Any]:
        """The config of a verb that does not sweep."""
        if self.invocation.multirun and overrides is None:
            raise InputError("-m has no meaning here: this verb does one thing.")
        return self.config(self.expand(self.invocation.overrides if overrides is None else overrides, False)[0])

    def parse(self, line: str) -> Override:
        with self._hydra():
            return OverridesParser.create(GlobalHydra.instance().config_loader()).parse_overrides([line])[0]

    def expand(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """Every combination of the swept values, the last key varying fastest."""
        choices = []
        for line in overrides:
            override = self.parse(_with_text_quoted(line))
            if not override.is_sweep_override():
                choices.append([str(override.input_line)])
            elif not multirun:
                raise InputError(f"{line} has several values. Add -m to sweep over them, or quote the value.")
            elif not override.is_discrete_sweep():
                raise InputError(f"{line} is not a list of values. Give a,b,c or a range, or add hydra/sweeper=optuna.")
            else:
                with self._hydra():
                    choices.append([f"{override.get_key_element()}={v}" for v in override.sweep_string_iterator()])
        return [list(combination) for combination in itertools.product(*choices)]

    def jobs(self) -> list[Job]:
        return self.jobs_of(self.expand(self.invocation.overrides, self.invocation.multirun))

    def jobs_of(self, combinations: Sequence[Sequence[str]]) -> list[Job]:
        """A key that only some jobs have, such as loss.gamma in a sweep over losses, applies to those."""
        jobs, used, unknown = [], set[str](), dict[str, UnknownKeyError]()
        for overrides in combinations:
            while True:
                try:
                    jobs.append(self.job(overrides))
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

    def job(self, overrides: Sequence[str]) -> Job:
        config = self.config(overrides)
        named = [o.lstrip("+") for o in overrides if not is_under(key_of(o), UNNAMED_KEYS)]
        short = [_shortened(line) for line in named]
        return Job(",".join(short) or str(config.get("system", self.config_name)), config)

    def config(self, overrides: Sequence[str]) -> dict[str, Any]:
        overrides = list(map(_with_plus, overrides))
        config = self._compose(overrides)
        if config.get("scale") == "auto":
            on_gpu = config["trainer"]["accelerator"] != "cpu" and self.has_gpu()
            config = self._compose(merged(overrides, ["scale=paper"])) if on_gpu else {**config, "scale": "demo"}
        # A condition may be the name of a file in the user's own `perturbation` group.
        own = {file.stem for folder in self.invocation.config_dirs for file in Path(folder).glob("perturbation/*.yaml")}
        listed = config.get("conditions")
        for name in own.intersection(map(str, listed if isinstance(listed, list) else [listed])):
            plugin = self._compose(merged(overrides, [f"perturbation={name}"]))["perturbation"]
            config.setdefault("perturbations", {})[name] = plugin
        return config

    def _compose(self, overrides: Sequence[str]) -> dict[str, Any]:
        for group, _, choice in (line.lstrip("+").partition("=") for line in overrides):
            is_several = choice.startswith("[") and group != "callbacks"
            if (is_several or choice == "null") and (shipped("conf") / group).is_dir():
                raise InputError(f"{group}={choice}: name one file of this group. Only callbacks takes a list, or [].")
        with self._hydra(overrides):
            lines = [*overrides, *self.invocation.search_path]
            composed = hydra.compose(self.config_name, lines, return_hydra_config=True)
            chosen = dict(composed.hydra.runtime.choices)
            with open_dict(composed):
                del composed["hydra"]
            config: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
        config.pop("preset", None)
        for group, choice in chosen.items():
            if isinstance(config.get(group), dict) and group != "callbacks":  # which holds several, each by its name
                config[group] = {"name": choice, **config[group]}
        return config

    @contextmanager
    def _hydra(self, overrides: Sequence[str] = ()) -> Iterator[None]:
        callers = GlobalHydra.instance().hydra  # a user's program, or a sweeper, may be a Hydra application itself
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_dir(str(self.invocation.primary_folder), version_base="1.3"):
                yield
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explain(error, overrides) from error
        finally:
            GlobalHydra.instance().hydra = callers

    def _explain(self, error: Exception, overrides: Sequence[str]) -> InputError:
        message = str(error).strip().splitlines()[0]
        if isinstance(error, OverrideParseException):
            return InputError(f"{error.override} cannot be read. Quote an odd value twice: key='\"odd value\"'.")
        if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
            group, _, choice = error.missing_cfg_file.rpartition("/")
            return InputError(f"{group}={choice} is not known. Choose one of: {', '.join(error.options)}.")
        if missing := re.match(r"Missing mandatory value: (\S+)", message):
            return InputError(f"{missing[1]}=… is required.")
        if unknown := re.match(r"Could not override '(.+?)'", message):
            try:
                keys = flatten(self._compose([line for line in overrides if key_of(line) != unknown[1]]))
            except InputError:
                keys = {}
            close = difflib.get_close_matches(unknown[1], keys, n=1)
            hint = f"Did you mean {close[0]}?" if close else "--cfg job lists the keys."
            return UnknownKeyError(f"{unknown[1]} is not a key of this config. {hint}", unknown[1])
        return InputError(message)


def for_hydra(line: str) -> str:
    """An override in Hydra's own grammar."""
    return _with_plus(_with_text_quoted(line))


def _with_plus(line: str) -> str:
    """Any of Lightning's arguments may be typed without Hydra's plus. They are checked against the Trainer."""
    return f"++{line}" if line.startswith("trainer.") else line


def _shortened(line: str) -> str:
    key, _, value = line.partition("=")
    return f"{key}={Path(value.strip(QUOTES)).name}" if is_under(key, TEXT_KEYS) or "/" in value else line


def _with_text_quoted(line: str) -> str:
    key, equals, value = line.partition("=")
    if not equals and not line.startswith("~"):
        raise InputError(f"{line} cannot be read. Settings are written key=value.")
    if key.lstrip("+").startswith(("hydra.", "hydra/")):
        raise InputError(f"{key} has no effect. Of Hydra's keys, the launcher's apply, and in training the sweeper's.")
    if (
        value.startswith(("'", '"'))
        or value in ("null", "")
        or not (is_under(key_of(line), TEXT_KEYS) or _is_misread(value))
    ):
        return line
    if os.path.exists(value):  # noqa: PTH110 (Path.exists raises for a long text)
        return f"{key}={quoted(value)}"
    return line if "${" in value else f"{key}={','.join(map(quoted, value.split(',')))}"


def _is_misread(value: str) -> bool:
    """Is it a path that Hydra would refuse, or take for something else? Any key of a plugin may hold one."""
    is_path = os.path.exists(value)  # noqa: PTH110
    try:
        override = OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return is_path or "/" in value
    return is_path and (override.is_sweep_override() or str(override.value()) != value)
