"""A sweep whose weights cannot fit on its disk is refused before it trains, not when the disk is full."""

import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from imsl.core.errors import InputError
from imsl.entry.jobs import CheckedJob

GB = 10**9


def require_room(jobs: Iterable[CheckedJob]) -> None:
    needed = Counter[Path]()
    for job in jobs:
        needed[job.output] += job.kept_bytes
    for output, size in needed.items():
        existing = next(folder for folder in (output.absolute(), *output.absolute().parents) if folder.exists())
        if size > (free := shutil.disk_usage(existing).free):
            raise InputError(
                f"The weights of these jobs would take {size / GB:,.1f} GB, and {output} has {free / GB:,.1f} GB free. "
                "Set checkpoint.keep=false, since reports need no weights, or choose another output."
            )
