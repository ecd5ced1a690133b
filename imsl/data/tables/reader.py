"""One way to read a table, whether it is a file, a folder of splits, a hub data set or in memory."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from imsl.data.rows import DEFAULT_ENCODING, Row, is_blank, read_json_lines, read_lines, rows_of
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.grids import HEADER_WITHIN, read_separated, read_workbook
from imsl.errors import InputError

SEPARATED, JSON, EXCEL = (".csv", ".tsv", ".tab", ".txt"), (".jsonl", ".ndjson", ".json"), (".xlsx", ".xlsm")
SUFFIXES = (*SEPARATED, *JSON, *EXCEL, ".parquet")
SPLIT_NAMES = {"train": ("train", "training"), "dev": ("dev", "validation", "valid", "val"), "test": ("test",)}
WHOLE = "all"  # the name of a table that comes undivided

# For what is held in memory at once. `imsl predict` streams, and has neither limit.
MOST_ROWS = 2_000_000
LARGEST_FILE = 1_000_000_000

# A path or hub id, a `datasets.Dataset` or `DatasetDict`, a pandas frame, mappings, or such tables by split.
Source = str | os.PathLike[str] | Iterable[Any]

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?", re.ASCII)


Result = TypeVar("Result")


@dataclass(frozen=True)
class TableSource:
    """Rows that can be streamed any number of times."""

    name: str
    rows: Callable[[], Iterator[Row]]
    files: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Reader:
    layout: Layout
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    key: str = "data.path"  # what the user typed the source under

    def tables(self, source: Source | None) -> dict[str, TableSource]:
        """By split: some of `train`, `dev` and `test`, or else `all`."""
        if source is None:
            raise InputError(f"{self.key}=… is required: a file, a folder, or the id of a data set on the hub.")
        if not isinstance(source, str | int | os.PathLike):
            return _in_memory("the data", source)
        path = Path(str(source)).expanduser()
        if path.is_dir():
            if tables := self.folder(path):
                return tables
            raise InputError(f"{self.key}: {path} holds no train, dev or test file, such as train.csv. Give one file.")
        if path.exists():
            return {WHOLE: TableSource(str(path), partial(self.file, path), (path,))}
        hub_id = _HUB_ID.fullmatch(str(source))
        if not hub_id or path.suffix.lower() in SUFFIXES or path.parent.exists():
            raise InputError(f"{self.key}: {path} does not exist.")
        return _in_memory(str(source), from_the_hub(hub_id[1], hub_id[2], self.key))

    def folder(self, folder: Path) -> dict[str, TableSource]:
        if any((folder / name).is_file() for name in ("dataset_dict.json", "state.json")):
            import datasets

            return _in_memory(str(folder), datasets.load_from_disk(str(folder)))
        # The hub keeps its Parquet shards one folder down.
        files = sorted(file for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)
        return self._by_split(files) or self._by_split(sorted(folder.glob("*/*.parquet")))

    def file(self, path: Path) -> Iterator[Row]:
        suffix = path.suffix.lower()
        if suffix in SEPARATED:
            return read_separated(path, self.layout, self.encoding)
        if suffix in JSON:
            return read_json_lines(path, self.encoding)
        if suffix in EXCEL:
            return read_workbook(path, self.layout, self.sheet)
        if suffix == ".parquet":
            return rows_of(str(path), _parquet_records(path))
        raise InputError(f"{path}: its ending is not one of {', '.join(SUFFIXES)}. Save it in one of these formats.")

    def records(self, table: TableSource) -> Iterator[Record]:
        """Stream a table's rows, without the empty ones."""
        empty = True
        for row in table.rows():
            if not all(map(is_blank, row.values.values())):
                empty = False
                yield self.layout.record(row)
        if empty:
            raise InputError(f"{table.name} has no rows.")

    def load(self, tables: Mapping[str, TableSource]) -> dict[str, list[Record]]:
        """Every row, with the labels of `dev-labels.lst` put into those of `dev.jsonl`."""
        loaded, limits = dict[str, list[Record]](), f"{MOST_ROWS:,} rows or {LARGEST_FILE:,} bytes"
        for split, table in tables.items():
            too_large = InputError(f"{table.name} is past the limit of {limits}. Give a part of it.")
            size = sum(file.stat().st_size for file in table.files)
            if size > LARGEST_FILE or sum(map(_least_rows, table.files)) > MOST_ROWS:
                raise too_large
            loaded[split] = []
            for record in self.records(table):
                if len(loaded[split]) == MOST_ROWS:
                    raise too_large
                loaded[split].append(record)
            if "label" in self.layout.usual and table.files and (labels := _label_list(table.files[0])):
                loaded[split] = self._with_labels(loaded[split], labels)
        names = dict.fromkeys(name for records in loaded.values() for record in records for name in record.row.values)
        self.layout.check_chosen(" and ".join(table.name for table in tables.values()), list(names))
        return loaded

    def _with_labels(self, records: Sequence[Record], file: Path) -> list[Record]:
        labels = [line for _, line in read_lines(file, self.encoding)]
        if len(labels) != len(records):
            raise InputError(
                f"{file} has {len(labels):,} labels for {len(records):,} rows. "
                "It needs one label for each row, in the same order."
            )
        rows = (Row(r.where, {**r.row.values, file.name: label}) for r, label in zip(records, labels, strict=True))
        return [Record(row, {**r.columns, "label": file.name}, r.layout) for r, row in zip(records, rows, strict=True)]

    def _by_split(self, files: Sequence[Path]) -> dict[str, TableSource]:
        tables = {}
        for split, names in SPLIT_NAMES.items():
            pattern = re.compile(rf"({'|'.join(names)})(-\d+-of-\d+(-\w+)?|-\d+)?", re.IGNORECASE)
            found = [(file, match) for file in files if (match := pattern.fullmatch(file.stem))]
            kinds = {(file.parent, file.suffix, match[1], bool(match[2])) for file, match in found}
            if len(kinds) > 1:
                raise InputError(f"{' and '.join(str(file) for file, _ in found)} could each be {split}. Keep one.")
            if shards := tuple(file for file, _ in found):
                tables[split] = TableSource(str(shards[0]), partial(self._shards, shards), shards)
        return tables

    def _shards(self, files: Sequence[Path]) -> Iterator[Row]:
        return chain.from_iterable(map(self.file, files))


