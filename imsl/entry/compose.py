"""From a command line to resolved configs. Under Hydra's own sweep, each DDP rank would start it all again."""

import difflib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from imsl.core.errors import InputError
from imsl.core.files import shipped
from imsl.core.runs import escaped, flatten
from imsl.entry.jobs import Job

# Values that are paths, which users type with spaces, brackets and letters that Hydra's grammar lacks.
PATH_KEY = re.compile(
    r"\+*(output|report|runs|model|input|backbone\.name|[\w.]*(path|_labels|_overrides)"
    r"|data\.(columns\.\w+|sheet|positive_label))"
)
QUOTES = "'\""
UNNAMED_KEYS = ("output", "logger", "rerun", "dry_run", "checkpoint.keep", "trainer.enable_progress_bar")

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

    def for_config(self, config_name: str) -> "Composer":
        return Composer(self.invocation, config_name, self.has_gpu)

    def single(self, overrides: Sequence[str] | None = None) -> dict[str, Any]:
        """The config of a verb that does not sweep."""
        if self.invocation.multirun and overrides is None:
            raise InputError("-m has no meaning here: this verb does one thing.")
        return self.config(self.expand(self.invocation.overrides if overrides is None else overrides, False)[0])

    def expand(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """Every combination of the swept values, the last key varying fastest."""
        choices = []
        with self._hydra():
            parser = OverridesParser.create(GlobalHydra.instance().config_loader())
            for line in overrides:
                override = parser.parse_overrides([_with_path_quoted(line)])[0]
                if not override.is_sweep_override():
                    choices.append([str(override.input_line)])
                elif not multirun:
                    raise InputError(f"{line} has several values. Add -m to sweep over them, or quote the value.")
                elif not override.is_discrete_sweep():
                    raise InputError(f"{line} is not a list of values. Sweep with a,b,c or range(start,stop).")
                else:
                    choices.append([f"{override.get_key_element()}={v}" for v in override.sweep_string_iterator()])
        return [list(combination) for combination in itertools.product(*choices)]

    def jobs(self, overrides: Sequence[str], multirun: bool) -> list[Job]:
        return self.jobs_of(self.expand(overrides, multirun))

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
        for key in sorted(unknown.keys() - used):
            raise unknown[key]
        return jobs

    def job(self, overrides: Sequence[str]) -> Job:
        config = self.config(overrides)
        named = [o.lstrip("+") for o in overrides if not key_of(o).startswith(UNNAMED_KEYS)]
        short = [_shortened(line) for line in named]
        return Job(",".join(short) or str(config.get("system", self.config_name)), config)

    def config(self, overrides: Sequence[str]) -> dict[str, Any]:
        # Any of Lightning's arguments may be typed without Hydra's plus; they are checked against the Trainer.
        overrides = [f"++{line}" if line.startswith("trainer.") else line for line in overrides]
        config = self._compose(overrides)
        if config.get("scale") == "auto":
            on_gpu = config["trainer"]["accelerator"] != "cpu" and self.has_gpu()
            config = self._compose(merged(overrides, ["scale=paper"])) if on_gpu else {**config, "scale": "demo"}
        return config

    def _compose(self, overrides: Sequence[str]) -> dict[str, Any]:
        folders = [*self.invocation.config_dirs, *([str(shipped("conf"))] if self.invocation.config_path else [])]
        search = ",".join(quoted(f"file://{Path(folder).resolve()}") for folder in folders)
        with self._hydra(overrides):
            extra = [f"hydra.searchpath=[{search}]"] if search else []
            composed = hydra.compose(self.config_name, [*overrides, *extra], return_hydra_config=True)
            chosen = dict(composed.hydra.runtime.choices)
            with open_dict(composed):
                del composed["hydra"]
            config: Any = OmegaConf.to_container(composed, resolve=True, throw_on_missing=True)
        config.pop("preset", None)
        for group, choice in chosen.items():
            if isinstance(config.get(group), dict):
                config[group] = {"name": choice, **config[group]}
        return config

    @contextmanager
    def _hydra(self, overrides: Sequence[str] = ()) -> Iterator[None]:
        primary = Path(self.invocation.config_path or shipped("conf")).resolve()
        try:
            with hydra.initialize_config_dir(str(primary), version_base="1.3"):
                yield
        except (HydraException, OmegaConfBaseException) as error:
            raise self._explain(error, overrides) from error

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


def _shortened(line: str) -> str:
    key, _, value = line.partition("=")
    return f"{key}={Path(value.strip(QUOTES)).name}" if PATH_KEY.fullmatch(key) else line


def _with_path_quoted(line: str) -> str:
    key, equals, value = line.partition("=")
    if not equals and not line.startswith("~"):
        raise InputError(f"{line} cannot be read. Settings are written key=value.")
    if key.lstrip("+").startswith(("hydra.", "hydra/")):
        raise InputError(f"{key} has no effect: of Hydra's own keys, only the launcher's do. See also `output`.")
    if not PATH_KEY.fullmatch(key) or value.startswith(("'", '"')) or value == "null":
        return line
    if Path(value).exists():
        return f"{key}={quoted(value)}"
    return line if "${" in value else f"{key}={','.join(map(quoted, value.split(',')))}"
