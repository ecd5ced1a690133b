"""What each rank of a job does: build the module, fit it, and score every example. Rank 0 writes the results."""

import math
import platform
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import lightning as L
import torch.distributed as dist
from lightning.pytorch.loggers import Logger

from imsl import __version__
from imsl.data.doubts import count_by_file, without_label_if_trained_on
from imsl.data.files import atomic, file_digest, remove, write_json
from imsl.data.runs import DATA_MAP, KEPT, Prediction, own_input_first, read_versioned, write_predictions
from imsl.data.tables.writing import write_table
from imsl.errors import InputError
from imsl.fast import graphs
from imsl.jobs.identity import code_of
from imsl.jobs.job import CheckedJob
from imsl.jobs.typed_keys import KeyUse
from imsl.models.batch import TEXT
from imsl.models.saved import MODEL_FOLDER, WEIGHTS, SavedModel
from imsl.models.tuning import is_trained
from imsl.training import hardware, weights
from imsl.training.accelerate import accelerate
from imsl.training.callbacks import BestWeights, LastValidation, TrainingSpeed
from imsl.training.context_data import ContextDataModule
from imsl.training.data_map import DataMap
from imsl.training.evaluation import Metrics, gather_predictions, metrics_of
from imsl.training.loggers import loggers_for
from imsl.training.monitors import explaining_monitors
from imsl.training.task import ModelTask, Task, WeightlessTask, open_task
from imsl.training.trainer import RESUME_FILE, build_trainer

TRAINING_FILE = "logs/training.json"
PACKAGES = ("torch", "lightning", "transformers", "hydra-core", "datasets", "torchmetrics", "wandb")


def run_rank(job: CheckedJob, folder: Path, group: str) -> dict[str, Any]:
    """Returns what run.json says of the finished job."""
    started, clock, config = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter(), job.config
    is_first = hardware.rank_and_count()[0] == 0
    hardware.claim(config, sharing=job.processes * len(job.environments))
    task = open_task(config)
    _require_unchanged(job, task)
    extra_files = task.extra_files() if is_first else {}  # first, so that a fault in them costs no training
    with hardware.cudnn_settings():
        training = Training(task, folder) if isinstance(task, ModelTask) else None
        # Only now, since a failed trial of a fast path starts the job again.
        with loggers_for(config, folder, job.name, group, job.variant, is_first) as loggers:
            predictions = training.run(loggers) if training else _predictions_without_a_model(task)
            if dist.is_initialized():
                dist.destroy_process_group()
            if is_first:
                measure = training.module.metrics if training else task.metrics
                metrics = _write(task, predictions, measure, extra_files, folder)
                for logger in loggers:
                    logger.log_metrics(metrics, training.trainer.global_step if training else 0)
                    logger.finalize("success")
    record = training.record() if training else {"execution": None, "precision": None, "kernels": None, "time": {}}
    record["time"] |= {"started": started, "seconds": round(time.perf_counter() - clock, 2)}
    versions = {"imsl": __version__, "python": platform.python_version(), **{name: version(name) for name in PACKAGES}}
    written = [*(f"predictions/{name}.jsonl" for name in predictions), *extra_files, "metrics.json"]
    files = {name: file_digest(folder / name) for name in written} if is_first else {}
    if is_first and (saved := folder / MODEL_FOLDER / WEIGHTS).exists():
        record["weights"] = file_digest(saved)
    record["doubts"] = count_by_file(predictions)
    return {**record, "versions": versions, "hardware": hardware.describe(config), "files": files}


def _predictions_without_a_model(task: WeightlessTask) -> dict[str, list[Prediction]]:
    """With the rows of the training data left out, as a module's `predict_step` leaves them out."""

    def marked(name: str, prediction: Prediction) -> Prediction:
        details = {**prediction.details, **task.data.training_mark(name, prediction.id)}
        return without_label_if_trained_on(replace(prediction, details=details))

    return {name: [marked(name, prediction) for prediction in rows] for name, rows in task.predict().items()}


def _require_unchanged(job: CheckedJob, task: Task) -> None:
    """A sweep checks all its jobs first. One that starts hours later must still be what its id says."""
    now = {"data": task.data.summary.fingerprint, "code": code_of(task.config, KeyUse.of(task))}
    then = {"data": job.facts["data"]["fingerprint"], "code": job.facts["code"]}
    if isinstance(task, ModelTask):
        now["model"], then["model"] = task.source.revision, job.facts["model"]["revision"]
    if changed := [what for what in now if now[what] != then[what]]:
        raise InputError(f"The job's {changed[0]} has changed since the command began. Type the command again.")


