"""A command replaces only files that imsl wrote, and that nobody has changed since.

The cache keeps the checksum of each file that a command writes to a place of the user's choosing.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from imsl.data.files import cache_folder, file_digest, fingerprint
from imsl.errors import InputError

CHECKSUMS = "written"


def require_replaceable(files: Iterable[Path], look_like_ours: bool = False, remedy: str = "") -> None:
    """Files of which the cache knows nothing, as after a move, are replaced only if they `look_like_ours`."""
    for file in files:
        if file.is_file() and file.stat().st_size:
            if is_known(file) and _checksum_file(file).read_text() != file_digest(file):
                raise InputError(
                    f"{file} has been changed since imsl wrote it. Move it, or name another output{remedy}."
                )
            if not (is_known(file) or look_like_ours):
                raise InputError(f"{file} exists, and may be your own work. Move it, or name another output{remedy}.")


def is_known(file: Path) -> bool:
    return _checksum_file(file).is_file()


def remember(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):  # the cache is read-only, or this is no file
            _checksum_file(file).write_text(file_digest(file))


def _checksum_file(file: Path) -> Path:
    return cache_folder(CHECKSUMS) / fingerprint(str(file.resolve()))
