"""Turning a resolved config node into the object that its `_target_` names."""

import inspect
import re
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from hydra.utils import get_object

from imsl.core.errors import InputError
from imsl.core.files import shipped

Config = Mapping[str, Any]


def with_value(config: Config, key: str, value: Any) -> dict[str, Any]:
    """A copy in which the dotted `key` has that value."""
    section, _, inner = key.partition(".")
    return {**config, section: with_value(config[section], inner, value) if inner else value}


def target_of(node: Config) -> Any:
    try:
        return get_object(node["_target_"])
    except (ImportError, KeyError) as error:
        raise InputError(
            f"_target_ {node.get('_target_')} cannot be imported. Install its package or put it on PYTHONPATH."
        ) from error


def foreign_targets(node: Config) -> list[str]:
    """The targets in a config that none of the shipped configs names.

    A test of the package's name would let through whatever our modules import, and our own functions that write files.
    """
    nested = [target for value in node.values() if isinstance(value, Mapping) for target in foreign_targets(value)]
    own = str(node.get("_target_"))
    return nested + ([own] if "_target_" in node and own not in _shipped_targets() else [])


@cache
def _shipped_targets() -> set[str]:
    texts = (file.read_text(encoding="utf-8") for file in shipped("conf").rglob("*.yaml"))
    return {target for text in texts for target in re.findall(r"_target_: (\S+)", text)}


def build(node: Config, *, skip: Collection[str] = (), **extra: Any) -> Any:
    """Call the node's target with its keys, less `name` and `skip`, and `extra`.

    Hydra's `instantiate` would resolve the values a second time, and a user's `${...}` must stay text.
    """
    target = target_of(node)
    arguments = {
        key: build(value) if isinstance(value, Mapping) and "_target_" in value else value
        for key, value in node.items()
        if key not in {"_target_", "name", *skip}
    } | extra
    try:
        inspect.signature(target).bind(**arguments)
    except TypeError as error:
        raise InputError(f"{node.get('name', node['_target_'])}: {error}.") from error
    return target(**arguments)
