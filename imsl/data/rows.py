"""Rows of a data file, with their columns found by name and their place kept for messages."""

import json
import math
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from imsl.data.text_keys import letters_key
from imsl.errors import InputError

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without the mark that Windows puts first
LONGEST_TEXT = 50_000  # characters
LONGEST_LINE = 20_000_000


class CellError(str):
    """What a spreadsheet shows in place of a value, such as `#NAME?`."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Observation 1`, `observation_1` and `OBSERVATION1` are one column."""
    return letters_key(name) or unicodedata.normalize("NFKC", name).casefold().strip()


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, where: str, name: str) -> str:
    """A cell as a text, trimmed, with plain spaces and composed accents, as tokenizers expect. It may be empty."""
    if type(value) is str and value.isascii() and len(value) <= LONGEST_TEXT:  # nearly every cell, so it must be quick
        return sys.intern(value.strip())  # rows repeat their texts
    if isinstance(value, list | tuple | dict | bytes):
        raise InputError(f"{where}: {name} holds a {type(value).__name__}, not a text.")
    if isinstance(value, CellError):
        raise InputError(f"{where}: {name} shows the error {value}. Format the cell as text and type it again.")
    text = "" if is_blank(value) else str(value).strip()
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{where}: {name} has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.")
    try:
        text.encode()
    except UnicodeError as error:
        raise InputError(f"{where}: {name} holds half a character, such as a cut emoji. Delete it.") from error
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


@lru_cache(maxsize=4096)
def find_column(present: tuple[str, ...], *names: str) -> tuple[str, ...]:
    """The columns that go by the first of `names` that any does."""
    for key in map(column_key, names):
        if found := tuple(name for name in present if column_key(name) == key):
            return found
    return ()


@dataclass(frozen=True, slots=True)
class Row:
    where: str  # such as "train.jsonl, line 7"
    values: Mapping[str, Any]

    def column(self, *names: str) -> str | None:
        """How this row spells the first of `names` that it has."""
        found = find_column(tuple(self.values), *names)
        if len(found) > 1:
            raise InputError(f"{self.where}: the columns {' and '.join(map(repr, found))} read alike. Rename one.")
        return found[0] if found else None

    def get(self, *names: str) -> Any:
        """The value under the first of `names` that the row has, or None."""
        column = self.column(*names)
        return None if column is None else self.values[column]

    def text(self, *names: str) -> str:
        """A text that must be there."""
        column = self.column(*names)
        if column is None:
            raise InputError(f"{self.where}: no column {' or '.join(names)}. It has: {', '.join(self.values)}.")
        text = as_text(self.values[column], self.where, column)
        if not text:
            raise InputError(f"{self.where}: {column} is empty. Fill it in or delete the row.")
        return text


def text_lines(path: Path, encoding: str = DEFAULT_ENCODING, longest: int | None = None) -> Iterator[str]:
    """Every line, with its line end as `\\n`. One may have `longest` characters, or else `LONGEST_LINE`."""
    longest = longest or LONGEST_LINE
    not_text = InputError(
        f"{path} is not {str(encoding).removesuffix('-sig')} text. Save it as UTF-8, or name its encoding, "
        "such as data.encoding=cp1252 or data.encoding=utf-16."
    )
    try:
        with path.open(encoding=str(encoding)) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise InputError(f"{path}, line {number} is longer than the limit of {longest:,} characters.")
                if number == 1 and "\0" in line[:4]:
                    raise not_text
                yield line.removeprefix("\ufeff")  # files joined by `cat` have the mark further down too
    except UnicodeError as error:
        raise not_text from error
    except LookupError as error:
        raise InputError(f"data.encoding={encoding} is not an encoding that Python knows.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, without its line end, and where it stands."""
    lines = enumerate(text_lines(path, encoding), 1)
    return ((f"{path}, line {number}", line.rstrip("\n")) for number, line in lines if line.strip())


def read_json_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[Row]:
    """One object a line or, in a file that starts with `[`, one array of objects."""
    for number, (where, line) in enumerate(read_lines(path, encoding)):
        if number == 0 and line.lstrip().startswith("["):
            if path.stat().st_size > LONGEST_LINE:
                raise InputError(f"{path}: a JSON array may have {LONGEST_LINE:,} bytes. Save one object a line.")
            yield from rows_of(str(path), _parse_json(str(path), "".join(text_lines(path, encoding))))
            return
        yield _row(where, _parse_json(where, line))


def rows_of(source: str, records: Iterable[Mapping[str, Any]]) -> Iterator[Row]:
    """Rows from a `datasets.Dataset` or any other mappings in memory."""
    return (_row(f"{source}, row {number}", values) for number, values in enumerate(records, 1))


def _row(where: str, values: Any) -> Row:
    if not isinstance(values, Mapping):
        raise InputError(f"{where}: each row must be one object with named fields, not a {type(values).__name__}.")
    return Row(where, {sys.intern(str(name)): value for name, value in values.items()})


def _parse_json(where: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where}: not JSON ({getattr(error, 'msg', 'too deep or too large')}) in {text.strip()[:40]!r}. "
            "Each line must hold one whole object."
        ) from error
