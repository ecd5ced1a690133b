"""What each rank of a job does. Rank 0 also logs, and writes the predictions and metrics."""

import os
import platform
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import lightning as L
import torch
import torch.distributed as dist
from lightning.pytorch.loggers import Logger

from imsl import __version__
from imsl.core import hardware
from imsl.core.batch import TEXT
from imsl.core.files import write_json
from imsl.core.module import Outputs
from imsl.core.runs import write_predictions
from imsl.core.task import Task
from imsl.core.tracking import loggers_for
from imsl.core.training import build_trainer, fit_and_score, make_ready
from imsl.core.weights import open_task
from imsl.entry.jobs import CheckedJob

PACKAGES = ("torch", "lightning", "transformers", "hydra-core", "datasets", "torchmetrics", "wandb")


def work(job: CheckedJob, folder: Path, group: str) -> dict[str, Any]:
    """Returns what run.json says of the finished job."""
    started, clock = datetime.now(UTC), time.perf_counter()
    is_first = hardware.rank_and_count()[0] == 0
    if (sharing := job.processes * len(job.places)) > 1 and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(max(1, hardware.cores() // sharing))
    if (device := hardware.own_device(job.config)).type == "cuda":
        torch.cuda.set_device(device)
    task = open_task(job.config)
    task.prepare()
    L.seed_everything(job.config["seed"], verbose=False)
    module = task.build_module()
    record: dict[str, Any] = {"time": {"started": started.isoformat(timespec="seconds")}}
    with ExitStack() as stack:
        stack.enter_context(hardware.exact_float32())
        if module is not None:
            trainer = build_trainer(task, folder)
            # Before anything is logged, since a failed trial starts the job again.
            record["fast_paths"] = make_ready(task, module, trainer, folder)
            trainer.strategy.setup_environment()  # waits until every rank has passed its trials
            record["truncated_inputs"] = int(task.data.encoded.tables[TEXT].truncated.sum())
        loggers = stack.enter_context(loggers_for(job.config, folder, job.name, group, job.variant)) if is_first else []
        if module is not None:
            if truncated := is_first and record["truncated_inputs"]:
                print(f"Cut {truncated:,} inputs to backbone.max_length={job.config['backbone']['max_length']} tokens.")
            trainer.loggers = loggers
            fit_and_score(task, module, trainer, folder)
            if module.train_seconds:
                rate = module.trained_tokens * trainer.world_size / module.train_seconds
                record["time"] |= {"train_seconds": round(module.train_seconds, 2), "tokens_per_second": round(rate)}
            if dist.is_initialized():
                dist.destroy_process_group()
        if is_first:
            _write_results(task, module.outputs if module else {}, folder, loggers)
    record["time"]["seconds"] = round(time.perf_counter() - clock, 2)
    libraries = {name: version(name) for name in PACKAGES}
    record["versions"] = {"imsl": __version__, "python": platform.python_version(), **libraries}
    record["execution"] = module and job.config["execution"]
    record["precision"] = module and job.config["trainer"]["precision"]
    record["kernels"] = module and job.config["backbone"].get("kernels", "default")
    return {**record, "hardware": hardware.describe(job.config)}


def _write_results(task: Task, outputs: Outputs, folder: Path, loggers: list[Logger]) -> None:
    metrics: dict[str, float] = {}
    for name in task.prediction_names():
        predictions = task.predictions(name, outputs)
        write_predictions(folder, name, predictions)
        metrics |= task.metrics_of(name, predictions)
    for name, content in task.extra_files().items():
        write_json(folder / name, content)
    write_json(folder / "metrics.json", metrics)
    for logger in loggers:
        logger.log_metrics(metrics)
        logger.save()
