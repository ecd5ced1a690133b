"""Reading ART (Bhagavatula et al. 2020): the official files or archive, the hub's layout, or the embedded sample."""

import itertools
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.abductive.user_stories import STORIES, divide, stories_from, with_distinct_ids
from imsl.core.downloads import RemoteFile, fetch, local_corpus
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.files import atomic, cache_folder, file_digest
from imsl.core.rows import DEFAULT_ENCODING, read_json_lines
from imsl.core.tabular.sources import SPLIT_NAMES, Reader

ARCHIVE = RemoteFile(
    "anli.zip",
    "https://storage.googleapis.com/ai2-mosaic/public/abductive-commonsense-reasoning-iclr2020/anli.zip",
    "4e00551fd9ee04c92e823a8fe078e017c78b35739b36e8f9f122b4bf8a84b16b",
)
SAMPLE = Path(__file__).parent / "sample"
OFFICIAL_FILES = {f"{split}{ending}" for split in SPLIT_NAMES for ending in (".jsonl", "-labels.lst")}


def read_art(
    path: str | None = None,
    source: str = "real",
    encoding: str = DEFAULT_ENCODING,
    validation_share: float = 0.0,
    split_seed: int = 0,
) -> StoryCorpus:
    """`path` is a folder or a zip archive. Without it: the sample for `source="demo"`, else the official archive.

    `validation_share` of the training stories become the split `validation`, so that dev need not choose a recipe.
    """
    require_number("data.validation_share", validation_share, 0, 0.5)
    require_number("data.split_seed", split_seed, 0, whole=True)
    corpus = _read(path, source, encoding)
    if not validation_share:
        return corpus
    parts = divide(corpus.label, corpus.train, {"validation": validation_share}, split_seed)
    # A row with two equal hypotheses cannot be got right. It stays with training, which drops and counts it.
    equal = [row for row in parts["validation"] if len(set(row.hypotheses)) == 1]
    validation = with_distinct_ids([row for row in parts["validation"] if len(set(row.hypotheses)) > 1])
    return replace(corpus, train=(*parts["train"], *equal), evaluation={"validation": validation, **corpus.evaluation})


def _read(path: str | None, source: str, encoding: str) -> StoryCorpus:
    require_choice("data.source", source, ("real", "demo"))
    reader = Reader(STORIES, encoding)
    if path is None and source == "demo":
        tables = {split: table for split, table in reader.folder(SAMPLE).items() if split != "train"}
        splits, _ = stories_from(reader.load(tables), first_label=1)
        return StoryCorpus("embedded sample", "demo", tuple(_sample_rows()), _evaluation(splits))
    given = local_corpus("art", path) or fetch("art", ARCHIVE)
    tables = reader.folder(given if given.is_dir() else _unpack(given))
    for split, hub_name in (("train", "train"), ("dev", "validation")):
        if split not in tables:
            raise InputError(
                f"{given} has no {split} rows. Expected {split}.jsonl with {split}-labels.lst, "
                f"or the hub's {hub_name}-*.parquet."
            )
    records = reader.load(tables)
    for split in ("train", "dev"):
        if "label" not in records[split][0].columns:
            raise InputError(f"{given} has no labels for {split}: {split}-labels.lst is missing.")
    splits, _ = stories_from(records, first_label=1, training=("train", "dev"))
    return StoryCorpus(given.resolve().name if path else "ART", "real", tuple(splits["train"]), _evaluation(splits))


def _evaluation(splits: Mapping[str, Sequence[Story]]) -> dict[str, tuple[Story, ...]]:
    return {split: with_distinct_ids(splits[split]) for split in ("dev", "test") if split in splits}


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
