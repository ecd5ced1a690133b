"""Devices, disk and memory: where a sweep's jobs run, and what to say when they do not fit."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rich.filesize import decimal

from imsl.config.schema import JobConfig
from imsl.errors import InputError
from imsl.jobs import torchrun
from imsl.jobs.job import CheckedJob


def place(config: JobConfig) -> tuple[JobConfig, list[dict[str, str]]]:
    """The job with its own devices, and the environment of each such job that can run at one time."""
    trainer = config.trainer
    if trainer.num_nodes != torchrun.node_count():
        raise InputError("trainer.num_nodes follows from the launch. For several machines, start imsl with torchrun.")
    # Lightning would start CUDA even for a job on the CPU, and fail on a driver that the job does not need.
    hidden = {} if trainer.accelerator == "cuda" else {"CUDA_VISIBLE_DEVICES": ""}
    if config.placement == "ddp":
        return config, [hidden]
    if torchrun.is_active():
        raise InputError("placement=per_device does not go with torchrun. Type the command on each machine instead.")
    visible = None if hidden else os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = (visible.split(",")[index] if visible else str(index) for index in trainer.device_indices)
    environments = [hidden or {"CUDA_VISIBLE_DEVICES": card} for card in cards]
    # Bars of jobs that run at once would overwrite each other.
    bars = trainer.enable_progress_bar and len(environments) == 1
    return config.replace({"trainer.devices": 1, "trainer.enable_progress_bar": bars}), environments


def require_room(jobs: Iterable[CheckedJob]) -> None:
    """A sweep whose weights cannot fit is refused before it trains, not when the disk is full."""
    needed = Counter[Path]()
    for job in jobs:
        needed[job.output] += job.kept_bytes
    for output, size in needed.items():
        existing = next(folder for folder in (output.absolute(), *output.absolute().parents) if folder.exists())
        if size > (free := shutil.disk_usage(existing).free):
            raise InputError(
                f"These jobs' weights would take {decimal(size)}, and {output} has {decimal(free)} free. "
                "Set checkpoint.keep=false, since reports need no weights, or choose another output."
            )


def out_of_memory_advice(config: JobConfig) -> str:
    """Which keys help depends on how the job makes its steps."""
    in_evaluation = f"batch.evaluation_tokens={max(1, int(config.batch.evaluation_tokens) // 2)}"
    if not config.trainer.takes_steps:
        return f"Set {in_evaluation}."
    halves = f"trainer.accumulate_grad_batches={2 * config.trainer.accumulate_grad_batches}"
    if config.batch.size is None:
        halves = f"batch.tokens={max(1, config.batch.pack_tokens // 2)} {halves}"
    if not config.backbone.gradient_checkpointing:
        halves += " or backbone.gradient_checkpointing=true"
    return f"For steps of the same size in less memory, set {halves}. If it was evaluating, set {in_evaluation}."
