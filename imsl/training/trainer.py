"""The Trainer of a job: Lightning's, with the callbacks that the config names and those that let it resume."""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path

import lightning as L
import torch
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping, ProgressBar
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from torch import nn

from imsl.config.schema import JobConfig
from imsl.config.types import Component
from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.training.callbacks import AtomicCheckpointIO, ResumePoint
from imsl.training.module import SystemModule
from imsl.training.monitors import check_monitors
from imsl.training.optimization import create_optimizer
from imsl.training.progress import progress_callback

RESUME_FILE = Path("checkpoints/last.ckpt")
# What the project sets itself, or what would score some examples twice or not at all.
RESERVED = {
    "logger", "callbacks", "plugins", "default_root_dir", "enable_checkpointing", "use_distributed_sampler",
    "limit_predict_batches", "overfit_batches", "fast_dev_run", "barebones", "enable_autolog_hparams",
}  # fmt: skip


def check_trainer(config: JobConfig, data: JobData, must_select: bool = False) -> None:
    """Refuses bad keys of the Trainer, the optimiser and the callbacks, before any job starts.

    A job without a validation split keeps its last weights. If it `must_select` its best, it is refused.
    """
    _refuse_foreign_keys(config)
    callbacks = _tried_out(config)

    split = data.validation_split if data.validation_split in data.evaluation else None
    if must_select and config.checkpoint.select == "best" and not split:
        raise InputError(
            "checkpoint.select=best needs a validation split, and this job has none. "
            "Set data.validation_share=0.1, or checkpoint.select=last."
        )
    monitors = [getattr(callback, "monitor", None) for callback in callbacks]
    for metric in [config.objective, *monitors]:
        _refuse_choosing_on_test(metric, split)
    check_monitors(config, callbacks, split)


def _refuse_foreign_keys(config: JobConfig) -> None:
    known = inspect.signature(L.Trainer.__init__).parameters
    for key in config.trainer.to_dict():
        if key not in known:
            raise InputError(f"trainer.{key} is not an argument of Lightning's Trainer.")
        if key in RESERVED:
            is_group = key in ("callbacks", "logger")
            remedy = f"Use the group `{key}`." if is_group else "For a quick trial, use trainer.max_steps=2."
            raise InputError(f"trainer.{key} is set by imsl itself. {remedy}")


def _tried_out(config: JobConfig) -> list[L.Callback]:
    """Lets Lightning and PyTorch check their own arguments, on objects that are thrown away. Returns the callbacks."""
    settings = config.trainer.to_dict()
    try:
        create_optimizer(config.optimizer, [nn.Parameter(torch.zeros(1, 1))])
        callbacks = user_callbacks(config, Path(config.output))
        settings |= {"accelerator": "cpu", "devices": 1, "num_nodes": 1, "strategy": "auto", "precision": 32}
        # As in `build_trainer`, Lightning must not take its bearings from Slurm. It adds to the list that it is given.
        L.Trainer(**settings, callbacks=list(callbacks), logger=False, plugins=[LightningEnvironment()])
    except (MisconfigurationException, LookupError, TypeError, ValueError) as error:
        raise InputError(f"trainer, optimizer or callbacks: {error}") from error
    return callbacks


def _refuse_choosing_on_test(metric: str | None, validation_split: str | None) -> None:
    """A metric that guides training must not come from a split that tables report."""
    if not metric or not re.match(r"(validation|dev|test)[./]", metric):
        return
    if metric.partition("/")[0] != validation_split:
        remedy = (
            f"name {validation_split}/accuracy" if validation_split else "train on data that has a validation split"
        )
        raise InputError(
            f"{metric} cannot guide this job: only its validation split can. "
            f"Set data.validation_share=0.1, or {remedy}."
        )


def user_callbacks(config: JobConfig, folder: Path) -> list[L.Callback]:
    callbacks = []
    for name, node in config.callbacks.items():
        callbacks.append(node.create_in("dirpath", folder / "checkpoints" / name, **_when_to_check(node)))
    return callbacks


def _when_to_check(callback: Component) -> dict[str, bool]:
    """Early stopping looks at a validation figure after each validation.

    By default it would look after each epoch, and fail if `trainer.max_steps` ends the first before any validation.
    """
    keys = callback.to_dict()
    watches_validation = not str(keys.get("monitor")).startswith("train/")
    if callback.load() is EarlyStopping and watches_validation and "check_on_train_epoch_end" not in keys:
        return {"check_on_train_epoch_end": False}
    return {}


def build_trainer(module: SystemModule, folder: Path, observers: Sequence[L.Callback] = ()) -> L.Trainer:
    """The job's Trainer, which writes to its run `folder`. The `observers` are further callbacks."""
    config = module.config
    settings = config.trainer.to_dict()
    if config.trainer.strategy == "ddp" or len(config.trainer.device_indices) * config.trainer.num_nodes > 1:
        # A whole model of any family may hold weights that its forward pass never reads, as XLNet does.
        has_unread = module.reads == "logits" and config.execution != "packed"
        options = {"gradient_as_bucket_view": True, "broadcast_buffers": False, "find_unused_parameters": has_unread}
        settings["strategy"] = DDPStrategy(**options)  # type: ignore[arg-type]

    resume_point = ResumePoint(folder / RESUME_FILE, config.checkpoint.every_minutes, config.checkpoint.every_steps)
    callbacks = [resume_point, *observers, *user_callbacks(config, folder)]
    if config.trainer.enable_progress_bar and not any(isinstance(c, ProgressBar) for c in callbacks):
        callbacks.append(progress_callback())
    return L.Trainer(
        **settings,
        default_root_dir=folder,
        logger=False,
        callbacks=callbacks,
        # The ranks are started for Lightning, so it must not take its bearings from Slurm or start its own.
        plugins=[LightningEnvironment(), AtomicCheckpointIO(module.frozen_state)],
        enable_checkpointing=any(isinstance(callback, Checkpoint) for callback in callbacks),
        enable_autolog_hparams=False,
        use_distributed_sampler=False,
    )
