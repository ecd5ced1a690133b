"""Starting and ending a W&B run, for a job or for a sweep's summary. No fault of W&B's fails either."""

import os
import shlex
import sys
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import wandb

from imsl.data.files import write_text
from imsl.data.runs import RERUN
from imsl.tracking.wandb_mode import Destination, shortened, user_settings

DEFAULT_PROJECT = "imsl"  # it gives way to the one that `wandb init` has set
# An outage must not hold up the sweep. `wandb sync` sends the rest later.
INIT_SECONDS = 30
FINISH_SECONDS = 120
DELETED = "previously created and deleted"  # in the server's refusal of a run's id
UPLOAD_ABANDONED = "filestream: fatal error"  # in the log of W&B's helper process


@contextmanager
def expendable() -> Iterator[None]:
    """W&B's helper process can die first, as when Slurm signals a whole job. That must not cost a checkpoint."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"W&B has stopped logging ({type(error).__name__}). The files on disk are whole.", stacklevel=1)


@contextmanager
def wandb_run(
    folder: Path, mode: Any, name: str, group: str | None, id_file: Path | None = None, **options: Any
) -> Iterator[Any]:
    """The run, or None if W&B cannot start. It ends with the block's exit status, so a failure shows as one.

    With an `id_file`, it continues the run whose id is kept there.
    """
    user = user_settings()
    settings = {
        "console": "off",
        "save_code": False,  # it would upload the working folder's uncommitted changes, those to data files too
        "init_timeout": INIT_SECONDS,
        "finish_timeout": FINISH_SECONDS,
        "finish_timeout_raises": True,
    }
    # What the user has set in W&B itself wins over our defaults.
    settings = {key: value for key, value in settings.items() if key not in user.model_fields_set}
    project = user.project if user.project and options["project"] == DEFAULT_PROJECT else options["project"]
    destination = Destination.of(options.get("entity"), project)
    options |= {
        "name": shortened(user.run_name or name),
        "entity": destination.entity,
        "project": destination.project,
        "group": group and shortened(group),
        "job_type": user.run_job_type or options["job_type"],
        "tags": [*dict.fromkeys([*(user.run_tags or ()), *options.get("tags", ())])],
        "dir": os.environ.get("WANDB_DIR") or str(folder),
        "reinit": "create_new",
        "settings": settings,
    }
    if id_file:
        options["id"] = id_file.read_text() if id_file.exists() else _new_id(id_file)
        options["resume"] = "allow"  # also when its offline attempts are synced

    run = None
    exit_code = 1
    try:
        with expendable():
            run = _start(mode, options, id_file)
        yield run
        exit_code = 0
    finally:
        with expendable():
            if run:
                _finish(run, exit_code)


def _new_id(id_file: Path) -> str:
    id = uuid.uuid4().hex[:12]
    write_text(id_file, id)
    return id


def _start(mode: Any, options: dict[str, Any], id_file: Path | None) -> Any:
    try:
        return wandb.init(mode=mode, **options)
    except wandb.Error as error:
        if mode != "online":
            raise
        wandb.teardown()
        if id_file and DELETED in str(error):
            print("This job's run was deleted in W&B, so it goes on in a new one.", file=sys.stderr)
            return _start(mode, {**options, "id": _new_id(id_file)}, id_file=None)
        print(f"W&B cannot be reached ({error}). Logging offline; `wandb sync` uploads it later.", file=sys.stderr)
        return wandb.init(mode="offline", **options)


def _finish(run: Any, exit_code: int) -> None:
    """Ends the run. If the server has not got all of it, this says how to send the rest."""
    settings = run.settings
    try:
        run.finish(exit_code)
        is_whole = not _has_abandoned_upload(Path(settings.log_internal))
    except TimeoutError:
        is_whole = False
    if not is_whole and settings.mode == "online":
        lasting = [part for part in Path(settings.sync_dir).parts if part != RERUN]  # where it is when the job ends
        command = shlex.join(["wandb", "sync", "--include-online", str(Path(*lasting))])
        print(f"Warning: W&B did not get all of this run. Upload the rest later with: {command}", file=sys.stderr)


def _has_abandoned_upload(log: Path) -> bool:
    """W&B gives up without an error when the server refuses a run's curves. Only its log tells."""
    with suppress(OSError):
        return UPLOAD_ABANDONED in log.read_text(encoding="utf-8", errors="replace")
    return False
