"""Starting and ending a W&B run, for a job or for a sweep's summary. No fault of W&B's fails either."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb

from imsl.config.wandb_mode import shortened, user_settings

DEFAULT_PROJECT = "imsl"  # it gives way to the one that `wandb init` has set
INIT_SECONDS, FINISH_SECONDS = 30, 120  # an outage must not hold up the sweep; `wandb sync` sends the rest later


@contextmanager
def expendable() -> Iterator[None]:
    """W&B's helper process can die first, as when Slurm signals a whole job. That must not cost a checkpoint."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"W&B has stopped logging ({type(error).__name__}). The files on disk are whole.", stacklevel=1)


@contextmanager
def wandb_run(folder: Path, mode: Any, name: str, group: str | None, **options: Any) -> Iterator[Any]:
    """The run, or None if W&B cannot start. It ends with the block's exit status, so a failure shows as one."""
    user, run, exit_code = user_settings(), None, 1
    settings = {"console": "off", "init_timeout": INIT_SECONDS, "finish_timeout": FINISH_SECONDS}
    settings = {key: value for key, value in settings.items() if key not in user.model_fields_set}
    options |= {
        "name": shortened(user.run_name or name),
        "project": user.project if user.project and options["project"] == DEFAULT_PROJECT else options["project"],
        "group": group and shortened(group),
        "job_type": user.run_job_type or options["job_type"],
        "tags": [*dict.fromkeys([*(user.run_tags or ()), *options.get("tags", ())])],
        "dir": os.environ.get("WANDB_DIR") or str(folder),
        "reinit": "create_new",
        "settings": settings,
    }
    try:
        with expendable():
            run = _start(mode, options)
        yield run
        exit_code = 0
    finally:
        with expendable():
            if run:
                run.finish(exit_code)


def _start(mode: Any, options: dict[str, Any]) -> Any:
    try:
        return wandb.init(mode=mode, **options)
    except wandb.Error as error:
        if mode != "online":
            raise
        print(f"W&B cannot be reached ({error}). Logging offline; `wandb sync` uploads it later.", file=sys.stderr)
        wandb.teardown()
        return wandb.init(mode="offline", **options)
