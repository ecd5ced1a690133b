"""A typed part of a config. Hydra composes the values, and pydantic holds them to their types and ranges."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from imsl.config.targets import import_target
from imsl.config.types import Mark, explain
from imsl.errors import InputError


class Key(NamedTuple):
    name: str  # with dots
    marks: tuple[Any, ...]
    default: Any


class Section(BaseModel):
    """A field's default is what a stored config means if it lacks the key. So it never changes: presets are in conf/.

    Keys that no field declares are kept, since a plugin may read them.
    """

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True, protected_namespaces=())

    @classmethod
    def of(cls, values: "Mapping[str, Any] | Section") -> Self:
        """Raises InputError for a value that does not fit."""
        values = values.to_dict() if isinstance(values, Section) else values
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise explain(error, values) from None

    def to_dict(self) -> dict[str, Any]:
        """The keys that were given, as plain values."""
        return self.model_dump(by_alias=True, exclude_unset=True)

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy with other values for those dotted keys."""
        values = self.to_dict()
        for key, value in changes.items():
            *sections, last = key.split(".")
            node = values
            for section in sections:
                node = node.setdefault(section, {})
            node[last] = value
        return self.of(values)

    def __getitem__(self, key: str) -> Any:
        """For programs that read a config as a dict."""
        return self.to_dict()[key]

    @classmethod
    def declared_keys(cls, prefix: str = "") -> Iterator[Key]:
        for name, field in cls.model_fields.items():
            key = Key(prefix + (field.alias or name), tuple(field.metadata), field.default)
            yield key
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                yield from field.annotation.declared_keys(f"{key.name}.")

    @classmethod
    def marked(cls, *marks: Mark) -> set[str]:
        return {key.name for key in cls.declared_keys() if any(mark in key.marks for mark in marks)}


class Component(Section):
    """A class or function, named by `_target_`, and its arguments. `name` is the choice in its config group."""

    not_arguments: ClassVar[tuple[str, ...]] = ()
    target: str = Field(alias="_target_")
    name: str | None = None

    def load(self) -> Any:
        return import_target(self.target)

    def create(self, *first: Any, **extra: Any) -> Any:
        """Hydra's `instantiate` would resolve the values a second time, and a user's `${...}` must stay text."""
        arguments = {
            key: Component.of(value).create() if isinstance(value, Mapping) and "_target_" in value else value
            for key, value in self.to_dict().items()
            if key not in ("_target_", "name", *self.not_arguments)
        } | extra
        try:
            inspect.signature(self.load()).bind(*first, **arguments)
        except TypeError as error:
            raise InputError(f"{self.name or self.target}: {error}.") from error
        return self.load()(*first, **arguments)

    def create_in(self, key: str, folder: Path) -> Any:
        """As `create`, with `folder` for the argument `key` if that is null."""
        return self.create(**{key: folder} if self.to_dict().get(key, "") is None else {})


def is_under(key: str, names: set[str]) -> bool:
    """Is the dotted key one of `names`, or inside one of them?"""
    return key in names or ("." in key and is_under(key.rpartition(".")[0], names))
