"""Turning a resolved config node into the object that its `_target_` names."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

from hydra.utils import get_object

from imsl.core.errors import InputError
from imsl.core.runs import flatten

Config = Mapping[str, Any]


def target_of(node: Config) -> Any:
    try:
        return get_object(node["_target_"])
    except (ImportError, KeyError) as error:
        raise InputError(
            f"_target_ {node.get('_target_')} cannot be imported. Install its package or put it on PYTHONPATH."
        ) from error


def foreign_targets(config: Config) -> list[str]:
    """The targets in a config that are not this project's own."""
    targets = (str(value) for key, value in flatten(config).items() if key.endswith("_target_"))
    return [target for target in targets if not target.startswith(("imsl.", "context_probe."))]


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
