"""The types of config values, and the message for a value that does not fit its type."""

import inspect
from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import wraps
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import ConfigDict, Field, SkipValidation, ValidationError, create_model

from imsl.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


class Mark(Enum):
    """What the type of a key can say about it, as in `Annotated[str, Mark.TEXT]`."""

    NO_EFFECT = auto()  # it cannot change a result
    BY_CONTENT = auto()  # it counts in a job's id through what it leads to, such as a file's content
    MECHANICS = auto()  # it changes only how the arithmetic is done, so reports may compare across it
    TEXT = auto()  # whatever is typed for it is text, even `2024_01` or `a (b)`


# Strict, so that `true` is no number.
Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]
Amount = Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)]
Share = Annotated[Amount, Field(le=1)]
HeldOutShare = Annotated[Amount, Field(le=0.5)]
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
    return InputError(
        f"{key}: {wanted}." if fault["type"] == "value_error" else f"{key}={values} is out of range. {wanted}."
    )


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
