"""One way to read a table, whether it is a file, a folder of splits, a hub data set or in memory."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from imsl.data.rows import DEFAULT_ENCODING, Row, is_blank, read_json_lines, read_lines, rows_of
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.grids import HEADER_WITHIN, read_separated, read_workbook
from imsl.errors import InputError

SEPARATED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
EXCEL = (".xlsx", ".xlsm")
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
    """Finds the tables of a source, and reads their rows into the roles of a `layout`."""

    layout: Layout
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    key: str = "data.path"  # what the user typed the source under

    def tables(self, source: Source | None) -> dict[str, TableSource]:
        """The source's tables by split: some of `train`, `dev` and `test`, or else `all`."""
        if source is None:
            raise InputError(f"{self.key}=… is required: a file, a folder, or the id of a data set on the hub.")
        if not isinstance(source, str | int | os.PathLike):
            return _in_memory("the data", source)
        path = Path(str(source)).expanduser()
        if path.is_dir():
            tables = self.folder(path)
            if tables:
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
        loaded = {split: self._load_one(table) for split, table in tables.items()}

        column_names: dict[str, Any] = {}
        for record in chain(*loaded.values()):
            column_names |= dict.fromkeys(record.row.values)
        table_names = " and ".join(table.name for table in tables.values())
        self.layout.check_chosen(table_names, list(column_names))
        return loaded

    def _load_one(self, table: TableSource) -> list[Record]:
        size = sum(file.stat().st_size for file in table.files)
        if size > LARGEST_FILE or sum(map(_least_rows, table.files)) > MOST_ROWS:
            raise _too_large(table)
        records = list(islice(self.records(table), MOST_ROWS + 1))
        if len(records) > MOST_ROWS:
            raise _too_large(table)

        if "label" in self.layout.usual and table.files:
            label_file = _label_list(table.files[0])
            if label_file:
                return self._with_labels(records, label_file)
        return records

    def _with_labels(self, records: Sequence[Record], file: Path) -> list[Record]:
        """The records with a further column, named after the `file`, that holds its lines as their labels."""
        labels = [line for _, line in read_lines(file, self.encoding)]
        if len(labels) != len(records):
            raise InputError(
                f"{file} has {len(labels):,} labels for {len(records):,} rows. "
                "It needs one label for each row, in the same order."
            )
        labelled = []
        for record, label in zip(records, labels, strict=True):
            row = Row(record.where, {**record.row.values, file.name: label})
            labelled.append(Record(row, {**record.columns, "label": file.name}, record.layout))
        return labelled

    def _by_split(self, files: Sequence[Path]) -> dict[str, TableSource]:
        """Those of the files that are named after a split, such as `valid.csv` or `train-00000-of-00002.parquet`."""
        tables = {}
        for split, names in SPLIT_NAMES.items():
            pattern = re.compile(rf"(?P<name>{'|'.join(names)})(?P<shard>-\d+-of-\d+(-\w+)?|-\d+)?", re.IGNORECASE)
            shards = []
            series = set()  # the shards of one table differ in nothing but their numbers
            for file in files:
                match = pattern.fullmatch(file.stem)
                if match:
                    shards.append(file)
                    series.add((file.parent, file.suffix, match["name"], bool(match["shard"])))

            if len(series) > 1:
                raise InputError(f"{' and '.join(map(str, shards))} could each be {split}. Keep one.")
            if shards:
                tables[split] = TableSource(str(shards[0]), partial(self._shards, shards), tuple(shards))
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
    one_of_each_header = {tuple(record.row.values): record for record in records}
    unread = []
    for names, record in one_of_each_header.items():
        unread += [name for name in names if name not in record.read_columns]
    if not unread:
        return []
    return [f"These columns are not read: {', '.join(dict.fromkeys(unread))}."]


def file_note(source: Source | None, tables: Mapping[str, TableSource]) -> list[str]:
    """Says which tables of a folder were passed over, so that a misspelt split is seen."""
    read = set(chain.from_iterable(table.files for table in tables.values()))
    if not read:  # the tables were in memory
        return []
    folder = Path(str(source)).expanduser()
    if not folder.is_dir():
        return []
    skipped = [file.name for file in sorted(folder.iterdir()) if file.suffix.lower() in SUFFIXES and file not in read]
    if not skipped:
        return []
    return [f"These files are skipped, as their names are not train, dev or test: {', '.join(skipped)}."]


def _too_large(table: TableSource) -> InputError:
    limits = f"{MOST_ROWS:,} rows or {LARGEST_FILE:,} bytes"
    return InputError(f"{table.name} is past the limit of {limits}. Give a part of it.")


def _least_rows(file: Path) -> int:
    """A quick count that is never too high, so that a file past the limit is refused before its rows are built."""
    suffix = file.suffix.lower()
    with suppress(Exception):  # reading the file in earnest says what is wrong with it
        if suffix == ".parquet":
            import pyarrow.parquet

            return pyarrow.parquet.read_metadata(file).num_rows
        if suffix in (*SEPARATED, *JSON) and file.stat().st_size > MOST_ROWS:
            return _filled_lines(file, has_quoted_cells=suffix in SEPARATED) - HEADER_WITHIN
    return 0


def _filled_lines(file: Path, has_quoted_cells: bool) -> int:
    """How many lines hold more than separators, and do not just continue a quoted cell."""
    count = 0
    is_in_cell = False
    with file.open("rb") as lines:
        for line in lines:
            if not is_in_cell and line.strip(b" \t\r\n,;|\0"):
                count += 1
            if has_quoted_cells and line.count(b'"') % 2 == 1:
                is_in_cell = not is_in_cell
    return count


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
    """The tables of rows, a pandas frame or a `datasets.Dataset`, or of a mapping from splits to those."""
    if isinstance(data, Mapping):
        splits = {}
        for split, names in SPLIT_NAMES.items():
            for key in data:
                if str(key).lower() in names:
                    splits[split] = key
        if len(data) == 1 and not splits:
            splits = {WHOLE: next(iter(data))}
        if len(splits) < max(1, len(data)):
            raise InputError(
                f"{name} has the parts {', '.join(map(str, data))}, but splits must be named train, dev (or "
                "validation) and test. Give a list of rows, or save the parts that you want under these names."
            )
        return {split: _in_memory(f"{name}, {key}", data[key])[WHOLE] for split, key in splits.items()}

    if hasattr(data, "iloc"):  # a pandas frame, which is known without importing pandas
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
    """What reports call the data: the name of its file or folder, or the `default` for rows in memory."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name or str(source)
    return default


def first_fit(readings: Mapping[str, Callable[[], Result]]) -> Result:
    """The first reading that does not refuse its input. If all do, the error gives each one's reason."""
    refusals = {}
    for name, read in readings.items():
        try:
            return read()
        except InputError as error:
            refusals[str(error)] = f"As {name}: {error}"
    raise InputError("\n".join(refusals if len(refusals) == 1 else refusals.values()))
