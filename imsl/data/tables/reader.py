"""One way to read a table, whether it is a file, a folder of splits, a hub data set or in memory."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from imsl.data.rows import DEFAULT_ENCODING, Row, is_blank, read_json_lines, read_lines
from imsl.data.tables.cells import dotted_names
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.folders import EXCEL, JSON, SEPARATED, SUFFIXES, parts_of_folder
from imsl.data.tables.grids import HEADER_WITHIN
from imsl.data.tables.headerless import settle_roles
from imsl.data.tables.parts import SPLIT_NAMES, WHOLE, Part, PartChooser, SplitMap, split_named
from imsl.data.tables.separated import read_separated, read_separated_without_header
from imsl.data.tables.sources import TableSource, from_the_hub, has_parts, in_memory, joined, read_parquet
from imsl.data.tables.twins import checked_against
from imsl.data.tables.workbooks import read_workbook, read_workbook_without_header
from imsl.errors import InputError

# For what is held in memory at once. `imsl predict` streams, and has neither limit.
MOST_ROWS = 2_000_000
LARGEST_FILE = 1_000_000_000

# A path or hub id, a `datasets.Dataset` or `DatasetDict`, a pandas frame, mappings, or such tables by split.
Source = str | os.PathLike[str] | Iterable[Any]

_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?", re.ASCII)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reader:
    """Finds the tables of a source, and reads their rows into the roles of a `layout`.

    Args:
        layout: The roles, and the columns that the user has named for them.
        encoding: Of a text file.
        sheet: Of a workbook that has several.
        key: What the user typed the source under.
        header: Whether separated text and workbooks have column names. If not, their columns are named by number.
        splits: Which parts of a folder or a hub data set are `train`, `dev` and `test`, if not those of these names.
        revision: The branch, tag or commit of a hub data set.
        split_key: What the user types to choose a part, with `{split}` for the split's name.
    """

    layout: Layout
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    key: str = "data.path"
    header: bool = True
    splits: SplitMap | None = None
    revision: str | None = None
    split_key: str = "data.splits.{split}"
    _notes: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def of(cls, layout: Layout, data: Mapping[str, Any]) -> "Reader":
        """The reader that the keys of a config's section `data` describe."""
        names = ("encoding", "sheet", "header", "splits", "revision")
        return cls(layout.mapped(data.get("columns")), **{name: data[name] for name in names if name in data})

    @property
    def notes(self) -> list[str]:
        """What a user should know about how the tables have been read so far, such as which were passed over."""
        return list(dict.fromkeys(self._notes))

    def tables(self, source: Source | None) -> dict[str, TableSource]:
        """The source's tables by split: some of `train`, `dev` and `test`, or else `all`."""
        if source is None:
            raise InputError(f"{self.key}=… is required: a file, a folder, or the id of a data set on the hub.")
        if not isinstance(source, str | int | os.PathLike):
            self._refuse_revision("the data")
            return self._in_memory("the data", source)

        path = Path(str(source)).expanduser()
        if not path.exists():
            hub_id = _HUB_ID.fullmatch(str(source))
            if not hub_id or path.suffix.lower() in SUFFIXES or path.parent.exists():
                raise InputError(f"{self.key}: {path} does not exist.")
            return self._in_memory(str(source), from_the_hub(hub_id[1], hub_id[2], self.key, self.revision))

        self._refuse_revision(str(path))
        if not path.is_dir():
            return self._undivided(TableSource(str(path), partial(self.file, path), (path,)))
        tables = self.folder(path)
        if not tables:
            wanted = [split for split in SPLIT_NAMES if (self.splits or {}).get(split) != []]
            raise InputError(
                f"{self.key}: {path} holds no {' or '.join(wanted)} file, such as {next(iter(wanted), 'train')}.csv. "
                f"Give one file, or choose among the folder's, such as {self.split_key.format(split='test')}=NAME."
            )
        return tables

    def folder(self, folder: Path) -> dict[str, TableSource]:
        """A folder's tables by split. It is empty if the folder has none."""
        if any((folder / name).is_file() for name in ("dataset_dict.json", "state.json")):
            import datasets

            return self._in_memory(str(folder), datasets.load_from_disk(str(folder)))
        return self._by_split(folder.name, parts_of_folder(folder, self.file))

    def file(self, path: Path) -> Iterator[Row]:
        suffix = path.suffix.lower()
        if suffix in SEPARATED and self.header:
            return read_separated(path, self.layout, self.encoding, self._notes)
        if suffix in SEPARATED:
            return read_separated_without_header(path, self.layout, self.encoding)
        if suffix in EXCEL and self.header:
            return read_workbook(path, self.layout, self.sheet, self._notes)
        if suffix in EXCEL:
            return read_workbook_without_header(path, self.layout, self.sheet)
        if suffix not in SUFFIXES:
            endings = ", ".join(SUFFIXES)
            raise InputError(f"{path}: its ending is not one of {endings}. Save it in one of these formats.")
        self._require_header(str(path))
        return read_json_lines(path, self.encoding) if suffix in JSON else read_parquet(path)

    def fitted_to(self, tables: Iterable[TableSource]) -> "Reader":
        """The reader for these tables. Where they have no header, their shape may say which column is which."""
        if self.header:
            return self
        settled = settle_roles(self.layout, joined(list(tables)).rows)
        self._notes.extend(settled.notes)
        return replace(self, layout=settled.layout)

    def records(self, table: TableSource) -> Iterator[Record]:
        """Stream a table's rows, without the empty ones."""
        records = self._own_records(table)
        for twin in table.twins:
            records = checked_against(records, self._own_records(twin), table, twin)
            self._notes.append(f"{Path(table.name).name} is read. {Path(twin.name).name} holds the same rows.")
        return records

    def load(self, tables: Mapping[str, TableSource]) -> dict[str, list[Record]]:
        """Every row, with the labels of `dev-labels.lst` put into those of `dev.jsonl`."""
        for table in tables.values():
            size = sum(file.stat().st_size for file in table.files)
            if size > LARGEST_FILE or sum(map(_least_rows, table.files)) > MOST_ROWS:
                raise _too_large(table)
        reader = self.fitted_to(tables.values())
        loaded = {split: reader._load_one(table) for split, table in tables.items()}

        first = next(chain(*loaded.values()), None)
        column_names = dict.fromkeys(dotted_names(first.row.values) if first else ())
        for record in chain(*loaded.values()):
            column_names |= dict.fromkeys(record.row.values)
        table_names = " and ".join(table.name for table in tables.values())
        self.layout.check_chosen(table_names, list(column_names))
        return loaded

    def _own_records(self, table: TableSource) -> Iterator[Record]:
        empty = True
        for row in table.rows():
            if not all(map(is_blank, row.values.values())):
                empty = False
                yield self.layout.record(row)
        if empty:
            raise InputError(f"{table.name} has no rows.")

    def _load_one(self, table: TableSource) -> list[Record]:
        records = list(islice(self.records(table), MOST_ROWS + 1))
        if len(records) > MOST_ROWS:
            raise _too_large(table)

        if "label" in self.layout.usual and not records[0].has_distractors:
            label_files = list(filter(None, map(_label_list, table.files)))
            if label_files:
                return self._with_labels(records, label_files)
        return records

    def _with_labels(self, records: Sequence[Record], files: Sequence[Path]) -> list[Record]:
        """The records with a further column, named after the first of the `files`, whose lines are their labels."""
        labels = []
        for file in files:
            labels += [line for _, line in read_lines(file, self.encoding)]
        if len(labels) != len(records):
            raise InputError(
                f"{' with '.join(map(str, files))} has {len(labels):,} labels for {len(records):,} rows. "
                "It needs one label for each row, in the same order."
            )
        column = files[0].name
        labelled = []
        for record, label in zip(records, labels, strict=True):
            row = Row(record.where, {**record.row.values, column: label})
            labelled.append(Record(row, {**record.columns, "label": column}, record.layout, record.inner_columns))
        return labelled

    def _in_memory(self, name: str, data: Any) -> dict[str, TableSource]:
        """The tables of one table in memory, or of a mapping from names to such tables."""
        self._require_header(name)
        if not has_parts(data):
            return self._undivided(in_memory(name, data))

        parts = [Part(str(key), str(key), in_memory(f"{name}, {key}", table)) for key, table in data.items()]
        if len(parts) == 1 and not split_named(parts[0].name) and not self._chosen_splits():
            return {WHOLE: parts[0].table}
        tables = self._by_split(name, parts)
        if not tables:
            raise InputError(
                f"{name} has the parts {', '.join(map(str, data)) or 'none'}, and none is named train, dev or test. "
                f"Choose among them, such as {self.split_key.format(split='test')}=NAME."
            )
        return tables

    def _by_split(self, source: str, parts: Sequence[Part]) -> dict[str, TableSource]:
        return PartChooser(source, parts, self.splits or {}, self.split_key).tables(self._notes)

    def _chosen_splits(self) -> list[str]:
        return [split for split, names in (self.splits or {}).items() if names]

    def _undivided(self, table: TableSource) -> dict[str, TableSource]:
        chosen = self._chosen_splits()
        if chosen:
            key = self.split_key.format(split=chosen[0])
            raise InputError(f"{key} has no effect: {table.name} is one table. Give a folder, or leave it out.")
        return {WHOLE: table}

    def _refuse_revision(self, source: str) -> None:
        if self.revision is not None:
            raise InputError(f"data.revision has no effect: {source} is not on the hub. Leave it out.")

    def _require_header(self, source: str) -> None:
        if not self.header:
            raise InputError(f"data.header=false is for CSV and Excel files, and {source} names its columns itself.")


def column_note(records: Iterable[Record]) -> list[str]:
    """Says which columns were passed over, so that a misspelt one is seen."""
    one_of_each_header = {tuple(record.row.values): record for record in records}
    unread = []
    for names, record in one_of_each_header.items():
        unread += [name for name in names if name not in record.read_columns]
    if not unread:
        return []
    return [f"These columns are not read: {', '.join(dict.fromkeys(unread))}."]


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


def read_records(layout: Layout, data: Mapping[str, Any], source: Source | None) -> dict[str, list[Record]]:
    """Each split of `source`, read as the keys of `data` say."""
    reader = Reader.of(layout, data)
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
