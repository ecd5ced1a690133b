"""Importing what a config names, and telling this project's code from other code."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import chain
from typing import Any

from hydra.utils import get_object

from imsl.data.files import shipped
from imsl.errors import InputError

# The targets of ours that no file in conf/ names.
FIELD_CHANGE = "imsl.conditions.fields.FieldChange"
CONTEXT_CHANGE = "imsl.conditions.context.ContextChange"
TRAINING_ONLY = ("callbacks", "logger", "optimizer", "repair")  # sections that a loaded model never builds


def import_target(target: str) -> Any:
    try:
        return get_object(target)
    except ImportError as error:
        raise InputError(f"_target_ {target} cannot be imported. Install it, or put it on PYTHONPATH.") from error


def deferred(target: str) -> Callable[..., Any]:
    """The function `target`, imported only when it is called, which may be in another process."""
    return partial(_call, target)


def _call(target: str, *arguments: Any) -> Any:
    return get_object(target)(*arguments)


def foreign_targets(node: Mapping[str, Any], skip: tuple[str, ...] = ()) -> list[str]:
    """The targets, outside the sections `skip`, that none of the shipped configs names.

    A test of the package's name would let through whatever our modules import, and our own functions that write files.
    """
    sections = (value for key, value in node.items() if isinstance(value, Mapping) and key not in skip)
    own = [str(node["_target_"])] if "_target_" in node else []
    return [*chain(*map(foreign_targets, sections)), *(target for target in own if target not in _shipped_targets())]


def require_trust(source: object, foreign: list[str], trust_code: bool) -> None:
    if foreign and not trust_code:
        names = ", ".join(foreign)
        raise InputError(f"{source} names code from outside this project: {names}. Pass trust_code=true to allow it.")


@cache
def _shipped_targets() -> set[str]:
    """Callbacks and loggers write files, so a stored config cannot pass one off as its head."""
    targets = {FIELD_CHANGE, CONTEXT_CHANGE}
    for file in shipped("conf").rglob("*.yaml"):
        if file.parent.name in ("callbacks", "logger"):
            continue
        for value in re.findall(r"_target_: ([^#\n]+)", file.read_text(encoding="utf-8")):
            targets.update(re.findall(r"\w+(?:\.\w+)+", value))  # a value may name one for each shape
    return targets
