"""Where things are kept, and writing them whole or not at all."""

import csv
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml

DRAFT_PREFIX = re.compile(r"^\.draft-[0-9a-f]{8}-")  # the rest of a draft's name is that of its target

Result = TypeVar("Result")
_file_caches: list[Any] = []


def cache_reads(function: Callable[..., Result]) -> Callable[..., Result]:
    """`functools.cache` for a function that reads the user's files, which may change between a notebook's cells."""
    _file_caches.append(cached := cache(function))
    return cached


def forget_reads() -> None:
    for cached in _file_caches:
        cached.cache_clear()


def shipped(name: str) -> Path:
    """The folder `conf` or `experiments`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    installed = package / "_shipped" / name
    return installed if installed.is_dir() else package.parent / name


@cache
def read_published(name: str) -> Any:
    """A file in `experiments/published`: the content of a YAML file, or the rows of a CSV file."""
    text = (shipped("experiments") / "published" / name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines())) if name.endswith(".csv") else yaml.safe_load(text)


def cache_folder(name: str) -> Path:
    """A folder for what can be fetched or computed again. `IMSL_CACHE` moves it."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "imsl"
    folder = Path(os.environ.get("IMSL_CACHE") or default).expanduser() / name
    with suppress(OSError):  # a read-only cache is read, and what it lacks is computed each time
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path for a file or folder, which takes the place of `path` only if the block succeeds.

    Where a folder is replaced, its files that the draft lacks are kept, since they may be the user's.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.copytree(path, draft, copy_function=_copy_if_absent, dirs_exist_ok=True)
            shutil.rmtree(path)
        draft.replace(path)
    finally:
        remove(draft)


def _copy_if_absent(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copy2(source, target, follow_symlinks=False)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def fingerprint(value: Any) -> str:
    """A short digest of JSON-like content, the same on every machine.

    Args:
        value: Anything that JSON can hold.

    >>> fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
