"""What runs and caches take on the disk, and deleting the parts of them that imsl itself wrote."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import Timeout

from imsl.data.cache import ENTRY_NAME
from imsl.data.files import DRAFT_PREFIX, cache_folder
from imsl.data.outputs import CHECKSUMS
from imsl.data.runs import RECORD, Run, find_runs
from imsl.jobs import folders

Part = Literal["failed", "unfinished", "damaged", "weights", "cache", "corpora", "answers"]
WANDB_FILES = (
    "wandb/run-id", "wandb/latest-run", "wandb/debug.log", "wandb/debug-internal.log",
    "wandb/run-[0-9]*_[0-9]*/**/*", "wandb/offline-run-[0-9]*_[0-9]*/**/*",
)  # fmt: skip

ENTRY = rf"{ENTRY_NAME}(/.+)?"  # an entry may be a folder
BENCHMARK_MODEL = r"small-bart/((generation_|tokenizer_)?config\.json|tokenizer\.json|model\.safetensors)"
CORPUS_FILES = {
    "art": (
        r"anli\.zip|alphanli-train-dev\.zip"
        r"|hub/(dataset_dict\.json|\w+/(data-\d+-of-\d+\.arrow|dataset_info\.json|state\.json))"
    ),
    "impli": (
        r"(adversarial_definition_ne|fig_context|lit_context)_(magpie|pie|semeval)(_n?e)?\.tsv"
        r"|manual_(e|ne|antonyms_ne)\.tsv"
    ),
    "fnb": r"(train|dev|test)\.jsonl",
    "flute": r"idiom_train\.jsonl",
    "magpie": r"sentences\.tsv|source\.zip",
    "snli-revised": r"(original|revised_premise)/(train|dev|test)\.tsv",
    "iekg": r"iekg_knowledge_tuples_processed\.jsonl",
}
# For each part, its folders in the cache, each with a regular expression for the paths that imsl writes there.
CACHED: dict[Part, dict[str, str]] = {
    "cache": {
        **dict.fromkeys(("tokens", "states", "spans", "idioms", "knowledge", "unpacked"), ENTRY),
        "benchmark": BENCHMARK_MODEL,
    },
    "corpora": {f"corpora/{name}": rf"({files})(\.part|\.lock)?" for name, files in CORPUS_FILES.items()},
    "answers": {"answers": ENTRY},  # apart from `cache`, since a server's answers were paid for
}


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
        if folders.was_made_by_a_job(run) and _stored(run.path, run.status).changed <= latest:
            yield from _prune_run(run, wanted, dry_run)
    for part, patterns in CACHED.items():
        if part in wanted:
            yield from _prune_caches(patterns, latest, dry_run)


def _prune_caches(patterns: dict[str, str], latest: float, dry_run: bool) -> Iterator[tuple[Path, str, int]]:
    for name, pattern in patterns.items():
        folder = cache_folder("") / name
        files = []
        for file in _files(folder):
            final_path = DRAFT_PREFIX.sub("", file.relative_to(folder).as_posix())
            if re.fullmatch(pattern, final_path) and file.lstat().st_mtime <= latest:
                files.append(file)
        if files:
            yield folder, "cache", _delete(files, folder, dry_run)


def _prune_run(run: Run, wanted: set[Part], dry_run: bool) -> Iterator[tuple[Path, str, int]]:
    if run.status in wanted:
        what, files = f"{run.status} run", _files_of_job(run.path)
        recorded = run.record.get("files", {})
        files += [file for file in run.path.glob("predictions/*.jsonl") if f"predictions/{file.name}" in recorded]
    elif run.status == "finished":
        weights = folders.weight_files(run.path) if "weights" in wanted else []
        stopped = _files_of_job(run.path / folders.RERUN) if "unfinished" in wanted else []
        what = " and ".join(["weights"] * bool(weights) + ["unfinished rerun"] * bool(stopped))
        files = weights + stopped
    else:
        return
    try:
        with folders.lock(run.path.parent, run.record.get("id") or run.path.name[-10:]).acquire(blocking=False):
            size = _delete(files, run.path, dry_run)
    except Timeout:
        what, size = "nothing: it is running", 0
    if files:
        yield run.path, what, size


def _files_of_job(folder: Path) -> list[Path]:
    """All that a job writes into its folder, except for its predictions, whose names only its record gives."""
    files = [*folders.result_files(folder), *folders.weight_files(folder)]
    files += folders.matching_files(folder, (RECORD, *WANDB_FILES))
    for draft in folders.drafts_in(folder):
        files += _files(draft) if draft.is_dir() else [draft]
    return list(dict.fromkeys(files))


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
