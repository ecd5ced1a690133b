"""Writing tables in memory to files, so that the processes of a job, and later jobs, can read them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from imsl.data.files import file_digest, fingerprint
from imsl.data.tables.parts import SPLIT_NAMES, Part, PartChooser, SplitMap, split_named
from imsl.data.tables.sources import TableSource, has_parts, in_memory
from imsl.data.tables.writing import write_table
from imsl.errors import InputError


def store(data: Any, splits: SplitMap, folder: Path) -> dict[str, Any]:
    """Writes a table, or a mapping from names to tables, into the `folder`. Returns the keys of `data` that read it.

    The files are named after their content. So the same rows are stored once, and other rows never replace them.
    """
    if not has_parts(data):
        return {"path": _written_alone(in_memory("data", data), folder)}

    parts = [Part(str(name), str(name), in_memory(f"data, {name}", table)) for name, table in data.items()]
    for part in parts:
        if not re.fullmatch(r"\w[\w.]*(-[^\W\d][\w.]*)*", part.name):
            raise InputError(f"data: a part cannot be named {part.name!r}. Name the splits train, dev and test.")
    if len(parts) == 1 and not split_named(parts[0].name) and not any(splits.values()):
        return {"path": _written_alone(parts[0].table, folder)}

    keys: dict[str, Any] = {"path": _written({part.name: part.table for part in parts}, folder)}
    if not all(part.name in SPLIT_NAMES for part in parts):
        # A folder's files are taken for splits more warily than named parts are, so the choice is spelt out.
        for split, chosen in PartChooser("data", parts, splits).choose().items():
            keys[f"splits.{split}"] = [part.name for part in chosen]
    return keys


def _written_alone(table: TableSource, folder: Path) -> Path:
    """The table as a file of JSON Lines in the `folder`."""
    with _drafts_in(folder) as drafts:
        draft = drafts / "table.jsonl"
        _write(table, draft)
        return draft.replace(folder / f"table-{file_digest(draft)[:16]}.jsonl").absolute()


def _written(tables: dict[str, TableSource], folder: Path) -> Path:
    """A folder inside `folder` that holds each table as a file of JSON Lines."""
    with _drafts_in(folder) as drafts:
        files = [drafts / f"{name}.jsonl" for name in tables]
        for table, file in zip(tables.values(), files, strict=True):
            _write(table, file)

        digest = fingerprint({file.name: file_digest(file) for file in files})
        stored = folder / f"table-{digest}"
        stored.mkdir(exist_ok=True)
        for file in files:
            file.replace(stored / file.name)
        return stored.absolute()


@contextmanager
def _drafts_in(folder: Path) -> Iterator[Path]:
    """A temporary folder, from which a whole file can be moved into `folder` in one step."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder) as drafts:
            yield Path(drafts)
    except OSError as error:
        raise InputError(f"The data cannot be stored in {folder}: {error.strerror}.") from error


def _write(table: TableSource, file: Path) -> None:
    names: dict[str, None] = {}
    for row in table.rows():
        names |= dict.fromkeys(row.values)
    if not names:
        raise InputError(f"{table.name} has no rows.")
    write_table(file, list(names), (row.values for row in table.rows()))
