"""Logging a job: CSV always, and the logger that the config names. W&B is offline unless the user has logged in."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger

from imsl.config.schema import JobConfig, LoggerConfig
from imsl.data.runs import flatten
from imsl.errors import InputError
from imsl.tracking.wandb_mode import Destination, resolve_mode
from imsl.tracking.wandb_runs import expendable, wandb_run

LONGEST_TAG = 64


class ExpendableWandbLogger(WandbLogger):
    def __init__(self, run: Any) -> None:
        super().__init__(experiment=run)
        with expendable():  # Lightning does this only for a run that it starts itself
            run.define_metric("trainer/global_step")
            run.define_metric("*", step_metric="trainer/global_step", step_sync=True)

    def finalize(self, status: str) -> None:
        with expendable():
            super().finalize(status)

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        with expendable():
            super().log_metrics(metrics, step)


def logger_settings(logger: LoggerConfig, is_mode_typed: bool = False) -> dict[str, str]:
    """What the keys of `logger` leave to this machine."""
    if logger.target:
        logger.load()
    elif logger.name not in ("csv", "wandb"):
        raise InputError(f"logger={logger.name} needs a _target_, which names one of Lightning's loggers or your own.")
    if logger.name != "wandb":
        return {}
    if odd := [tag for tag in logger.listed_tags if not 0 < len(tag) <= LONGEST_TAG]:
        raise InputError(f"logger.tags: W&B takes tags of 1 to {LONGEST_TAG} characters, and not {odd[0]!r}.")
    Destination.of(logger.entity, logger.project)  # refuses a bad name before anything is trained
    return {"logger.mode": resolve_mode(logger.mode, is_mode_typed)}


@contextmanager
def loggers_for(
    config: JobConfig, folder: Path, name: str, group: str, variant: str, is_first: bool = True
) -> Iterator[list[Logger]]:
    attempt = len(list((folder / "logs").glob("attempt-*"))) + 1
    loggers: list[Logger] = [CSVLogger(folder, "logs", f"attempt-{attempt}", flush_logs_every_n_steps=20)]
    if config.logger.target and is_first:
        try:
            loggers.append(config.logger.create_in("save_dir", folder / "logs"))
            loggers[-1].log_hyperparams(flatten(config.to_dict()))
        except TypeError as error:  # many loggers take any argument, and fail when they hand it on
            raise InputError(f"logger={config.logger.name}: {error}.") from error
    if config.logger.target or config.logger.name != "wandb" or not is_first:
        yield loggers
        return
    try:
        with wandb_run(folder, config.logger.mode, name, group, **_wandb_options(config, folder, variant)) as run:
            yield [*loggers, *([ExpendableWandbLogger(run)] if run else [])]
    finally:
        with expendable():
            wandb.teardown()


def _wandb_options(config: JobConfig, folder: Path, variant: str) -> dict[str, Any]:
    flat = flatten(config.to_dict())
    # A saved workspace takes a dot for nesting, so `loss.gamma` and its like are also logged as `loss_gamma`.
    arguments = [key for key in flat if f"{key.rpartition('.')[0]}._target_" in flat and "._" not in key]
    axes = {key.replace(".", "_"): flat[key] for key in arguments}
    return {
        "id_file": folder / "wandb" / "run-id",  # so that a resumed job continues its run
        **config.logger.model_dump(include={"project", "entity"}),
        "tags": config.logger.listed_tags,
        "job_type": "train",
        "config": {**flat, **axes, "variant": variant},
    }
