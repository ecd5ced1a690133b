"""Rows of a data file, with their columns found by name and their place kept for messages."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from imsl.core.errors import InputError

DEFAULT_ENCODING = "utf-8-sig"  # UTF-8, with or without the mark that Windows puts first


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Observation 1`, `observation_1` and `OBSERVATION1` are one column."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class Row:
    where: str  # such as "train.jsonl, line 7"
    values: Mapping[str, Any]

    @cached_property
    def _by_key(self) -> dict[str, Any]:
        return {column_key(name): value for name, value in self.values.items()}

    def get(self, *names: str) -> Any:
        """The value under the first of `names` that the row has, or None."""
        return next((self._by_key[key] for key in map(column_key, names) if key in self._by_key), None)

    def text(self, *names: str) -> str:
        """A text that must be there."""
        value = self.get(*names)
        if value is None and not any(column_key(name) in self._by_key for name in names):
            raise InputError(f"{self.where}: no column {' or '.join(names)}. It has: {', '.join(self.values)}.")
        if isinstance(value, list | dict):
            raise InputError(f"{self.where}: {names[0]} holds a {type(value).__name__}, not a text.")
        text = "" if value is None else str(value).strip()
        if not text:
            raise InputError(f"{self.where}: {names[0]} is empty. Fill it in or delete the row.")
        return text


def read_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, without its line end, and where it stands."""
    try:
        with path.open(encoding=encoding) as lines:
            yield from ((f"{path}, line {n}", line.rstrip("\n")) for n, line in enumerate(lines, 1) if line.strip())
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name its encoding, "
            "such as data.encoding=cp1252 or data.encoding=utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"data.encoding={encoding} is not an encoding that Python knows.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_json_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> Iterator[Row]:
    for where, line in read_lines(path, encoding):
        try:
            values = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{where}: not JSON ({error.msg}). Each line must hold one whole object.") from error
        if not isinstance(values, dict):
            raise InputError(f"{where}: each line must hold one JSON object, not a {type(values).__name__}.")
        yield Row(where, values)


def rows_of(source: str, records: Iterable[Mapping[str, Any]]) -> Iterator[Row]:
    """Rows from a `datasets.Dataset` or any other mappings in memory."""
    return (Row(f"{source}, row {number}", values) for number, values in enumerate(records, 1))
