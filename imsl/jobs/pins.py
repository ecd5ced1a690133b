"""The commits of hub models that a folder of runs is pinned to, each as `NAME@COMMIT`.

The first job that uses a model pins it. So a later commit on the hub neither retrains finished jobs nor mixes two
models in one table.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from imsl.data.files import write_json
from imsl.data.runs import read_versioned
from imsl.errors import InputError

FILE = ".revisions.json"


def of_folder(output: Path) -> list[str]:
    return [f"{name}@{commit}" for name, commit in _read(output).items()]


def of_run(folder: Path) -> list[str]:
    """For a run whose config does not hold its pins."""
    with suppress(InputError):
        model = read_versioned(folder / "run.json").get("model", {})
        if re.fullmatch("[0-9a-f]{40}", str(model.get("revision"))):
            return [f"{model['name']}@{model['revision']}"]
    return []


def keep(output: Path, pins: Iterable[str]) -> None:
    """Pins those models that are not pinned yet."""
    if new := {name: commit for name, _, commit in (pin.rpartition("@") for pin in pins)}:
        with FileLock(output / f"{FILE}.lock"):
            write_json(output / FILE, new | _read(output))


def _read(output: Path) -> dict[str, str]:
    try:
        return read_versioned(output / FILE) if output.is_dir() else {}
    except InputError as error:
        raise InputError(f"{error} Mend it, or delete it to take each model's latest revision.") from error