class Training:
    """A job's module and Trainer, with the fast paths applied. It takes up an interrupted job where it stopped."""

    def __init__(self, task: ModelTask, folder: Path, callbacks: Sequence[L.Callback] = ()) -> None:
        self.task, self.folder, self.data = task, folder, task.data
        self.truncated = int(self.data.encoded.tables[TEXT].truncated.sum())  # fills the caches before ranks meet
        self.module = module = task.create_module()
        if is_saved := (folder / MODEL_FOLDER / WEIGHTS).exists():  # the job was stopped while it predicted
            weights.load_into(module, SavedModel.open(folder / MODEL_FOLDER, True), task.omitted_weights(module))
        self.must_fit = task.config.trainer.takes_steps and is_trained(module) and not (is_saved or task.saved)
        # Under trainer.limit_val_batches, a figure for part of the split would pass for the whole.
        module.split_metrics.fewest = len(self.data.evaluation.get(self.data.validation_split, ()))
        self.speed, self.validation = TrainingSpeed(), LastValidation()
        self.best = BestWeights(f"{self.data.validation_split}/accuracy")
        selecting = [self.best] if task.config.checkpoint.select == "best" else []
        self.context_data = self.data if self.must_fit and isinstance(self.data, ContextDataModule) else None
        self.data_map = DataMap(self.context_data) if self.context_data and task.config.data_map.points else None
        # The map's last point is taken before the best weights come back.
        observers = [self.speed, self.validation, *filter(None, [self.data_map]), *selecting, *callbacks]
        self.trainer = trainer = build_trainer(module, folder, observers)
        plan = self.data.plan(trainer.world_size * trainer.accumulate_grad_batches) if self.must_fit else []
        packs = [pack for epoch in plan for step in epoch for pack in step]
        self.fast_paths = accelerate(task, module, packs, trainer.world_size > 1, folder)
        trainer.strategy.setup_environment()  # waits until every rank has passed its trials

    def run(self, loggers: list[Logger]) -> dict[str, list[Prediction]]:
        trainer, module, config = self.trainer, self.module, self.task.config
        trainer.loggers, resume_file = loggers, self.folder / RESUME_FILE
        if self.truncated and trainer.is_global_zero:
            print(f"Cut {self.truncated:,} of the inputs to backbone.max_length={config.backbone.max_length} tokens.")
        if self.must_fit:
            with explaining_monitors(trainer):
                trainer.fit(module, datamodule=self.data, ckpt_path=resume_file if resume_file.exists() else None)
            if trainer.is_global_zero:
                self._record_training()
            module.zero_grad()
            graphs.release(module.backbone)  # evaluation can use their memory
        if trainer.is_global_zero and config.checkpoint.keep and not (self.folder / MODEL_FOLDER / WEIGHTS).exists():
            self.task.save(module, self.folder / MODEL_FOLDER)
            remove(resume_file)
        predictions = self.predict()
        if trainer.is_global_zero:
            remove(resume_file)
        return predictions

    def _record_training(self) -> None:
        """In a file, since a job that is stopped while it predicts does not train again."""
        trainer, steps = self.trainer, self.trainer.global_step
        if self.task.config.checkpoint.select == "best" and not self.best.weights:
            print("Warning: no validation gave a figure, so the last weights are kept.", file=sys.stderr)
        epochs = steps / math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
        kept = self.best.step if self.best.weights else steps
        write_json(self.folder / TRAINING_FILE, {"steps": steps, "epochs": epochs, "kept_step": kept})
        if self.data_map:
            write_json(self.folder / DATA_MAP, self.data_map.as_json())
        if (data := self.context_data) and data.repair and data.repair.writes_examples:
            rows = data.rows_of([example.example for example in data.training_examples])
            with atomic(self.folder / KEPT) as draft:
                write_table(draft, list(rows[0]), rows)

    def predict(self) -> dict[str, list[Prediction]]:
        """The last validation is not repeated if it saw the final weights, which a user's callback could change."""
        final_step = self.best.step if self.best.weights else self.trainer.global_step
        is_current = self.validation.step == final_step and not self.task.config.callbacks
        found = gather_predictions(self.validation.batches if is_current else [])
        if left := [name for name, rows in self.data.evaluation.items() if len(found.get(name, ())) < len(rows)]:
            self.data.trainer = self.trainer  # as Lightning does for a data module that it is given
            found |= gather_predictions(self.trainer.predict(self.module, self.data.loader(left)) or [])
        return {name: found.get(name, []) for name in self.data.evaluation}

    def record(self) -> dict[str, Any]:
        config, seconds = self.task.config, self.speed.seconds
        rate = round(self.speed.tokens * self.trainer.world_size / seconds) if seconds else None
        return {
            "execution": config.execution,
            "precision": config.trainer.precision,
            "kernels": config.backbone.kernels,
            "fast_paths": self.fast_paths,
            "truncated_inputs": self.truncated,
            "training": read_versioned(self.folder / TRAINING_FILE) or None,
            "time": {"train_seconds": round(seconds, 2), "tokens_per_second": rate} if seconds else {},
        }


def _write(
    task: Task, predictions: dict[str, list[Prediction]], measure: Metrics, extra: Mapping[str, Any], folder: Path
) -> dict[str, float]:
    for name, rows in predictions.items():
        write_predictions(folder, name, rows)
    for warning in task.warnings(predictions):
        print(f"Warning: {warning}", file=sys.stderr)
    metrics = own_input_first(metrics_of(predictions, measure), task.data.summary.condition)
    for name, content in {**extra, "metrics.json": metrics}.items():
        write_json(folder / name, content)
    return metrics
