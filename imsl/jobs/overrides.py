"""Overrides as users type them: Hydra's grammar, and plain text where a key holds a path or a name."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.types import Mark, is_under
from imsl.data.runs import escaped
from imsl.errors import InputError

# Users type these with spaces, brackets and letters that Hydra's grammar lacks. `runs` and `input` belong to verbs.
TEXT_KEYS = JobConfig.marked(Mark.TEXT) | {"runs", "models", "input", "server.url", "data.include_path"}
# A comma in these never makes a sweep. Quoted items do.
WHOLE_TEXTS = ("prompt.template", "prompt.answer", "prompt.cue", "prompt.separator", "baseline")
UNNAMED_KEYS = JobConfig.marked(Mark.NO_EFFECT)
NEW_PATHS = ("output", "report")  # which need not exist, so only -m makes a comma in them a sweep
QUOTES = "'\""
# A function such as choice(…), a dict, a list of several, an escaped comma, or a quoted item.
HYDRA_SYNTAX = re.compile(r"""^\w+\(.*\)$|^\{.*\}$|^\[.*,.*\]$|\\,|(^\[|,)\s*['"]""")


def merged(*layers: Sequence[str]) -> list[str]:
    """One override for each key, from the last layer that has it."""
    return list({key_of(override): override for layer in layers for override in layer}.values())


def quoted(value: object) -> str:
    """A value that reaches the config exactly as it is."""
    text = escaped(str(value))
    return "'" + re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + ("\\'" if found[2] else ""), text) + "'"


def as_typed(line: str) -> str:
    """An override without the quotes that `with_text_quoted` would give it again."""
    key, _, value = line.partition("=")
    plain = f"{key}={value.removeprefix(QUOTES[0]).removesuffix(QUOTES[0])}"
    return plain if with_text_quoted(plain) == line else line


def job_name(overrides: Sequence[str]) -> str:
    """A job's name: those of its overrides that can change a result, with paths cut to their last part."""
    named = [line.lstrip("+") for line in overrides if not is_under(key_of(line), UNNAMED_KEYS)]
    return ",".join(map(_shortened, named))


def _shortened(override: str) -> str:
    key, _, value = override.partition("=")
    value = value.strip(QUOTES)
    if value.startswith("${by:"):  # a table of values, of which another key picks one
        return f"{key}=by_{value.removeprefix('${by:').partition(',')[0]}"
    if is_under(key, TEXT_KEYS) or "/" in value:
        return f"{key}={Path(value).name}"
    return override


def for_hydra(line: str) -> str:
    """An override in Hydra's own grammar."""
    return with_plus(with_text_quoted(line))


def with_plus(line: str) -> str:
    """Any of Lightning's arguments may be typed without Hydra's plus. They are checked against the Trainer."""
    return f"++{line}" if line.startswith("trainer.") else line


def with_text_quoted(line: str, multirun: bool = True) -> str:
    key, equals, value = line.partition("=")
    if not equals and not line.startswith("~"):
        raise InputError(f"{line} cannot be read. Settings are written key=value.")
    if key.lstrip("+").startswith(("hydra.", "hydra/")):
        raise InputError(f"{key} has no effect. Of Hydra's keys, the launcher's apply, and in training the sweeper's.")
    if value.startswith(tuple(QUOTES)) or value in ("null", ""):
        return line
    if key_of(line) in WHOLE_TEXTS:
        return f"{key}={quoted(value)}"
    if key_of(line).startswith("data.columns.") and (listed := as_list(line, multirun)) != line:
        return listed
    parsed, exists = _parsed(value), os.path.exists(value)  # noqa: PTH110 (Path.exists raises for a long text)
    # Any key of a plugin may hold a path, which Hydra would refuse or take for something else.
    is_misread = (parsed.is_sweep_override() or str(parsed.value()) != value) and exists if parsed else "/" in value
    if not (is_under(key_of(line), TEXT_KEYS) or is_misread or (exists and not parsed)):
        return line
    if exists:
        return f"{key}={quoted(value)}"
    if "${" in value or (parsed and HYDRA_SYNTAX.search(value)):
        return line
    items = [value] if key_of(line) in NEW_PATHS and not multirun else value.split(",")
    return f"{key}={','.join(map(quoted, items))}"


def as_list(line: str, multirun: bool = False) -> str:
    """`key=[a,b]`, or `key=a,b` outside a sweep, as a list of plain texts. Hydra itself reads any that are quoted."""
    key, _, value = line.partition("=")
    is_hydras = re.search(r"""(^\[?|,)\s*['"]|\$\{|\\,|^\w+\(.*\)$|^\[\]$""", value)
    if is_hydras or not ("," in value or value.startswith("[")) or os.path.exists(value):  # noqa: PTH110
        return line
    is_bracketed = value.startswith("[") and value.endswith("]") and "]," not in value
    items = (value[1:-1] if is_bracketed else value).split(",")
    return line if multirun and not is_bracketed else f"{key}=[{','.join(quoted(item.strip()) for item in items)}]"


def _parsed(value: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return None
