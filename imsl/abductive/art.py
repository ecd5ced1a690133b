"""Reading ART (Bhagavatula et al. 2020): the official files or archive, the hub's layout, or the embedded sample."""

import itertools
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import datasets
import pyarrow
import pyarrow.parquet

from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.core.downloads import RemoteFile, fetch, local_corpus
from imsl.core.errors import InputError, require_choice
from imsl.core.files import atomic, cache_folder, file_digest
from imsl.core.rows import DEFAULT_ENCODING, Row, read_json_lines, read_lines, rows_of

ARCHIVE = RemoteFile(
    "anli.zip",
    "https://storage.googleapis.com/ai2-mosaic/public/abductive-commonsense-reasoning-iclr2020/anli.zip",
    "4e00551fd9ee04c92e823a8fe078e017c78b35739b36e8f9f122b4bf8a84b16b",
)
SAMPLE = Path(__file__).parent / "sample"
SPLIT_NAMES = {"train": ("train",), "dev": ("dev", "validation"), "test": ("test",)}
OFFICIAL_FILES = {f"{split}{ending}" for split in SPLIT_NAMES for ending in (".jsonl", "-labels.lst")}


def read_art(path: str | None = None, source: str = "real", encoding: str = DEFAULT_ENCODING) -> StoryCorpus:
    """`path` is a folder or a zip archive. Without it: the sample for `source="demo"`, else the official archive."""
    require_choice("data.source", source, ("real", "demo"))
    if path is None and source == "demo":
        evaluation = {split: _evaluation_rows(_read_split(SAMPLE, split, encoding)) for split in ("dev", "test")}
        return StoryCorpus("embedded sample", "demo", tuple(_sample_rows()), evaluation)
    given = local_corpus("art", path) or fetch("art", ARCHIVE)
    folder = given if given.is_dir() else _unpack(given)
    splits = {split: _read_split(folder, split, encoding) for split in SPLIT_NAMES}
    for split in ("train", "dev"):
        if not splits[split]:
            raise InputError(
                f"{given} has no {split} rows. Expected {split}.jsonl with {split}-labels.lst, "
                f"or the hub's {SPLIT_NAMES[split][-1]}-*.parquet."
            )
        if splits[split][0].grades is None:
            raise InputError(f"{given} has no labels for {split}: {split}-labels.lst is missing.")
    evaluation = {split: _evaluation_rows(splits[split]) for split in ("dev", "test") if splits[split]}
    return StoryCorpus(given.resolve().name if path else "ART", "real", tuple(splits["train"]), evaluation)


def _read_split(folder: Path, split: str, encoding: str) -> list[Story]:
    files = {file.name.casefold(): file for file in folder.iterdir()}
    rows = next(filter(None, (list(_rows(folder, files, name, encoding)) for name in SPLIT_NAMES[split])), [])
    labels: list[tuple[str, Any]] = [(row.where, row.get("label")) for row in rows]
    if label_file := files.get(f"{split}-labels.lst"):
        labels = list(read_lines(label_file, encoding))
        if rows and len(labels) != len(rows):
            raise InputError(
                f"{label_file} has {len(labels):,} labels, but {split} has {len(rows):,} rows. "
                "It needs one label for each row, in the same order."
            )
    if not rows or all(label is None for _, label in labels):
        return [_story(row, None) for row in rows]
    return [_story(row, _grades(*label)) for row, label in zip(rows, labels, strict=True)]


def _rows(folder: Path, files: dict[str, Path], name: str, encoding: str) -> Iterator[Row]:
    if lines := files.get(f"{name}.jsonl"):
        yield from read_json_lines(lines, encoding)
    elif (folder / name / "state.json").is_file():
        yield from rows_of(str(folder / name), datasets.load_from_disk(str(folder / name)))
    else:
        for shard in sorted([*folder.glob(f"{name}*.parquet"), *folder.glob(f"*/{name}*.parquet")]):
            try:
                yield from rows_of(str(shard), pyarrow.parquet.read_table(shard).to_pylist())
            except pyarrow.ArrowInvalid as error:
                raise InputError(f"{shard} is not a whole Parquet file. Download it again.") from error


def _story(row: Row, grades: tuple[float, ...] | None) -> Story:
    hypotheses = row.text("hyp1", "hypothesis_1"), row.text("hyp2", "hypothesis_2")
    story_id = row.get("story_id")
    obs1, obs2 = row.text("obs1", "observation_1"), row.text("obs2", "observation_2")
    return Story("" if story_id is None else str(story_id), obs1, obs2, hypotheses, grades)


def _grades(where: str, label: Any) -> tuple[float, ...]:
    text = str(label).strip().removesuffix(".0")
    if text not in {"1", "2"}:
        raise InputError(f"{where}: the label is {label!r}, but ART's labels are 1 (hyp1) or 2 (hyp2).")
    return one_hot(int(text) - 1, 2)


def _evaluation_rows(rows: list[Story]) -> tuple[Story, ...]:
    """A prediction is named by its `story_id` if those tell the rows apart, else by its row number."""
    if len({row.id for row in rows} - {""}) == len(rows):
        return tuple(rows)
    return tuple(replace(row, id=str(number)) for number, row in enumerate(rows, 1))


def _sample_rows() -> Iterable[Story]:
    """The sample lists each story's correct and wrong hypotheses; pair them off into rows like ART's."""
    places = itertools.cycle((0, 1))
    for row in read_json_lines(SAMPLE / "train.jsonl"):
        correct, wrong = row.get("correct"), row.get("wrong")
        for index, place in zip(range(max(len(correct), len(wrong))), places, strict=False):
            pair = correct[index % len(correct)], wrong[index % len(wrong)]
            hypotheses = pair[::-1] if place else pair
            yield Story(row.text("story_id"), row.text("obs1"), row.text("obs2"), hypotheses, one_hot(place, 2))


def _unpack(archive: Path) -> Path:
    """The official files, found by name at any depth."""
    if not zipfile.is_zipfile(archive):
        raise InputError(
            f"data.path: {archive} is neither a folder nor a zip archive. Give the folder that holds train.jsonl."
        )
    folder = cache_folder("unpacked") / file_digest(archive)[:16]
    if not folder.exists():
        with zipfile.ZipFile(archive) as members, atomic(folder) as draft:
            draft.mkdir()
            for member in members.namelist():
                if (name := PurePosixPath(member).name) in OFFICIAL_FILES:
                    (draft / name).write_bytes(members.read(member))
    return folder
