"""What can be computed again, kept on disk. An entry is named by its inputs and by the code that makes it.

So an entry never goes stale: other inputs, or an edit to that code, name another entry.
"""

import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from zipfile import BadZipFile

from filelock import FileLock

from imsl.data.files import atomic, cache_folder, file_digest, fingerprint

SPARE_DISK_BYTES = 5 * 10**9  # are left for checkpoints
SECONDS_TO_WAIT = 600  # for another process that is writing
# An entry's file, and those that SQLite and the lock keep beside it. Any other file in the cache is the user's.
ENTRY_NAME = r"[0-9a-f]{16}(\.npz|\.json|\.sqlite(-journal|-wal|-shm)?)?(\.lock)?"

Value = TypeVar("Value")


def entry(kind: str, inputs: Any, code: Iterable[str | Path]) -> Path:
    """`inputs` is anything that JSON can hold, and `code` lists source files."""
    return cache_folder(kind) / fingerprint([inputs, [file_digest(Path(file)) for file in code]])


def locked(path: Path) -> AbstractContextManager[Any]:
    """No process can write to a read-only cache, so none need wait there."""
    return FileLock(f"{path}.lock") if os.access(path.parent, os.W_OK) else nullcontext()


def cached(path: Path, write: Callable[[Path], object], read: Callable[[Path], Value]) -> Value:
    """What `read` makes of the file at `path`. `write` makes it if it is missing or damaged."""
    with locked(path):
        with suppress(OSError, ValueError, LookupError, EOFError, BadZipFile):
            return read(path)
        if os.access(path.parent, os.W_OK):
            with atomic(path) as draft:
                write(draft)
            return read(path)
    with TemporaryDirectory() as folder:
        write(Path(folder) / path.name)
        return read(Path(folder) / path.name)


def cached_json(path: Path, compute: Callable[[], Any]) -> Any:
    return cached(
        path, lambda draft: draft.write_text(json.dumps(compute())), lambda file: json.loads(file.read_text())
    )


class Store:
    """An entry that is filled key by key. With `limit_bytes`, all stores of its kind together stay under that."""

    def __init__(self, path: Path, limit_bytes: float | None = None) -> None:
        self.path, self.limit_bytes = path.with_suffix(".sqlite"), limit_bytes
        self.is_writable = os.access(self.path if self.path.exists() else self.path.parent, os.W_OK)
        if self.is_writable:
            self.path.touch()  # its time says when it was last used

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are here."""
        with self._expendable(), closing(self._connect()) as database:
            query = "SELECT key, value FROM store WHERE key = ?"
            return {key: value for wanted in keys for key, value in database.execute(query, (wanted,))}
        return {}

    def put(self, values: Mapping[bytes, bytes]) -> bool:
        """Whether there was room. A store that fills the limit by itself keeps what it has."""
        size = sum(map(len, values.values()))
        if not self.is_writable or (self.limit_bytes is not None and not self._make_room(size, self.limit_bytes)):
            return False
        with self._expendable(), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO store VALUES (?, ?)", values.items())
        return True

    @contextmanager
    def _expendable(self) -> Iterator[None]:
        """A store that cannot be used holds nothing, and a damaged one starts again."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if self.is_writable and error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.path.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)
        database.execute("CREATE TABLE IF NOT EXISTS store (key BLOB PRIMARY KEY, value BLOB)")
        return database

    def _make_room(self, size: int, limit: float) -> bool:
        """Deletes other stores as far as it must, those used longest ago first."""
        sizes = _sizes_oldest_first(self.path.parent)
        total = sum(sizes.values())
        limit = min(limit, total + shutil.disk_usage(self.path.parent).free - SPARE_DISK_BYTES)
        if sizes.pop(self.path, 0) + size > limit:
            return False
        for file, freed in sizes.items():
            if total + size <= limit:
                break
            file.unlink(missing_ok=True)
            total -= freed
        return True


def _sizes_oldest_first(folder: Path) -> dict[Path, int]:
    found = {}
    for file in folder.glob("*.sqlite"):
        if not re.fullmatch(ENTRY_NAME, file.name):
            continue
        with suppress(FileNotFoundError):  # another job has just deleted it
            found[file] = file.stat()
    return {file: found[file].st_size for file in sorted(found, key=lambda file: found[file].st_mtime)}
