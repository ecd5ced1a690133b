"""Finding a public corpus: the user's folder, `IMSL_DATA`, or a download pinned by checksum."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from imsl.data.files import cache_folder, file_digest
from imsl.errors import InputError, require_choice

CONNECT_SECONDS, READ_SECONDS = 5, 60


@dataclass(frozen=True)
class RemoteFile:
    name: str  # its path inside the corpus's folder
    url: str
    sha256: str


def find_corpus(
    corpus: str, path: str | None, source: str, sample: Path, download: Callable[[], Path], key: str = "data.path"
) -> Path:
    """`path`, else the embedded `sample` if the `source` is `demo`, else `$IMSL_DATA/<corpus>`, else a download."""
    require_choice("data.source", source, ("real", "demo"))
    return sample if path is None and source == "demo" else local_corpus(corpus, path, key) or download()


def beside(path: str | None, name: str) -> str | None:
    """A corpus that lies next to the one at `path`, or next to its parent."""
    parents = Path(str(path)).expanduser().resolve().parents[:2] if path else ()
    return next((str(parent / name) for parent in parents if (parent / name).exists()), None)


def local_corpus(corpus: str, path: str | None, key: str = "data.path") -> Path | None:
    """The copy that the user points to, through `key` or `$IMSL_DATA/<corpus>`, if there is one."""
    if path is not None:
        named = Path(str(path)).expanduser()
        if not named.exists():
            raise InputError(f"{key}: {named} does not exist.")
        return named
    corpora = os.environ.get("IMSL_DATA")
    if corpora and (folder := Path(corpora).expanduser() / corpus).is_dir():
        return folder
    return None


def fetch(corpus: str, remote: RemoteFile) -> Path:
    """The cached copy of a file, downloaded first if need be. Its checksum is checked either way."""
    target = cache_folder("corpora") / corpus / remote.name
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.exists() and file_digest(target) == remote.sha256:
            return target
        state = "has the wrong checksum" if target.exists() else "is missing"
        remedy = f"Fetch {remote.url} on another machine and save it as {target}, or give data.path."
        downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS))
        try:
            pooch.retrieve(remote.url, f"sha256:{remote.sha256}", target.name, target.parent, downloader=downloader)
        except requests.RequestException as error:
            cause = type(error).__name__
            raise InputError(f"{remote.name} {state} and could not be downloaded ({cause}).\n{remedy}") from error
        except ValueError as error:
            raise InputError(
                f"The download of {remote.name} was cut off or changed: its checksum is not {remote.sha256}.\n{remedy}"
            ) from error
    return target
