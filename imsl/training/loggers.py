"""Logging a job: CSV always, and the logger that the config names. W&B is offline unless the user has logged in."""

import sys
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from imsl.config.schema import JobConfig, LoggerConfig
from imsl.config.wandb_mode import quieten, resolve_mode
from imsl.data.files import write_text
from imsl.data.runs import flatten
from imsl.errors import InputError

INIT_SECONDS, FINISH_SECONDS = 30, 120  # an outage must not hold up the sweep; `wandb sync` sends the rest later


@contextmanager
def _expendable() -> Iterator[None]:
    """W&B's helper process can die first, as when Slurm signals a whole job. That must not cost a checkpoint."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"W&B has stopped logging ({type(error).__name__}). The CSV log is whole.", stacklevel=1)


class ExpendableWandbLogger(WandbLogger):
    def finalize(self, status: str) -> None:
        with _expendable():
            super().finalize(status)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with _expendable():
            super().log_metrics(metrics, step)


def logger_settings(logger: LoggerConfig) -> dict[str, str]:
    """What the keys of `logger` leave to this machine."""
    if logger.target:
        logger.load()
    elif logger.name not in ("csv", "wandb"):
        raise InputError(f"logger={logger.name} needs a _target_, which names one of Lightning's loggers or your own.")
    return {"logger.mode": resolve_mode(logger.mode)} if logger.name == "wandb" else {}


@contextmanager
def loggers_for(
    config: JobConfig, folder: Path, name: str, group: str, variant: str, is_first: bool = True
) -> Iterator[list[Logger]]:
    """The W&B run ends with the block's exit status, so a failed job never shows as finished."""
    attempt = len(list((folder / "logs").glob("attempt-*"))) + 1
    loggers: list[Logger] = [CSVLogger(folder, "logs", f"attempt-{attempt}", flush_logs_every_n_steps=20)]
    if config.logger.target and is_first:
        loggers.append(config.logger.create_in("save_dir", folder / "logs"))
        loggers[-1].log_hyperparams(flatten(config.to_dict()))
    if config.logger.target or config.logger.name != "wandb" or not is_first:
        yield loggers
        return
    run = _start(config, folder, name, group, variant)
    exit_code = 1
    try:
        yield [*loggers, ExpendableWandbLogger(experiment=run)]
        exit_code = 0
    finally:
        with _expendable():
            run.finish(exit_code)
        with _expendable():
            wandb.teardown()


def _start(config: JobConfig, folder: Path, name: str, group: str, variant: str) -> Any:
    quieten()
    settings = config.logger
    id_file = folder / "wandb" / "run-id"  # a resumed job continues its run
    if not id_file.exists():
        write_text(id_file, uuid.uuid4().hex[:12])
    flat = flatten(config.to_dict())
    # A saved workspace takes a dot for nesting, so `loss.gamma` and its like are also logged as `loss_gamma`.
    arguments = [key for key in flat if f"{key.rpartition('.')[0]}._target_" in flat and "._" not in key]
    axes = {key.replace(".", "_"): flat[key] for key in arguments}
    options = {
        "id": id_file.read_text(),
        "dir": str(folder),
        **settings.model_dump(include={"project", "entity", "tags"}),
        "name": name,
        "group": group,
        "job_type": "train",
        "config": {**flat, **axes, "variant": variant},
        "settings": wandb.Settings(console="off", init_timeout=INIT_SECONDS, finish_timeout=FINISH_SECONDS),
    }
    if settings.mode == "online":
        try:
            return wandb.init(mode="online", resume="allow", **options)
        except wandb.Error as error:
            print(f"W&B cannot be reached ({error}). Logging offline; `wandb sync` uploads it later.", file=sys.stderr)
            wandb.teardown()
    return wandb.init(mode="disabled" if settings.mode == "disabled" else "offline", **options)
