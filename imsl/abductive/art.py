"""Reading ART (Bhagavatula et al. 2020): the official files or archive, the hub's layout, or the embedded sample."""

import itertools
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from imsl.abductive.stories import StoryDealer, ready_to_score, story
from imsl.abductive.user_stories import STORY_COLUMNS, stories_from
from imsl.config.types import DataSource, FilePath, HeldOutShare, Whole, checked
from imsl.data.corpus import Corpus
from imsl.data.downloads import DownloadError, RemoteFile, fetch, find_corpus
from imsl.data.examples import Example
from imsl.data.files import atomic
from imsl.data.rows import DEFAULT_ENCODING, read_json_lines
from imsl.data.splitter import labelled
from imsl.data.tables.labels import UNLABELLED, unlabelled_note
from imsl.data.tables.parts import SPLIT_NAMES
from imsl.data.tables.reader import Reader
from imsl.data.tables.sources import from_the_hub
from imsl.errors import InputError

__all__ = ["read_art"]

ARCHIVE = RemoteFile(
    "anli.zip",
    "https://storage.googleapis.com/ai2-mosaic/public/abductive-commonsense-reasoning-iclr2020/anli.zip",
    "4e00551fd9ee04c92e823a8fe078e017c78b35739b36e8f9f122b4bf8a84b16b",
)
TRAIN_DEV_ARCHIVE = RemoteFile(
    "alphanli-train-dev.zip",
    "https://storage.googleapis.com/ai2-mosaic/public/alphanli/alphanli-train-dev.zip",
    "24840b27553e93ec625ae020dbf78d92daeae4be31ebbd469a0c9f6f99ed1c8d",
)
TRAINING_ROWS = 169_654
HUB_ID = "allenai/art"
# Of the sources that stand in when `ARCHIVE` cannot be had: the name of each one's copy, and what it lacks.
LACKS = {TRAIN_DEV_ARCHIVE.name: "the test split", "hub": "the test split and the stories' ids"}
SAMPLE = Path(__file__).parent / "sample"
OFFICIAL_FILES = {f"{split}{ending}" for split in SPLIT_NAMES for ending in (".jsonl", "-labels.lst")}


@checked("data")
def read_art(
    path: FilePath = None,
    source: DataSource = "real",
    encoding: str = DEFAULT_ENCODING,
    validation_share: HeldOutShare = 0.0,
    split_seed: Whole = 0,
) -> Corpus:
    """The rows of ART, by split.

    Args:
        path: A folder or a zip archive. Without it, the one in `IMSL_DATA`, or a download.
        source: `real`, or `demo` for the embedded sample.
        encoding: Of the text files.
        validation_share: The share of the training stories that chooses recipes and checkpoints, so that dev need not.
        split_seed: Decides which stories those are.

    >>> from imsl.abductive.art import read_art
    >>> list(read_art(source="demo", validation_share=0.1).evaluation)
    ['validation', 'dev', 'test']
    """
    given = find_corpus("art", path, source, SAMPLE, _download)
    reader = Reader(STORY_COLUMNS, encoding)
    if given is SAMPLE:
        corpus = _read_sample(reader)
    else:
        corpus = _read(reader, given, given.resolve().name if path else "ART")

    is_lesser_download = not path and given.parent == ARCHIVE.place("art").parent and given.name in LACKS
    if is_lesser_download:
        note = (
            f"{ARCHIVE.name} could not be downloaded. This copy of ART, {given}, lacks {LACKS[given.name]}. "
            "Delete it to try the whole archive again."
        )
        corpus = replace(corpus, name=f"ART ({given.stem})", notes=[note, *corpus.notes])
    if corpus.source == "real" and len(corpus.train) < TRAINING_ROWS:
        shortfall = f"{corpus.name} has {len(corpus.train):,} of ART's {TRAINING_ROWS:,} training rows."
        corpus = replace(corpus, stand_ins=[shortfall])

    splits = dict(corpus.splits)
    if validation_share:
        dealer = StoryDealer("by_size", split_seed)  # exact sizes do no harm, since a public corpus is never edited
        dealt = dealer.hold_out(corpus.name, corpus.train, validation_share, "validation", corpus.train)
        splits["train"], splits["validation"] = dealt
    return replace(corpus, splits=ready_to_score(splits))


