"""Where a corpus's files are: the user's folder, the embedded sample, `IMSL_DATA` or a pinned download."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

from context_probe.corpora import TRAINING_SPLITS, idiom_corpus
from context_probe.readers.splitting import span_notes
from imsl.data.corpus import Corpus, TrainingNote
from imsl.data.downloads import RemoteFile, fetch, find_corpus
from imsl.data.examples import Example
from imsl.data.files import file_digest
from imsl.errors import InputError

SAMPLE = Path(__file__).parents[1] / "sample"
SAMPLE_NOTE = "This is the embedded, model-labelled sample. Results on it say nothing about the real corpus."
Splits = Mapping[str, tuple[Example, ...]]


@dataclass(frozen=True)
class Copy:
    folder: Path  # the folder that holds the data files themselves
    source: str
    name: str
    pinned: bool  # the files are, byte for byte, the published ones

    @property
    def notes(self) -> list[str]:
        if self.source == "demo":
            return [SAMPLE_NOTE]
        return [] if self.pinned else ["These files differ from the published ones, so the counts are not checked."]

    def corpus(self, protocol: str, labels: tuple[str, str], splits: Splits, notes: list[str]) -> Corpus:
        """With notes on the spans of its training and its evaluation examples."""
        notes += map(TrainingNote, span_notes("training", [*splits["train"], *splits["validation"]]))
        for name, examples in splits.items():
            if name not in TRAINING_SPLITS:
                notes += span_notes(name, examples)
        return idiom_corpus(
            splits, name=self.name, protocol=protocol, source=self.source, label_names=labels, notes=notes
        )

    def check_count(self, what: str, found: object, published: object) -> None:
        if self.pinned and found != published:
            raise AssertionError(f"{what}: the published files gave {found}, but the paper has {published}.")


@dataclass(frozen=True)
class PublicCorpus:
    name: str
    files: Sequence[RemoteFile]
    pattern: str  # of its data files
    inner: str  # the folder of its repository that holds them

    @classmethod
    def named(cls, name: str) -> "PublicCorpus":
        source = yaml.safe_load((Path(__file__).parent / "sources.yaml").read_text(encoding="utf-8"))[name]
        address, checksums = source["address"], source["checksums"]
        files = [RemoteFile(file, f"{address}/{file}", sha256) for file, sha256 in checksums.items()]
        return cls(name, files, source["pattern"], source["inner"])

    def find(self, path: str | None, source: str) -> Copy:
        """`path` may name the folder with the data files, or one around it."""
        name, inner, pattern, sample = self.name, self.inner, self.pattern, SAMPLE / self.name
        root = find_corpus(name, path, source, sample, lambda: {fetch(name, file).parent for file in self.files}.pop())
        if root is sample:
            return Copy(sample, "demo", name, pinned=False)
        if not root.is_dir():
            raise InputError(f"data.path: {root} is a file. Give the folder that holds the corpus's {pattern}.")
        folders = (root / inner, root / "data" / inner, root / name / inner, root / name, root)
        folder = next((folder for folder in folders if any(folder.glob(pattern))), None)
        if folder is None:
            raise InputError(f"data.path: {root} holds no {pattern}. Give the folder of the {name} corpus.")
        copies = {folder / remote.name: remote.sha256 for remote in self.files}
        unchanged = all(file.is_file() and file_digest(file) == sha256 for file, sha256 in copies.items())
        return Copy(folder, "real", name, pinned=unchanged and set(folder.glob(pattern)) <= set(copies))
