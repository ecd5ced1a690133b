"""What runs and caches take on the disk, and deleting the parts of them that imsl itself wrote."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import Timeout

from imsl.data.files import cache_folder
from imsl.data.outputs import CHECKSUMS
from imsl.data.runs import RECORD, Run, find_runs
from imsl.jobs import folders

Part = Literal["failed", "unfinished", "damaged", "weights", "cache", "corpora", "answers"]
COMPUTED = ("tokens", "states", "spans", "idioms", "knowledge", "unpacked", "benchmark")  # the folders of `cache`
DOWNLOADED = tuple(f"corpora/{name}" for name in ("art", "impli", "fnb", "flute", "magpie", "snli-revised", "iekg"))
WANDB_FILES = ("wandb/run-id", "wandb/latest-run", "wandb/debug*.log", "wandb/*run-*/**/*")
WHOLE_RUN = (*folders.RESULT_FILES, *folders.WEIGHT_FILES, RECORD, *WANDB_FILES)


@dataclass(frozen=True)
class Stored:
    """A run or a cache."""

    path: Path
    kind: str  # a run's status, or `cache`
    size: int
    weights: int = 0
    changed: float = 0.0  # as time.time() gives it


def list_runs(root: Path) -> list[Stored]:
    return [_stored(run.path, run.status) for run in (find_runs(root) if root.exists() else [])]


def list_caches() -> list[Stored]:
    return [_stored(folder, "cache") for folder in sorted(cache_folder("").glob("*/")) if folder.name != CHECKSUMS]


def prune(root: Path, parts: Iterable[Part], older_than_days: float, dry_run: bool) -> Iterator[tuple[Path, str, int]]:
    """For each run or cache that is touched: its path, what goes, and the bytes. A running job is left alone."""
    wanted, latest = set(parts), time.time() - older_than_days * 86400
    for run in find_runs(root) if root.exists() else []:
        if _stored(run.path, run.status).changed <= latest:
            yield from _prune_run(run, wanted, dry_run)
    caches = {"cache": COMPUTED, "corpora": DOWNLOADED, "answers": ("answers",)}  # a server's answers were paid for
    for name in (name for part, names in caches.items() if part in wanted for name in names):
        folder = cache_folder("") / name
        if files := [file for file in _files(folder) if file.lstat().st_mtime <= latest]:
            yield folder, "cache", _delete(files, folder, dry_run)


def _prune_run(run: Run, wanted: set[Part], dry_run: bool) -> Iterator[tuple[Path, str, int]]:
    rerun = run.path / folders.RERUN
    if run.status in wanted:
        what, files = f"{run.status} run", list(folders.own_files(run.path, WHOLE_RUN))
        recorded = run.record.get("files", {})
        files += [file for file in run.path.glob("predictions/*.jsonl") if f"predictions/{file.name}" in recorded]
    elif run.status == "finished":
        weights = list(folders.own_files(run.path, folders.WEIGHT_FILES)) if "weights" in wanted else []
        stopped = list(folders.own_files(rerun, WHOLE_RUN)) if "unfinished" in wanted else []
        what, files = (
            " and ".join(["weights"] * bool(weights) + ["unfinished rerun"] * bool(stopped)),
            weights + stopped,
        )
    else:
        return
    try:
        with folders.lock(run.path.parent, run.record.get("id") or run.path.name[-10:]).acquire(blocking=False):
            size = _delete(files, run.path, dry_run)
    except Timeout:
        what, size = "nothing: it is running", 0
    if files:
        yield run.path, what, size


def _delete(files: list[Path], folder: Path, dry_run: bool) -> int:
    size = sum(file.lstat().st_size for file in files)
    if not dry_run and files:
        for file in files:
            file.unlink(missing_ok=True)
        folders.remove_empty_folders(folder)
    return size


def _files(folder: Path) -> list[Path]:
    return [file for file in folder.rglob("*") if file.is_symlink() or file.is_file()]


def _stored(folder: Path, kind: str) -> Stored:
    found = {file: file.lstat() for file in _files(folder)}
    weights = sum(found[file].st_size for file in found if file.suffix in (".safetensors", ".ckpt"))
    changed = max((about.st_mtime for about in found.values()), default=0.0)
    return Stored(folder, kind, sum(about.st_size for about in found.values()), weights, changed)