def _download() -> Path:
    """A copy that is here already comes first, so that the data of a sweep does not depend on the network."""
    archives, from_hub = (ARCHIVE, TRAIN_DEV_ARCHIVE), ARCHIVE.place("art").with_name("hub")
    kept = [remote.place("art") for remote in archives if remote.is_content_of(remote.place("art"))]
    if kept or from_hub.is_dir():
        return (kept or [from_hub])[0]
    failures = []
    for remote in archives:
        try:
            return fetch("art", remote)
        except DownloadError as error:
            failures.append(error)
    try:
        with atomic(from_hub) as draft:
            from_the_hub(HUB_ID).save_to_disk(str(draft))
    except (InputError, OSError) as error:
        others = f"Nor could {TRAIN_DEV_ARCHIVE.name} or the hub's {HUB_ID} be downloaded."
        raise DownloadError(f"{failures[0]}\n{others}") from error
    return from_hub


def _read_sample(reader: Reader) -> Corpus:
    tables = {split: table for split, table in reader.folder(SAMPLE).items() if split != "train"}
    splits, _ = stories_from(reader.load(tables), first_label=1)
    return Corpus(name="embedded sample", source="demo", splits={"train": list(_sample_rows()), **splits})


def _read(reader: Reader, given: Path, label: str) -> Corpus:
    if not given.is_dir():
        with TemporaryDirectory() as folder:
            return _read_folder(reader, _unpack(given, Path(folder)), given, label)
    # An archive that was unzipped keeps its files one folder down.
    inner = [file.parent for file in given.glob("*/train.jsonl")] if not reader.folder(given) else []
    if len(inner) > 1:
        raise InputError(f"data.path: {' and '.join(map(str, sorted(inner)))} could each be ART. Name one.")
    return _read_folder(reader, inner[0] if inner else given, given, label)


def _read_folder(reader: Reader, folder: Path, given: Path, label: str) -> Corpus:
    tables = reader.folder(folder)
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
    unlabelled = [row for row in splits["train"] if row.label is None]
    if not unlabelled:
        return Corpus(name=label, splits=splits)
    splits["train"] = labelled(splits["train"])
    splits[UNLABELLED] = unlabelled
    return Corpus(name=label, splits=splits, notes=[unlabelled_note(len(unlabelled))])


def _sample_rows() -> Iterable[Example]:
    """The sample lists each story's correct and wrong hypotheses; pair them off into rows like ART's."""
    answers = itertools.cycle((0, 1))
    for row in read_json_lines(SAMPLE / "train.jsonl"):
        correct, wrong = row.get("correct"), row.get("wrong")
        for index, answer in zip(range(max(len(correct), len(wrong))), answers, strict=False):
            pair = correct[index % len(correct)], wrong[index % len(wrong)]
            hypotheses = pair[::-1] if answer else pair
            yield story(row.text("story_id"), row.text("obs1"), row.text("obs2"), hypotheses, answer)


def _unpack(archive: Path, folder: Path) -> Path:
    """The official files, found by name at any depth."""
    try:
        with zipfile.ZipFile(archive) as members:
            for member in members.namelist():
                if (name := PurePosixPath(member).name) in OFFICIAL_FILES:
                    (folder / name).write_bytes(members.read(member))
    except (zipfile.BadZipFile, zlib.error) as error:
        remedy = "Give the folder of train.jsonl."
        raise InputError(
            f"data.path: {archive} is neither a folder nor a zip archive that is whole. {remedy}"
        ) from error
    return folder
