"""Tables that are no grids of cells: Parquet files, data sets on the hub, and tables in memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from imsl.data.rows import Row, rows_of
from imsl.errors import InputError


@dataclass(frozen=True)
class TableSource:
    """Rows that can be streamed any number of times."""

    name: str
    rows: Callable[[], Iterator[Row]]
    files: tuple[Path, ...] = ()
    twins: tuple["TableSource", ...] = ()  # other files of the same split, which must hold the same rows
    remedy: str = ""  # what to type if they do not


def joined(tables: Sequence[TableSource]) -> TableSource:
    """One table with the rows of all, in their order."""

    def rows() -> Iterator[Row]:
        return chain.from_iterable(table.rows() for table in tables)

    return TableSource(tables[0].name, rows, tuple(chain(*(table.files for table in tables))))


def from_the_hub(
    name: str, configuration: str | None = None, key: str = "data.path", revision: str | None = None
) -> Any:
    """A data set's parts by name. `revision` is a branch, a tag or a commit, and `key` is what the user typed."""
    import datasets

    try:
        return datasets.load_dataset(name, configuration, revision=revision)
    except Exception as error:  # the library passes on the errors of whichever HTTP client and file format it met
        reason = " ".join(str(error).split())[:300]
        at_revision = f" at data.revision={revision}" if revision else ""
        raise InputError(
            f"{key}: {name} is no file or folder here, and could not be loaded from the hub{at_revision}: {reason}\n"
            f"A configuration is named like this: {name}:NAME."
        ) from error


def read_parquet(path: Path) -> Iterator[Row]:
    return rows_of(str(path), _parquet_records(path))


def _parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            description = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
            features = description.get("info", {}).get("features", {})
            classes = {name: kind["names"] for name, kind in features.items() if "names" in kind}
            for batch in file.iter_batches(1024):
                yield from _with_class_names(batch.to_pylist(), classes)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a whole Parquet file. Save or download it again.") from error


def has_parts(data: Any) -> bool:
    """Whether data in memory is a mapping from names to tables, and not one table, such as a mapping of columns."""
    return isinstance(data, Mapping) and not _are_columns(data)


def in_memory(name: str, data: Any) -> TableSource:
    """The table of a `datasets.Dataset`, a pandas frame, an Arrow table, a list of dicts or a dict of columns."""
    # Each library's tables are known by their methods, so that none has to be imported.
    if hasattr(data, "iloc"):
        data = data.astype(object).where(data.notna(), None).to_dict("records")
    elif hasattr(data, "to_pylist"):
        data = data.to_pylist()
    elif isinstance(data, Mapping) and _are_columns(data):
        data = _rows_of_columns(name, data)
    if not isinstance(data, Iterable):
        raise InputError(f"{name} is a {type(data).__name__}. Give a DataFrame, a Dataset or a list of dicts.")

    features = getattr(data, "features", None) or {}
    classes = {column: kind.names for column, kind in features.items() if hasattr(kind, "names")}
    records = list(data) if isinstance(data, Iterator) else data
    return TableSource(name, lambda: rows_of(name, _with_class_names(records, classes)))


def _are_columns(data: Mapping[Any, Any]) -> bool:
    """Whether some list in it holds texts, which the rows of a table never are."""
    return any(isinstance(cells, list | tuple) and cells and isinstance(cells[0], str) for cells in data.values())


def _rows_of_columns(name: str, columns: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    try:
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: the columns {', '.join(map(str, columns))} must be lists of one length.") from error


def _with_class_names(records: Iterable[Any], classes: Mapping[str, Sequence[str]]) -> Iterator[Any]:
    """`datasets` stores a class as its index in a list of names. Only the name says what it means."""
    for record in records:
        named = {
            column: names[record[column]] if 0 <= record[column] < len(names) else None
            for column, names in classes.items()
            if isinstance(record.get(column), int)
        }
        yield {**record, **named} if named else record
