"""The parts of a folder: its files, the shards of the hub one folder down, or its folders of files."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from imsl.data.rows import Row
from imsl.data.tables.parts import Part, split_named
from imsl.data.tables.sources import TableSource, joined

SEPARATED = (".csv", ".tsv", ".tab", ".txt")
JSON = (".jsonl", ".ndjson", ".json")
EXCEL = (".xlsx", ".xlsm")
# Of one table in several formats, the first is read. Those that keep lists as lists come first.
SUFFIXES = (*JSON, ".parquet", *SEPARATED, *EXCEL)

_SHARDED = re.compile(r"(?P<name>.+?)(?P<shard>-\d+-of-\d+(-\w+)?|-\d+)?", re.DOTALL)

ReadFile = Callable[[Path], Iterator[Row]]


def parts_of_folder(folder: Path, read: ReadFile) -> list[Part]:
    """The folder's own files. Only if none is named after a split do those one folder down count too."""
    own = _file_parts(folder, _tables_in(folder), read)
    if _names_a_split(own):
        return own
    shards = _file_parts(folder, folder.glob("*/*.parquet"), read)
    subfolders = [] if _names_a_split(shards) else _folder_parts(folder, read)
    return own + (subfolders if _names_a_split(subfolders) else shards)


def _names_a_split(parts: Iterable[Part]) -> bool:
    return any(split_named(part.name) for part in parts)


def _tables_in(folder: Path) -> list[Path]:
    files = [file for file in folder.glob("*") if file.suffix.lower() in SUFFIXES]
    # A Mac leaves ._train.csv beside train.csv, and Excel leaves ~$train.xlsx.
    return [file for file in files if not file.name.startswith((".", "~$"))]


def _file_parts(folder: Path, files: Iterable[Path], read: ReadFile) -> list[Part]:
    """A part for each file, or for each series of shards such as `train-00000-of-00002.parquet`."""
    series = defaultdict(list)
    for file in _by_format(files):
        match = _SHARDED.fullmatch(file.stem)
        name = match["name"] if match else file.stem
        stem = name if name == file.stem else f"{name}-*"
        label = file.with_stem(stem).relative_to(folder).as_posix()
        series[name, label].append(file)

    parts = []
    for (name, label), shards in series.items():
        own_label = shards[0].relative_to(folder).as_posix() if len(shards) == 1 else label
        parts.append(Part(name, own_label, _table_of(shards, read), is_file=True))
    return parts


def _folder_parts(folder: Path, read: ReadFile) -> list[Part]:
    """A part for each folder inside it, as MMLU has `test` with a file for each subject. Formats are kept apart."""
    parts = []
    for inner in sorted(folder.glob("[!.]*/")):
        by_suffix = defaultdict(list)
        for file in _by_format(_tables_in(inner)):
            by_suffix[file.suffix].append(file)
        for suffix, files in by_suffix.items():
            label = inner.name if len(by_suffix) == 1 else f"{inner.name}/*{suffix}"
            parts.append(Part(inner.name, label, _table_of(files, read)))
    return parts


def _by_format(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda file: (SUFFIXES.index(file.suffix.lower()), file))


def _table_of(files: Iterable[Path], read: ReadFile) -> TableSource:
    return joined([TableSource(str(file), partial(read, file), (file,)) for file in files])
