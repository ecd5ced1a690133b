"""Reading ART (Bhagavatula et al. 2020): the official files or archive, the hub's layout, or the embedded sample."""

import itertools
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from imsl.abductive.stories import Story, StoryCorpus, one_hot
from imsl.abductive.user_stories import STORIES, stories_from, with_distinct_ids, with_validation
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.cache import cached, entry
from imsl.data.downloads import RemoteFile, fetch, find_corpus
from imsl.data.files import file_digest
from imsl.data.rows import DEFAULT_ENCODING, read_json_lines
from imsl.data.tables.reader import SPLIT_NAMES, Reader
from imsl.errors import InputError

ARCHIVE = RemoteFile(
    "anli.zip",
    "https://storage.googleapis.com/ai2-mosaic/public/abductive-commonsense-reasoning-iclr2020/anli.zip",
    "4e00551fd9ee04c92e823a8fe078e017c78b35739b36e8f9f122b4bf8a84b16b",
)
SAMPLE = Path(__file__).parent / "sample"
OFFICIAL_FILES = {f"{split}{ending}" for split in SPLIT_NAMES for ending in (".jsonl", "-labels.lst")}


@checked("data")
def read_art(
    path: FilePath = None,
    source: DataSource = "real",
    encoding: str = DEFAULT_ENCODING,
    validation_share: HeldOutShare = 0.0,
    split_seed: Whole = 0,
) -> StoryCorpus:
    """The rows of ART, by split.

    Args:
        path: A folder or a zip archive. Without it, the one in `IMSL_DATA`, or the official archive.
        source: `real`, or `demo` for the embedded sample.
        encoding: Of the text files.
        validation_share: The share of the training stories that chooses recipes and checkpoints, so that dev need not.
        split_seed: Decides which stories those are.

    >>> list(read_art(source="demo", validation_share=0.1).evaluation)
    ['validation', 'dev', 'test']
    """
    given, reader = find_corpus("art", path, source, SAMPLE, lambda: fetch("art", ARCHIVE)), Reader(STORIES, encoding)
    corpus = _read_sample(reader) if given is SAMPLE else _read(reader, given, given.resolve().name if path else "ART")
    return with_validation(corpus, validation_share, split_seed)


def _read_sample(reader: Reader) -> StoryCorpus:
    tables = {split: table for split, table in reader.folder(SAMPLE).items() if split != "train"}
    splits, _ = stories_from(reader.load(tables), first_label=1)
    return StoryCorpus("embedded sample", "demo", tuple(_sample_rows()), _evaluation(splits))


def _read(reader: Reader, given: Path, label: str) -> StoryCorpus:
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
    return StoryCorpus(label, "real", tuple(splits["train"]), _evaluation(splits))


def _evaluation(splits: Mapping[str, Sequence[Story]]) -> dict[str, tuple[Story, ...]]:
    return {split: with_distinct_ids(splits[split]) for split in ("dev", "test") if split in splits}


def _sample_rows() -> Iterable[Story]:
    """The sample lists each story's correct and wrong hypotheses; pair them off into rows like ART's."""
    answers = itertools.cycle((0, 1))
    for row in read_json_lines(SAMPLE / "train.jsonl"):
        correct, wrong = row.get("correct"), row.get("wrong")
        for index, answer in zip(range(max(len(correct), len(wrong))), answers, strict=False):
            pair = correct[index % len(correct)], wrong[index % len(wrong)]
            hypotheses = pair[::-1] if answer else pair
            yield Story(row.text("story_id"), row.text("obs1"), row.text("obs2"), hypotheses, one_hot(answer, 2))


def _unpack(archive: Path) -> Path:
    """The official files, found by name at any depth."""
    if not zipfile.is_zipfile(archive):
        raise InputError(f"data.path: {archive} is neither a folder nor a zip archive. Give the folder of train.jsonl.")

    def write(folder: Path) -> None:
        folder.mkdir()
        with zipfile.ZipFile(archive) as members:
            for member in members.namelist():
                if (name := PurePosixPath(member).name) in OFFICIAL_FILES:
                    (folder / name).write_bytes(members.read(member))

    return cached(entry("unpacked", file_digest(archive), [__file__]), write)
