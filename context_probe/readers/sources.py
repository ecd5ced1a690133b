"""Where a corpus's files are: the user's folder, the embedded sample, `IMSL_DATA` or a pinned download."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from imsl.core.downloads import RemoteFile, fetch, local_corpus
from imsl.core.errors import InputError, require_choice
from imsl.core.files import file_digest

SAMPLE = Path(__file__).parents[1] / "sample"
SOURCES = ("demo", "real")


def github_files(repository: str, commit: str, folder: str, checksums: Mapping[str, str]) -> tuple[RemoteFile, ...]:
    address = f"https://raw.githubusercontent.com/{repository}/{commit}/{folder}"
    return tuple(RemoteFile(name, f"{address}/{name}", sha256) for name, sha256 in checksums.items())


@dataclass(frozen=True)
class Copy:
    folder: Path  # the folder that holds the data files themselves
    source: str
    pinned: bool  # the files are, byte for byte, the published ones

    @property
    def notes(self) -> list[str]:
        if self.source == "demo":
            return ["This is the embedded, model-labelled sample. Results on it say nothing about the real corpus."]
        return [] if self.pinned else ["These files differ from the published ones, so the counts are not checked."]

    def check_count(self, what: str, found: object, published: object) -> None:
        if self.pinned and found != published:
            raise AssertionError(f"{what}: the published files gave {found}, but the paper has {published}.")


def find_copy(
    corpus: str, files: Sequence[RemoteFile], path: str | None, source: str, pattern: str, inner: str
) -> Copy:
    """Find the folder with the files that match `pattern`. `path` may name it or the folder around `inner`."""
    require_choice("data.source", source, SOURCES)
    if path is None and source == "demo":
        return Copy(SAMPLE / corpus, "demo", pinned=False)
    root = local_corpus(corpus, path)
    if root is None:
        folders = {fetch(corpus, remote).parent for remote in files}
        return Copy(folders.pop(), "real", pinned=True)
    if not root.is_dir():
        raise InputError(f"data.path: {root} is a file. Give the folder that holds the corpus's {pattern}.")
    places = (root / inner, root / "data" / inner, root / corpus / inner, root / corpus, root)
    folder = next((place for place in places if any(place.glob(pattern))), None)
    if folder is None:
        raise InputError(f"data.path: {root} holds no {pattern}. Give the folder of the {corpus} corpus.")
    copies = {folder / remote.name: remote.sha256 for remote in files}
    unchanged = all(file.is_file() and file_digest(file) == sha256 for file, sha256 in copies.items())
    return Copy(folder, "real", pinned=unchanged and set(folder.glob(pattern)) <= set(copies))
