"""What each rank of a job does: build the system, fit it if it trains, and evaluate it. Rank 0 writes the results."""

import platform
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import lightning as L
import torch.distributed as dist
from lightning.pytorch.loggers import Logger

from imsl import __version__
from imsl.data.doubts import count_by_file, first_doubted
from imsl.data.files import file_digest, remove, write_json
from imsl.data.runs import Prediction, own_input_first, read_versioned, write_predictions
from imsl.errors import InputError
from imsl.jobs.evaluating import Predictions, evaluate, evaluate_module
from imsl.jobs.fitting import TRAINING_FILE, Fitting
from imsl.jobs.identity import code_of
from imsl.jobs.job import CheckedJob
from imsl.jobs.key_use import KeyUse
from imsl.models.batch import TEXT
from imsl.models.saved import MODEL_FOLDER, WEIGHTS, SavedModel
from imsl.models.tuning import is_trained
from imsl.systems.base import System, build_system
from imsl.systems.model import ModelSystem
from imsl.training import hardware, weights
from imsl.training.accelerate import accelerate
from imsl.training.evaluation import metrics_of
from imsl.training.loggers import loggers_for
from imsl.training.trainer import RESUME_FILE, build_trainer

PACKAGES = ("torch", "lightning", "transformers", "hydra-core", "datasets", "torchmetrics", "wandb")


def run_rank(job: CheckedJob, folder: Path, group: str) -> dict[str, Any]:
    """Runs the job in this process, and returns what run.json says of it. `group` names its sweep."""
    started = datetime.now(UTC).isoformat(timespec="seconds")
    clock = time.perf_counter()
    config = job.config
    is_first_rank = hardware.rank_and_count()[0] == 0
    hardware.claim(config, sharing=job.processes * len(job.environments))

    system = build_system(config)
    _require_unchanged(job, system)
    extra_files = system.extra_files() if is_first_rank else {}  # first, so that a fault in them costs no training

    with hardware.cudnn_settings():
        model = ModelRun(system, folder) if isinstance(system, ModelSystem) else None
        # The loggers start only now, since a failed trial of a fast path starts the job again.
        with loggers_for(config, folder, job.name, group, job.variant, is_first_rank) as loggers:
            predictions = model.run(loggers) if model else evaluate(system)
            if dist.is_initialized():
                dist.destroy_process_group()
            if not is_first_rank:
                return {}

            measure = model.module.metrics if model else system.metrics
            metrics = own_input_first(metrics_of(predictions, measure), system.data.summary.condition)
            files = _write(folder, predictions, {**extra_files, "metrics.json": metrics})
            for warning in system.warnings(predictions):
                print(f"Warning: {warning}", file=sys.stderr)
            for logger in loggers:
                logger.log_metrics(metrics, model.trainer.global_step if model else 0)
                logger.finalize("success")

    record = model.record() if model else {"execution": None, "precision": None, "kernels": None, "time": {}}
    record["time"] |= {"started": started, "seconds": round(time.perf_counter() - clock, 2)}
    versions = {"imsl": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in PACKAGES}
    record["doubts"] = count_by_file(predictions)
    record["doubted"] = first_doubted(predictions)
    return {**record, "versions": versions, "hardware": hardware.describe(config), "files": files}


class ModelRun:
    """A system's module under its Trainer, with the fast paths applied. It takes up a stopped job where it was.

    Args:
        system: The job's.
        folder: Its run folder.
        callbacks: For the Trainer, besides those that the config names.
    """

    def __init__(self, system: ModelSystem, folder: Path, callbacks: Sequence[L.Callback] = ()) -> None:
        self.system = system
        self.folder = folder
        # Tokenising comes before the ranks meet, since it may take longer than they wait for each other.
        self.truncated = int(system.datamodule.encoded.tables[TEXT].truncated.sum())
        self.module = system.create_module()

        # A job that was stopped while it predicted has its trained weights already.
        if self._has_weights:
            trained = SavedModel.open(folder / MODEL_FOLDER, trust_code=True)
            weights.load_into(self.module, trained, system.omitted_weights(self.module))
        must_fit = system.trains and is_trained(self.module) and not self._has_weights
        self.fitting = Fitting(system.datamodule, self.module, folder) if must_fit else None

        observers = self.fitting.observers if self.fitting else []
        self.trainer = build_trainer(self.module, folder, [*observers, *callbacks])
        packs = self.fitting.packs(self.trainer) if self.fitting else []
        self.fast_paths = accelerate(system, self.module, packs, self.trainer.world_size > 1, folder)
        self.trainer.strategy.setup_environment()  # waits until every rank has passed its trials

    def run(self, loggers: list[Logger]) -> Predictions:
        """Fits the module if it trains, saves it, and returns its predictions."""
        config = self.system.config
        trainer = self.trainer
        trainer.loggers = loggers
        if self.truncated and trainer.is_global_zero:
            print(f"Cut {self.truncated:,} of the inputs to backbone.max_length={config.backbone.max_length} tokens.")

        known: Predictions = {}
        if self.fitting:
            known = self.fitting.fit(trainer)
        if trainer.is_global_zero and config.checkpoint.keep and not self._has_weights:
            self.system.save(self.module, self.folder / MODEL_FOLDER)
            remove(self.folder / RESUME_FILE)

        predictions = evaluate_module(trainer, self.module, self.system.datamodule, known)
        if trainer.is_global_zero:
            remove(self.folder / RESUME_FILE)
        return predictions

    def record(self) -> dict[str, Any]:
        """What run.json says of the model."""
        config = self.system.config
        record: dict[str, Any] = {
            "execution": config.execution,
            "precision": config.trainer.precision,
            "kernels": config.backbone.kernels,
            "fast_paths": self.fast_paths,
            "truncated_inputs": self.truncated,
            "training": read_versioned(self.folder / TRAINING_FILE) or None,
            "time": self.fitting.times(self.trainer) if self.fitting else {},
        }
        if self._has_weights:
            record["weights"] = file_digest(self.folder / MODEL_FOLDER / WEIGHTS)
        return record

    @property
    def _has_weights(self) -> bool:
        return (self.folder / MODEL_FOLDER / WEIGHTS).exists()


def _require_unchanged(job: CheckedJob, system: System) -> None:
    """A sweep checks all its jobs first. One that starts hours later must still be what its id says."""
    summary = system.data.summary
    code = code_of(system.config, KeyUse.of(system), is_choice=not summary.classes)
    is_same = {"data": summary.fingerprint == job.facts["data"]["fingerprint"], "code": code == job.facts["code"]}
    if isinstance(system, ModelSystem):
        is_same["model"] = system.source.revision == job.facts["model"]["revision"]
    for what, same in is_same.items():
        if not same:
            raise InputError(f"The job's {what} has changed since the command began. Type the command again.")


def _write(folder: Path, predictions: Mapping[str, Sequence[Prediction]], others: Mapping[str, Any]) -> dict[str, str]:
    """Writes the predictions and the `others`, which are JSON files by name. Returns each file's checksum."""
    for name, rows in predictions.items():
        write_predictions(folder, name, rows)
    for name, content in others.items():
        write_json(folder / name, content)
    written = [*(f"predictions/{name}.jsonl" for name in predictions), *others]
    return {name: file_digest(folder / name) for name in written}
