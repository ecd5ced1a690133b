"""A job's run folder: finding it, locking it, and replacing its files without touching the user's."""

import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from filelock import FileLock

from imsl.data.files import DRAFT_PREFIX, remove
from imsl.data.runs import DATA_MAP, KEPT, NAMING_KEYS, RECORD, RERUN, Run, is_renamed, read_versioned
from imsl.data.trained_rows import TRAINED_ROWS
from imsl.errors import InputError
from imsl.models.saved import BACKBONE, DESCRIPTION, MODEL_FOLDER, WEIGHTS

RESULT_FILES = (
    "config.yaml", "metrics.json", "corpus.json", "checkpoints/last.ckpt", "logs/attempt-[0-9]*/metrics.csv",
    "logs/training.json", DATA_MAP, KEPT,
)  # fmt: skip
# What transformers writes for a model and its tokenizer, besides the weights.
BACKBONE_FILES = (
    "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja",
    "additional_chat_templates/*.jinja",
)  # fmt: skip
# What it writes in place of tokenizer.json, for the few tokenizers that have none.
VOCABULARY_FILES = (
    "vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "added_tokens.json", "special_tokens_map.json",
    "spiece.model", "spm.model", "sentencepiece.model", "sentencepiece.bpe.model", "tokenizer.model",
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


def was_made_by_a_job(run: Run) -> bool:
    """Whether the folder is imsl's. A config.yaml does not show that, since users copy it into their own projects."""
    has_record = False
    with suppress(InputError):
        has_record = {"format_version", "id"} <= read_versioned(run.path / RECORD).keys()
    if re.search(r"-[0-9a-f]{10}$", run.path.resolve().name):  # a job ends its folder's name with its id
        return has_record or run.config.keys() >= NAMING_KEYS
    return has_record and run.status != "damaged"  # a renamed run, unless its files are not those of its record


def matching_files(folder: Path, patterns: Iterable[str]) -> list[Path]:
    files = []
    for pattern in patterns:
        files += [file for file in folder.glob(pattern) if file.is_file() or file.is_symlink()]
    return files


def result_files(folder: Path) -> list[Path]:
    """What a job has written into its run folder, besides its predictions, its record and its saved model."""
    return matching_files(folder, RESULT_FILES)


def weight_files(folder: Path) -> list[Path]:
    """The files of the saved model in a run folder."""
    model = folder / MODEL_FOLDER
    files = matching_files(model, (DESCRIPTION, WEIGHTS, TRAINED_ROWS))
    files += matching_files(model / BACKBONE, BACKBONE_FILES)
    if files and not (model / BACKBONE / "tokenizer.json").exists():
        files += matching_files(model / BACKBONE, VOCABULARY_FILES)
    return files


def finish_rerun(folder: Path) -> None:
    """Moves a finished rerun's files into the run. If that is cut short, it can be done again."""
    new = folder / RERUN
    with suppress(InputError):
        if read_versioned(new / RECORD).get("status") != "finished":
            return
        if (folder / RECORD).exists():  # so no file has been moved yet
            for file in [*result_files(folder), *weight_files(folder)]:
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


def drafts_in(folder: Path) -> list[Path]:
    """The files and folders that a job was writing when it died, and its notes on the trials of fast paths."""
    found = folder.rglob(".draft-*")
    return [path for path in found if DRAFT_PREFIX.match(path.name) or re.fullmatch(r"\.draft-trial-\d+", path.name)]


def remove_drafts(folder: Path) -> None:
    for draft in drafts_in(folder):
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