def from_the_hub(name: str, configuration: str | None = None, key: str = "data.path") -> Any:
    import datasets

    try:
        return datasets.load_dataset(name, configuration)
    except Exception as error:  # the library passes on the errors of whichever HTTP client and file format it met
        reason = " ".join(str(error).split())[:300]
        raise InputError(
            f"{key}: {name} is no file or folder here, and could not be loaded from the hub: {reason}\n"
            f"A configuration is named like this: {name}:NAME."
        ) from error


def column_note(records: Iterable[Record]) -> list[str]:
    """Says which columns were passed over, so that a misspelt one is seen."""
    kinds = {tuple(record.row.values): record for record in records}
    unread = dict.fromkeys(name for names, r in kinds.items() for name in names if name not in r.read_columns)
    return [f"These columns are not read: {', '.join(unread)}."] if unread else []


def file_note(source: Source | None, tables: Mapping[str, TableSource]) -> list[str]:
    """Says which tables of a folder were passed over, so that a misspelt split is seen."""
    read = {file for table in tables.values() for file in table.files}
    if not read or not (folder := Path(str(source)).expanduser()).is_dir():
        return []
    files = (file for file in sorted(folder.iterdir()) if file.suffix.lower() in SUFFIXES and file not in read)
    skipped = ", ".join(file.name for file in files)
    return [f"These files are skipped, as their names are not train, dev or test: {skipped}."] if skipped else []


def _least_rows(file: Path) -> int:
    """A quick count that is never too high, so that a file past the limit is refused before its rows are built."""
    suffix = file.suffix.lower()
    with suppress(Exception):  # reading the file in earnest says what is wrong with it
        if suffix == ".parquet":
            import pyarrow.parquet

            return pyarrow.parquet.read_metadata(file).num_rows
        if suffix in (*SEPARATED, *JSON) and file.stat().st_size > MOST_ROWS:
            with file.open("rb") as lines:
                count, is_quoted = -HEADER_WITHIN, False
                for line in lines:
                    count += not is_quoted and bool(line.strip(b" \t\r\n,;|\0"))
                    is_quoted ^= suffix in SEPARATED and line.count(b'"') % 2 == 1
                return count
    return 0


def _label_list(file: Path) -> Path | None:
    wanted = f"{file.stem}-labels.lst".casefold()
    return next((other for other in file.parent.iterdir() if other.name.casefold() == wanted), None)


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


def _in_memory(name: str, data: Any) -> dict[str, TableSource]:
    if isinstance(data, Mapping):
        splits = {split: key for split, names in SPLIT_NAMES.items() for key in data if str(key).lower() in names}
        if len(data) == 1 and not splits:
            splits = {WHOLE: next(iter(data))}
        if len(splits) < max(1, len(data)):
            raise InputError(
                f"{name} has the parts {', '.join(map(str, data))}, but splits must be named train, dev (or "
                "validation) and test. Give a list of rows, or save the parts that you want under these names."
            )
        return {split: _in_memory(f"{name}, {key}", data[key])[WHOLE] for split, key in splits.items()}
    if hasattr(data, "iloc"):
        data = data.astype(object).where(data.notna(), None).to_dict("records")
    features = getattr(data, "features", None) or {}
    classes = {column: kind.names for column, kind in features.items() if hasattr(kind, "names")}
    records = list(data) if isinstance(data, Iterator) else data
    return {WHOLE: TableSource(name, lambda: rows_of(name, _with_class_names(records, classes)))}


def _with_class_names(records: Iterable[Any], classes: Mapping[str, Sequence[str]]) -> Iterator[Any]:
    """`datasets` stores a class as its index in a list of names. Only the name says what it means."""
    for record in records:
        named = {
            column: names[record[column]] if 0 <= record[column] < len(names) else None
            for column, names in classes.items()
            if isinstance(record.get(column), int)
        }
        yield {**record, **named} if named else record


def read_records(layout: Layout, data: Mapping[str, Any], source: Source | None) -> dict[str, list[Record]]:
    """Each split of `source`, with the columns, encoding and sheet that the keys of `data` give."""
    reader = Reader(layout.mapped(data.get("columns")), data.get("encoding", DEFAULT_ENCODING), data.get("sheet"))
    return reader.load(reader.tables(source))


def name_of(source: Source | None, default: str) -> str:
    return (Path(str(source)).name or str(source)) if isinstance(source, str | os.PathLike) else default


def first_fit(readings: Mapping[str, Callable[[], Result]]) -> Result:
    """The first reading that does not refuse its input. If all do, the error gives each one's reason."""
    refusals = {}
    for name, read in readings.items():
        try:
            return read()
        except InputError as error:
            refusals[str(error)] = f"As {name}: {error}"
    raise InputError("\n".join(refusals if len(refusals) == 1 else refusals.values()))
