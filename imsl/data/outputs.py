"""A command replaces only files that imsl wrote, and that nobody has changed since.

The cache keeps the checksum of each file that a command writes to a place of the user's choosing.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imsl.data.files import cache_folder, file_digest, fingerprint
from imsl.errors import InputError

CHECKSUMS = "written"
BACKUPS = ".replaced"


def require_replaceable(
    files: Iterable[Path], look_like_ours: bool = False, remedy: str = "", backups_in: Path | None = None
) -> None:
    """Files of which the cache knows nothing, as after a move, are replaced only if they `look_like_ours`.

    Those may have been edited all the same. So they are first copied to a folder in `backups_in`, or beside the first.
    """
    unknown = []
    for file in files:
        if not (file.is_file() and file.stat().st_size):
            continue
        if not is_known(file):
            if not look_like_ours:
                raise InputError(f"{file} exists, and may be your own work. Move it, or name another output{remedy}.")
            unknown.append(file)
        elif _checksum_file(file).read_text() != file_digest(file):
            raise InputError(f"{file} has been changed since imsl wrote it. Move it, or name another output{remedy}.")
    if unknown:
        _back_up(unknown, (backups_in or unknown[0].parent) / BACKUPS)


def is_known(file: Path) -> bool:
    return _checksum_file(file).is_file()


def remember(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):  # the cache is read-only, or this is no file
            _checksum_file(file).write_text(file_digest(file))


def _back_up(files: list[Path], folder: Path) -> None:
    """Named by their content, so that no copy replaces another."""
    folder.mkdir(exist_ok=True)
    for file in files:
        shutil.copy2(file, folder / f"{file.stem}-{file_digest(file)[:8]}{file.suffix}")
    remember(files)
    print(f"Note: nothing shows whether the earlier output was edited, so a copy of it is kept in {folder}.")


def _checksum_file(file: Path) -> Path:
    return cache_folder(CHECKSUMS) / fingerprint(str(file.resolve()))
