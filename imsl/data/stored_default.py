"""A mark for a reader's parameter whose default has changed since configs were first stored."""

import inspect
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class StoredDefault:
    """What a config means if it lacks the key, as in `rule: Annotated[str, StoredDefault("old")] = "new"`.

    It is also the value that does not count in a job's id, so stored runs keep theirs.
    """

    value: str


def stored_default(parameter: inspect.Parameter) -> Any:
    """The value of a parameter for a config that does not give one."""
    for mark in getattr(parameter.annotation, "__metadata__", ()):
        if isinstance(mark, StoredDefault):
            return mark.value
    return parameter.default
