"""What a typed config is made of. Hydra composes the values, and pydantic holds them to these types and ranges."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SkipValidation, ValidationError, create_model

from imsl.config.targets import import_target
from imsl.data.stored_default import stored_default
from imsl.errors import InputError

__all__ = ["ReadIf"]

Function = TypeVar("Function", bound=Callable[..., Any])


class Mark(Enum):
    """What the type of a key can say about it, as in `Annotated[str, Mark.TEXT]`."""

    NO_EFFECT = auto()  # it cannot change a result
    BY_CONTENT = auto()  # it counts in a job's id through what it leads to, such as a file's content
    MECHANICS = auto()  # it changes only how the arithmetic is done, so reports may compare across it
    TEXT = auto()  # whatever is typed for it is text, even `2024_01` or `a (b)`
    OF_MODEL = auto()  # a trained model keeps its own value when it is probed


@dataclass(frozen=True)
class ReadIf:
    """Marks a key or a section that not every job reads, as in `Annotated[Count, ReadIf(…)]`.

    Where a job does not read it, typing it is refused, and it does not count in the job's id.

    Args:
        test: Is given the job's system, and says whether it reads the key.
        otherwise: Why it does not, for the message.
        key: On a section, one of its keys that has no field of its own to carry the mark.
    """

    test: Callable[[Any], object]
    otherwise: str
    key: str = ""


# Strict, so that `true` is no number.
Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]
Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Share = Annotated[Amount, Field(le=1)]
HeldOutShare = Annotated[Amount, Field(le=0.5)]
Flag = Annotated[bool, BeforeValidator(lambda value: False if value is None else value)]
Location = Annotated[str | None, Mark.BY_CONTENT, Mark.TEXT]
FilePath = Annotated[str | None, Mark.BY_CONTENT, SkipValidation()]  # an argument of a reader
DataSource = Literal["real", "demo"]


def explain(error: ValidationError, values: Any, section: str = "") -> InputError:
    """The first fault in `values`, under the key that a user would type."""
    fault, keys = error.errors()[0], [section] if section else []
    for part in fault["loc"]:  # it goes on past the key, to the member of a union or the item of a list
        if isinstance(values, Mapping) and (part in values or fault["type"].startswith("missing")):
            keys.append(str(part))
            values = values.get(part)
    key, wanted = ".".join(keys), fault["msg"].replace("Input should", "It should").removeprefix("Value error, ")
    if fault["type"].startswith("missing"):
        return InputError(f"{key}=… is required.")
    if fault["type"] == "literal_error":
        choices = fault["ctx"]["expected"].replace("'", "").replace(" or ", ", ")
        return InputError(f"{key}={values} is not known. Choose one of: {choices}.")
    if fault["type"] == "value_error":
        return InputError(f"{key}: {wanted}.")
    if fault["type"] in ("model_type", "dict_type"):
        return InputError(f"{key} is a section. Set one of its keys, as {key}.KEY=VALUE.")
    verdict = "needs square brackets" if fault["type"] == "list_type" else "is out of range"
    return InputError(f"{key}={values} {verdict}. {wanted}.")


def checked(section: str) -> Callable[[Function], Function]:
    """A decorator that holds arguments to the types above, and to a `Literal`. Messages call them `section.NAME`."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        fields: dict[str, Any] = {
            name: (parameter.annotation, None)
            for name, parameter in signature.parameters.items()
            if {Annotated, Literal} & set(map(get_origin, [parameter.annotation, *get_args(parameter.annotation)]))
        }
        model = create_model("Arguments", __config__=ConfigDict(defer_build=True), **fields)

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            given = signature.bind(*arguments, **keywords).arguments
            try:
                model.model_validate(given)
            except ValidationError as error:
                raise explain(error, given, section) from None
            return function(*arguments, **keywords)

        return cast(Function, call)

    return decorate


class Key(NamedTuple):
    name: str  # with dots
    marks: tuple[Any, ...]
    default: Any


class Section(BaseModel):
    """A field's default is what a stored config means if it lacks the key. So it never changes.

    The defaults of a command are in conf/.

    Keys that no field declares are kept, since a plugin may read them.
    """

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True, defer_build=True)
    # Whether undeclared keys are the arguments of some class, which checks them itself.
    passes_on_other_keys: ClassVar[bool] = False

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

    @classmethod
    def declared_keys(cls, prefix: str = "") -> Iterator[Key]:
        for name, field in cls.model_fields.items():
            key = Key(prefix + (field.alias or name), tuple(field.metadata), field.default)
            yield key
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                yield from field.annotation.declared_keys(f"{key.name}.")

    def unread_keys(self, system: Any, refuses_others: bool, prefix: str = "") -> dict[str, str]:
        """The dotted keys and sections of this config that `system` does not read, each with the reason.

        Args:
            system: The job's.
            refuses_others: Whether the keys that no field declares are among them.
            prefix: This section's own dotted name, with a dot after it.
        """
        unread = {}
        if refuses_others and not self.passes_on_other_keys:
            unread = {prefix + name: "it has no such key" for name in self.model_extra or ()}

        for name, field in type(self).model_fields.items():
            key = prefix + name
            marks = [mark for mark in field.metadata if isinstance(mark, ReadIf)]
            for mark in marks:
                if key not in unread and not mark.test(system):
                    unread[f"{key}.{mark.key}" if mark.key else key] = mark.otherwise
            value = getattr(self, name)
            if key not in unread and isinstance(value, Section):
                unread |= value.unread_keys(system, refuses_others, f"{key}.")
        return unread

    @classmethod
    def marked(cls, *marks: Mark) -> set[str]:
        return {key.name for key in cls.declared_keys() if any(mark in key.marks for mark in marks)}


class Component(Section):
    """A class or function, named by `_target_`, and its arguments. `name` is the choice in its config group."""

    passes_on_other_keys = True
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
        signature = inspect.signature(self.load())
        for name, parameter in signature.parameters.items():
            if stored_default(parameter) is not parameter.default:
                arguments.setdefault(name, stored_default(parameter))
        try:
            signature.bind(*first, **arguments)
        except TypeError as error:
            raise InputError(f"{self.name or self.target}: {error}.") from error
        return self.load()(*first, **arguments)

    def create_in(self, key: str, folder: Path, **extra: Any) -> Any:
        """As `create`, with `folder` for the argument `key` if that is null."""
        if self.to_dict().get(key, "") is None:
            extra[key] = folder
        return self.create(**extra)


def is_under(key: str, names: set[str]) -> bool:
    """Is the dotted key one of `names`, or inside one of them?"""
    return key in names or ("." in key and is_under(key.rpartition(".")[0], names))
