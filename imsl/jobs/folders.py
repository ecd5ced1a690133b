"""A job's run folder: finding it, locking it, and replacing its files without touching the user's."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from filelock import FileLock

from imsl.data.files import remove
from imsl.data.runs import DATA_MAP, KEPT, RECORD, is_renamed, read_versioned
from imsl.errors import InputError

RERUN = ".rerun"  # inside a finished run: the job that will take its place
WEIGHT_FILES = ("checkpoints/model/model.json", "checkpoints/model/model.safetensors", "checkpoints/model/backbone/*")
RESULT_FILES = (
    "config.yaml", "metrics.json", "corpus.json", "checkpoints/last.ckpt", "logs/attempt-*/metrics.csv",
    "logs/training.json", DATA_MAP, KEPT,
)  # fmt: skip


def find(output: Path, id: str) -> Path | None:
    """The run with that id: under the name that its job gave it or, failing that, under any."""
    named = min(sorted(output.glob(f"[!.]*-{id}/")), key=is_renamed, default=None)
    records = sorted(output.glob(f"[!.]*/{RECORD}")) if named is None else []
    return named or next((file.parent for file in records if _id_in(file, file.stat().st_mtime_ns) == id), None)


@lru_cache(maxsize=65536)
def _id_in(record: Path, changed: int) -> str | None:
    with suppress(InputError):
        return read_versioned(record).get("id")
    return None


def lock(output: Path, id: str) -> FileLock:
    return FileLock(output / f".{id}.lock")


def own_files(folder: Path, patterns: tuple[str, ...] = (*RESULT_FILES, *WEIGHT_FILES)) -> Iterator[Path]:
    return (file for pattern in patterns for file in folder.glob(pattern) if file.is_file() or file.is_symlink())


def finish_rerun(folder: Path) -> None:
    """Moves a finished rerun's files into the run. If that is cut short, it can be done again."""
    new = folder / RERUN
    with suppress(InputError):
        if read_versioned(new / RECORD).get("status") != "finished":
            return
        if (folder / RECORD).exists():  # so no file has been moved yet
            for file in list(own_files(folder)):
                file.unlink()
            (folder / RECORD).unlink()
        for file in sorted(new.rglob("*"), key=lambda file: file == new / RECORD):
            if file.is_symlink() or file.is_file():
                target = folder / file.relative_to(new)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
        remove(new)
        remove_empty_folders(folder / "logs", folder / "checkpoints")


def remove_empty_folders(*roots: Path) -> None:
    for folder in (folder for root in roots for folder in sorted([root, *root.rglob("*")], reverse=True)):
        with suppress(OSError):
            folder.rmdir()


def remove_drafts(folder: Path) -> None:
    for draft in list(folder.rglob(".draft-*")):
        remove(draft)


@cache
def commits() -> dict[str, str | None]:
    """Of this project's checkout, and of the folder that the command was typed in. `-dirty` means edited since."""
    project = Path(__file__).parents[2]
    return {"commit": _commit(project) if (project / ".git").exists() else None, "working_commit": _commit(Path.cwd())}


def _commit(folder: Path) -> str | None:
    command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True, timeout=30
        ).stdout.strip()
    return None
