"""A command replaces only files that imsl wrote, and that nobody has changed since.

The cache keeps the checksum of each file that a command writes to a place of the user's choosing.
"""

import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from imsl.data.cache import locked
from imsl.data.files import DRAFT_PREFIX, atomic, cache_folder, file_digest, fingerprint, remove
from imsl.errors import InputError

CHECKSUMS = "written"
BACKUPS = ".replaced"


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """Yields a path to write to. If the block succeeds, what is written there takes the place of `output`.

    The caller must first have asked `require_replaceable`. No draft is left behind, even if the process is killed.
    """
    with taking_turns(output):
        remove_drafts_of([output])
        with atomic(output) as draft, _removed_if_killed(draft):
            yield draft
        # Their checksums let a later command see that these files are ours, and unchanged.
        remember(output.rglob("*") if output.is_dir() else [output])


def taking_turns(output: Path) -> AbstractContextManager[Any]:
    """Waits until no other command is writing to `output`."""
    return locked(_checksum_file(output))


def remove_drafts_of(outputs: Iterable[Path]) -> None:
    """Removes the drafts that a killed command has left. Call it only while `taking_turns`."""
    for output in outputs:
        for draft in list(output.parent.glob(".draft-*")):
            if DRAFT_PREFIX.match(draft.name) and DRAFT_PREFIX.sub("", draft.name) == output.name:
                remove(draft)


@contextmanager
def _removed_if_killed(draft: Path) -> Iterator[None]:
    """A killed process cannot tidy up, so a shell outside its process group waits to do that.

    The shell's input closes when this process dies. It removes the draft twice, as a child may outlive us by a moment.
    """
    script = 'read -r line; rm -rf -- "$1"; sleep 1; rm -rf -- "$1"'
    with subprocess.Popen(
        ["/bin/sh", "-c", script, "sh", draft],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            yield
        finally:
            shell.kill()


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


def discard(files: Iterable[Path]) -> None:
    """Deletes files with their checksums, so that a later file of the same name is not taken for ours."""
    for file in files:
        checksum = _checksum_file(file)
        file.unlink(missing_ok=True)
        with suppress(OSError):  # the cache is read-only, or never knew the file
            checksum.unlink()


def _back_up(files: list[Path], folder: Path) -> None:
    """Named by their content, so that no copy replaces another."""
    folder.mkdir(exist_ok=True)
    for file in files:
        shutil.copy2(file, folder / f"{file.stem}-{file_digest(file)[:8]}{file.suffix}")
    remember(files)
    print(f"Note: nothing shows whether the earlier output was edited, so a copy of it is kept in {folder}.")


def _checksum_file(file: Path) -> Path:
    return cache_folder(CHECKSUMS) / fingerprint(str(file.resolve()))
