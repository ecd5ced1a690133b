"""Hidden states on disk, so that frozen layers read an input once for all epochs, seeds, ranks and systems."""

import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from imsl.core.files import SECONDS_TO_WAIT, cache_folder

SPARE_DISK_BYTES = 5 * 10**9  # are left for checkpoints


class StateCache:
    """One file of the folder `states`, for one model and corpus. All its files together stay under `limit_bytes`."""

    def __init__(self, name: str, limit_bytes: float) -> None:
        self.path, self.limit_bytes = cache_folder("states") / f"{name}.sqlite", limit_bytes
        self.path.touch()  # its time says when it was last used

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are here."""
        with closing(self._connect()) as database:
            query = "SELECT key, value FROM states WHERE key = ?"
            return {key: value for wanted in keys for key, value in database.execute(query, (wanted,))}

    def put(self, values: Mapping[bytes, bytes]) -> bool:
        """Whether there was room. A file that fills the limit by itself keeps what it has."""
        if not self._make_room(sum(map(len, values.values()))):
            return False
        with closing(self._connect()) as database, database:
            database.executemany("INSERT OR IGNORE INTO states VALUES (?, ?)", values.items())
        return True

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)
        database.execute("CREATE TABLE IF NOT EXISTS states (key BLOB PRIMARY KEY, value BLOB)")
        return database

    def _make_room(self, size: int) -> bool:
        """Deletes other files as far as it must, those used longest ago first."""
        sizes = _sizes_oldest_first(self.path.parent)
        total = sum(sizes.values())
        limit = min(self.limit_bytes, total + shutil.disk_usage(self.path.parent).free - SPARE_DISK_BYTES)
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
