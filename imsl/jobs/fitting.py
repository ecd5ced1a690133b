"""The step that trains a module: `Trainer.fit`, with the callbacks that watch it and the files that they leave."""

import math
import sys
from pathlib import Path
from typing import Any

import lightning as L

from imsl.data.files import atomic, write_json
from imsl.data.runs import DATA_MAP, KEPT
from imsl.data.tables.writing import write_table
from imsl.fast import graphs
from imsl.jobs.evaluating import Predictions
from imsl.models.batch import Item
from imsl.training.callbacks import BestWeights, LastValidation, TrainingSpeed
from imsl.training.data_map import DataMap
from imsl.training.datamodule import DataModule
from imsl.training.evaluation import gather_predictions
from imsl.training.module import SystemModule
from imsl.training.monitors import explaining_monitors
from imsl.training.trainer import RESUME_FILE
from imsl.training.training_set import as_rows

TRAINING_FILE = "logs/training.json"


class Fitting:
    """One module's training. The Trainer must be built with its `observers`, and then be given to `fit`."""

    def __init__(self, datamodule: DataModule, module: SystemModule, folder: Path) -> None:
        self.datamodule = datamodule
        self.module = module
        self.folder = folder
        self.config = datamodule.config

        split = datamodule.data.validation_split
        # Under trainer.limit_val_batches, a figure for part of the split would pass for that of the whole.
        module.split_metrics.fewest = len(datamodule.data.evaluation.get(split, ()))

        self.speed = TrainingSpeed()
        self.validation = LastValidation()
        self.data_map = DataMap(datamodule) if self.config.data_map.points else None
        self.best = BestWeights(f"{split}/accuracy")

        # In this order, the map's last point is taken before the best weights come back.
        self.observers: list[L.Callback] = [self.speed, self.validation]
        if self.data_map:
            self.observers.append(self.data_map)
        if self.config.checkpoint.select == "best":
            self.observers.append(self.best)

    def packs(self, trainer: L.Trainer) -> list[list[Item]]:
        """The items of every forward pass of training, on all ranks."""
        packs = []
        for epoch in self.datamodule.plan(trainer.world_size * trainer.accumulate_grad_batches):
            for step in epoch:
                packs += step
        return packs

    def fit(self, trainer: L.Trainer) -> Predictions:
        """Trains the module, from its checkpoint if it has one. Returns any predictions that need not be repeated."""
        checkpoint = self.folder / RESUME_FILE
        with explaining_monitors(trainer):
            trainer.fit(self.module, datamodule=self.datamodule, ckpt_path=checkpoint if checkpoint.exists() else None)

        kept_step = self.best.step if self.best.weights else trainer.global_step
        if trainer.is_global_zero:
            self._write_files(trainer, kept_step)
        # Evaluation can use the memory of the gradients and the graphs.
        self.module.zero_grad()
        graphs.release(self.module.backbone)

        # The last validation stands if it saw the final weights. A user's callback could have changed them since.
        is_current = self.validation.step == kept_step and not self.config.callbacks
        return gather_predictions(self.validation.batches if is_current else [])

    def times(self, trainer: L.Trainer) -> dict[str, Any]:
        """For run.json."""
        seconds = self.speed.seconds
        if not seconds:
            return {}
        rate = self.speed.tokens * trainer.world_size / seconds
        return {"train_seconds": round(seconds, 2), "tokens_per_second": round(rate)}

    def _write_files(self, trainer: L.Trainer, kept_step: int | None) -> None:
        """They are written now, since a job that is stopped while it predicts does not train again."""
        if self.config.checkpoint.select == "best" and not self.best.weights:
            print("Warning: no validation gave a figure, so the last weights are kept.", file=sys.stderr)
        steps = trainer.global_step
        steps_per_epoch = math.ceil(trainer.num_training_batches / trainer.accumulate_grad_batches)
        training = {"steps": steps, "epochs": steps / steps_per_epoch, "kept_step": kept_step}
        write_json(self.folder / TRAINING_FILE, training)

        if self.data_map:
            write_json(self.folder / DATA_MAP, self.data_map.as_json())
        repair = self.datamodule.repair
        if repair and repair.writes_examples:
            rows = as_rows(self.datamodule.training_examples, self.config, self.datamodule.data)
            with atomic(self.folder / KEPT) as draft:
                write_table(draft, list(rows[0]), rows)
