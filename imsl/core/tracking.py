"""Logging a job: CSV always, and one W&B run, which is offline unless the user has logged in."""

import os
import sys
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from imsl.core.build import Config
from imsl.core.files import write_text
from imsl.core.runs import flatten
from imsl.core.wandb_mode import quiet_environment

INIT_SECONDS, FINISH_SECONDS = 30, 120  # an outage must not hold up the sweep; `wandb sync` sends the rest later
# Saved workspaces take a dot for nesting, so what their panels plot is also logged as `loss_gamma` and so on.
AXES = ("loss.name", "loss.gamma", "loss.alpha", "head.name", "data.name", "data.fraction", "perturbation.name")


@contextmanager
def _expendable() -> Iterator[None]:
    """W&B's helper process can die first, as when Slurm signals a whole job. That must not cost a checkpoint."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"W&B has stopped logging ({type(error).__name__}). The CSV log is whole.", stacklevel=1)


class ExpendableWandbLogger(WandbLogger):
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with _expendable():
            super().log_metrics(metrics, step)


@contextmanager
def loggers_for(config: Config, folder: Path, name: str, group: str, variant: str) -> Iterator[list[Logger]]:
    """The W&B run ends with the block's exit status, so a failed job never shows as finished."""
    attempt = len(list((folder / "logs").glob("attempt-*"))) + 1
    csv = CSVLogger(folder, "logs", f"attempt-{attempt}", flush_logs_every_n_steps=20)
    if config["logger"]["name"] != "wandb":
        yield [csv]
        return
    run = _start(config, folder, name, group, variant)
    exit_code = 1
    try:
        yield [csv, ExpendableWandbLogger(experiment=run)]
        exit_code = 0
    finally:
        with _expendable():
            run.finish(exit_code)
        with _expendable():
            wandb.teardown()


def _start(config: Config, folder: Path, name: str, group: str, variant: str) -> Any:
    os.environ.update(quiet_environment())
    settings = config["logger"]
    id_file = folder / "wandb" / "run-id"  # a resumed job continues its run
    if not id_file.exists():
        write_text(id_file, uuid.uuid4().hex[:12])
    flat = flatten(config)
    axes = {key.replace(".", "_"): value for key, value in flat.items() if key in AXES}
    options = {
        "id": id_file.read_text(),
        "dir": str(folder),
        "project": settings["project"],
        "entity": settings["entity"],
        "tags": settings["tags"],
        "name": name,
        "group": group,
        "job_type": "train",
        "config": {**flat, **axes, "variant": variant},
        "settings": wandb.Settings(console="off", init_timeout=INIT_SECONDS, finish_timeout=FINISH_SECONDS),
    }
    if settings["mode"] == "online":
        try:
            return wandb.init(mode="online", resume="allow", **options)
        except wandb.Error as error:
            print(f"W&B cannot be reached ({error}). Logging offline; `wandb sync` uploads it later.", file=sys.stderr)
            wandb.teardown()
    return wandb.init(mode="disabled" if settings["mode"] == "disabled" else "offline", **options)
