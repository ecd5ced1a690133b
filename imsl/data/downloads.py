"""Finding a public corpus: the user's folder, `IMSL_DATA`, or a download pinned by checksum."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter, Retry

from imsl.data.files import cache_folder, file_digest
from imsl.errors import InputError, require_choice

CONNECT_SECONDS, READ_SECONDS = 5, 60
RETRIES, BACKOFF_SECONDS = 4, 1.0
BUSY = (429, 500, 502, 503, 504)


class DownloadError(InputError):
    """A file could not be fetched whole."""


@dataclass(frozen=True)
class RemoteFile:
    name: str  # its path inside the corpus's folder
    url: str
    sha256: str = ""
    git_blob: str = ""  # where only the id that git gives the content is known

    def is_content_of(self, file: Path) -> bool:
        if not file.is_file():
            return False
        if self.git_blob:
            return hashlib.sha1(b"blob %d\0" % file.stat().st_size + file.read_bytes()).hexdigest() == self.git_blob
        return file_digest(file) == self.sha256

    def place(self, corpus: str) -> Path:
        return cache_folder("corpora") / corpus / self.name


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


def fetch(corpus: str, remote: RemoteFile, key: str = "data.path") -> Path:
    """The cached copy of a file, downloaded first if need be. Its checksum is checked either way."""
    if remote.is_content_of(target := remote.place(corpus)):
        return target
    state = "has the wrong checksum" if target.exists() else "is missing"
    remedy = f"Fetch {remote.url} on another machine and save it as {target}, or give {key}."
    try:
        download(remote.url, target, remote.is_content_of)
    except DownloadError as error:
        raise DownloadError(f"{remote.name} {state}, and {error}\n{remedy}") from error
    return target


def download(url: str, target: Path, is_right: Callable[[Path], bool]) -> None:
    """Goes on from the part that an earlier try or command has left. The result must pass `is_right`."""
    part = target.with_name(f"{target.name}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if target.is_file() and is_right(target):  # another job has fetched it meanwhile
                return
            for _ in range(2 if part.exists() else 1):  # the part may be of another file
                _complete(url, part)
                if is_right(part):
                    part.replace(target)
                    return
                part.unlink()
    except requests.HTTPError as error:
        raise DownloadError(f"could not be downloaded (HTTP {error.response.status_code}).") from error
    except OSError as error:  # which includes the other errors of requests
        raise DownloadError(f"could not be downloaded ({error.strerror or type(error).__name__}).") from error
    raise DownloadError("its download was cut off or changed: the checksum is wrong.")


def _complete(url: str, part: Path) -> None:
    """Urllib3 retries a request that gets no answer, or is throttled. A body that breaks off is resumed here."""
    retry = Retry(RETRIES, connect=1, backoff_factor=BACKOFF_SECONDS, status_forcelist=BUSY, raise_on_status=False)
    with requests.Session() as session, part.open("ab") as stream:
        session.mount(url, HTTPAdapter(max_retries=retry))
        furthest = stalls = 0
        while True:
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={stream.tell()}-"} if stream.tell() else {})
            with session.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, READ_SECONDS)) as response:
                if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing is left
                    return
                response.raise_for_status()
                if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                    stream.seek(0)
                    stream.truncate()
                try:
                    stream.writelines(response.iter_content(2**14))
                    return
                except requests.RequestException:
                    stalls, furthest = 0 if stream.tell() > furthest else stalls + 1, max(furthest, stream.tell())
                    if stalls > RETRIES:
                        raise
