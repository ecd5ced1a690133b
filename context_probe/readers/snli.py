"""Revised SNLI (Kaushik et al. 2020): pairs of SNLI, each with two premises that people edited to change the label."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from context_probe.readers.copies import SAMPLE, SAMPLE_NOTE, PublicCorpus
from imsl.config.types import DataSource, FilePath, checked
from imsl.data.cases import Cases, raw_rows_of
from imsl.data.corpus import Corpus
from imsl.data.downloads import fetch, find_corpus
from imsl.data.examples import with_unique_ids
from imsl.errors import InputError
from imsl.readers.texts import read_texts

CORPUS = PublicCorpus.named("snli-revised")
CLASSES = ["contradiction", "entailment", "neutral"]
PARTS = ("original", "revised_premise")


@checked("data")
def read_revised_snli(path: FilePath = None, source: DataSource = "real") -> Corpus:
    """Trains on the originals alone. The contrast sets are those of dev and test, each with its two revisions.

    Args:
        path: Your own copy: the folder that holds `original` and `revised_premise`. Without it, the one in
            `IMSL_DATA`, or a download.
        source: `real`, or `demo` for the embedded sample.

    >>> counts = read_revised_snli(source="demo").counts
    >>> counts["contrast"] // counts["test"]
    3
    """
    root = find_corpus(CORPUS.name, path, source, sample := SAMPLE / CORPUS.name, _download)
    folder = next((own for own in (root, root / CORPUS.inner) if all((own / part).is_dir() for part in PARTS)), None)
    if folder is None:
        raise InputError(f"data.path: {root} does not hold the folders {' and '.join(PARTS)}.")
    original, revised = (read_texts(folder / part, label_names=CLASSES, split=False).splits for part in PARTS)
    if not {"train", "dev", "test"} <= original.keys() or not {"dev", "test"} <= revised.keys():
        raise InputError(f"data.path: {' and '.join(PARTS)} each need their files train.tsv, dev.tsv and test.tsv.")
    contrast = {
        name: tuple(with_unique_ids([*original[split], *revised[split]]))
        for name, split in {"contrast_dev": "dev", "contrast": "test"}.items()
    }
    return Corpus(
        name="snli_revised",
        source="demo" if root is sample else "real",
        label_names=tuple(CLASSES),
        splits={**original, "validation": original["dev"], **contrast},
        notes=(SAMPLE_NOTE,) if root is sample else (),
    )


@raw_rows_of(read_revised_snli)
def _raw_rows(data: Mapping[str, Any]) -> Cases:
    """The other splits repeat these by design."""
    corpus = read_revised_snli(data["path"], data["source"])
    splits = {name: corpus.splits[name] for name in ("train", "dev", "test")}
    return replace(corpus, name="revised SNLI", splits=splits).cases()


def _download() -> Path:
    return {fetch(CORPUS.name, file).parents[1] for file in CORPUS.files}.pop()
