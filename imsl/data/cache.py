"""What can be computed again, kept on disk. An entry is named by its inputs and by the code that makes it.

So an entry never goes stale: other inputs, or an edit to that code, name another entry.
"""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from imsl.data.files import atomic, cache_folder, file_digest, fingerprint

SPARE_DISK_BYTES = 5 * 10**9  # are left for checkpoints
SECONDS_TO_WAIT = 600  # for another process that is writing


def entry(kind: str, inputs: Any, code: Iterable[str | Path]) -> Path:
    """`inputs` is anything that JSON can hold, and `code` lists source files."""
    return cache_folder(kind) / fingerprint([inputs, [file_digest(Path(file)) for file in code]])


def cached(path: Path, write: Callable[[Path], object]) -> Path:
    """The entry at `path`, which `write` makes as a file or folder if no process has done so before."""
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with atomic(path) as draft:
                write(draft)
    return path


def cached_json(path: Path, compute: Callable[[], Any]) -> Any:
    return json.loads(cached(path, lambda draft: draft.write_text(json.dumps(compute()))).read_text())


class Store:
    """An entry that is filled key by key. With `limit_bytes`, all stores of its kind together stay under that."""

    def __init__(self, path: Path, limit_bytes: float | None = None) -> None:
        self.path, self.limit_bytes = path.with_suffix(".sqlite"), limit_bytes
        self.path.touch()  # its time says when it was last used

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are here."""
        with closing(self._connect()) as database:
            query = "SELECT key, value FROM store WHERE key = ?"
            return {key: value for wanted in keys for key, value in database.execute(query, (wanted,))}

    def put(self, values: Mapping[bytes, bytes]) -> bool:
        """Whether there was room. A store that fills the limit by itself keeps what it has."""
        if self.limit_bytes is not None and not self._make_room(sum(map(len, values.values())), self.limit_bytes):
            return False
        with closing(self._connect()) as database, database:
            database.executemany("INSERT OR IGNORE INTO store VALUES (?, ?)", values.items())
        return True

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
        with suppress(FileNotFoundError):  # another job has just deleted it
            found[file] = file.stat()
    return {file: found[file].st_size for file in sorted(found, key=lambda file: found[file].st_mtime)}
