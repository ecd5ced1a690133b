"""The LightningModule that systems build on: its steps, what it logs, and its optimiser."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import lightning as L
import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.optim import Optimizer
from torchmetrics import MeanMetric

from imsl.config.schema import JobConfig
from imsl.data.doubts import without_label_if_trained_on
from imsl.data.examples import Output
from imsl.data.metrics import class_metrics
from imsl.errors import InputError
from imsl.models.backbone import Backbone
from imsl.models.batch import Batch, Item
from imsl.training.callbacks import SeedEachBatch
from imsl.training.evaluation import ON_DIVERGENCE, Metrics, Rows, SplitMetrics
from imsl.training.optimization import create_optimizer, rate_factor
from imsl.training.restorable import system_from_checkpoint

__all__ = ["SystemModule"]

LIGHTNING_DEFAULT_EPOCHS = 1000


class SystemModule(L.LightningModule, ABC):
    """A model that any Trainer can fit, validate, test and predict with. A subclass gives `batch_loss` and `score`.

    It logs `train/loss`, the mean since it was last logged, and `SPLIT/NAME` for each of its `metrics`. The steps of
    evaluation return a dict for each example: its line of the predictions file, with `split` and `line`.

    Args:
        backbone: The pretrained model.
        config: Gives the optimiser and the seed, and becomes `hparams`.
    """

    can_replay = True  # False where the backbone is called more than once a step, or on a second pack
    reads = "tokens"  # of the backbone: each token's state, only the `pooled` one, or its own head's `logits`
    metrics = staticmethod(class_metrics)

    def __init__(self, backbone: Backbone, config: JobConfig) -> None:
        super().__init__()
        self.save_hyperparameters(config.to_dict())
        self.backbone = backbone
        self.config = config
        self.recent_loss = MeanMetric(nan_strategy="disable")
        self.split_metrics = SplitMetrics(self.metrics)

    @abstractmethod
    def batch_loss(self, batch: Batch) -> Tensor:
        """The batch's loss: a mean over as many terms as `loss_terms` counts."""

    def score(self, batch: Batch) -> list[Output]:
        """One output for each of `batch.items`. By default, its scores are its row of the forward pass."""
        return [{"scores": tuple(scores)} for scores in self(batch).float().tolist()]

    def measure_with(self, metrics: Metrics) -> None:
        """Makes the module log those metrics in place of its class's own."""
        self.metrics = self.split_metrics.measure = metrics  # type: ignore[assignment]

    def loss_terms(self, items: Sequence[Item]) -> int:
        """How many terms the loss averages for those items. Batches of one step are weighted by that."""
        return len(items)

    def pretrained_parameters(self) -> set[Tensor]:
        """The weights that learn at `lr`. The rest are new, and learn at `head_lr`."""
        return {weight for weight in self.backbone.parameters() if weight not in self.backbone.new_weights}

    def frozen_state(self) -> dict[str, Tensor]:
        """The weights that are not trained, by name. A checkpoint need not hold them."""
        return {name: w for name, w in self.named_parameters(remove_duplicate=False) if not w.requires_grad}

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: Any,
        map_location: Any = "cpu",
        *,
        strict: bool = True,
        trust_code: bool = False,
        **changes: Any,
    ) -> Any:
        """Builds the module from the config in the checkpoint, and loads its weights.

        Args:
            checkpoint_path: A checkpoint of a module from `imsl.build`, or of a job.
            map_location: The device to put the module on.
            strict: Whether every weight must be in the checkpoint.
            trust_code: Allow a config that names code from outside this project.
            changes: Other values for keys of the config, such as `**{"optimizer.lr": 1e-5}`.
        """
        system, checkpoint = system_from_checkpoint(
            checkpoint_path, cls.CHECKPOINT_HYPER_PARAMS_KEY, trust_code, changes
        )
        module = system.create_module()
        if not isinstance(module, cls):
            raise InputError(f"The checkpoint's system builds a {type(module).__name__}, not a {cls.__name__}.")
        module.on_load_checkpoint(checkpoint)
        module.load_state_dict(checkpoint["state_dict"], strict)
        return module.to(map_location)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = self.frozen_state() | checkpoint["state_dict"]  # a job's checkpoints leave them out

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.batch_loss(batch) * self._share_of_step(batch)
        self.recent_loss.update(loss.detach(), torch.ones_like(loss))
        # Reading the loss makes the host wait for the device, so it is done only as often as the Trainer logs.
        trainer: Any = self.trainer  # Lightning sets log_every_n_steps without declaring it
        ends_step = (batch_idx + 1) % trainer.accumulate_grad_batches == 0
        if ends_step and (self.global_step + 1) % max(1, trainer.log_every_n_steps) == 0:
            self._log_loss()
            self.recent_loss.reset()
        elif batch_idx == 0:  # so that a callback finds the key from the start
            self._log_loss()
        return loss

    def on_train_epoch_end(self) -> None:
        if self.recent_loss.update_called:
            self._log_loss()
            self.recent_loss.reset()

    def predict_step(self, batch: Batch, batch_idx: int = 0) -> Rows:
        rows = []
        outputs = self.score(batch) if batch.items else ()
        for origins, output in zip(batch.origins, outputs, strict=True):
            for split, line, example, details in origins:
                prediction = without_label_if_trained_on(example.prediction(**output, **details))
                rows.append({"split": split, "line": line, **prediction.to_dict()})
        return rows

    def validation_step(self, batch: Batch, batch_idx: int) -> Any:
        rows = self.predict_step(batch)
        self.split_metrics.update(rows)
        return rows

    def on_validation_epoch_end(self) -> None:
        self.split_metrics.across_ranks = self.trainer.world_size > 1
        for key, value in self.split_metrics.compute().items():
            self._log(key, value, prog_bar=key.endswith("/accuracy"))
        self.split_metrics.reset()

    def test_step(self, batch: Batch, batch_idx: int) -> Any:
        return self.validation_step(batch, batch_idx)

    def on_test_epoch_end(self) -> None:
        self.on_validation_epoch_end()

    def configure_callbacks(self) -> list[L.Callback]:
        has_one = any(isinstance(callback, SeedEachBatch) for callback in self.trainer.callbacks)  # type: ignore[attr-defined]
        return [] if has_one else [SeedEachBatch()]

    def configure_optimizers(self) -> OptimizerLRScheduler:
        # The fused kernel unscales float16 gradients itself, which would be after clipping.
        fused = self.trainer.precision != "16-mixed"
        optimizer = create_optimizer(self.config.optimizer, self.parameters(), self.pretrained_parameters(), fused)

        settings = self.config.optimizer
        steps = self.trainer.estimated_stepping_batches
        if self.trainer.max_steps == -1 and self.trainer.max_epochs in (-1, LIGHTNING_DEFAULT_EPOCHS):
            # No end was given, so the rate warms up as it would in a single epoch, and then stays.
            settings = settings.replace({"schedule": "constant"})
            steps = len(self.trainer.datamodule.plan()[0]) if self.trainer.datamodule else 1  # type: ignore[attr-defined]
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: rate_factor(settings, step, int(steps)))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self, optimizer: Optimizer, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        """Clips at the Trainer's limit, or else the config's. Lightning's own clipping refuses a fused optimiser."""
        limit = self.config.trainer.gradient_clip_val if gradient_clip_val is None else gradient_clip_val
        if not limit:
            return
        weights = []
        for group in optimizer.param_groups:
            weights += group["params"]
        if gradient_clip_algorithm == "value":
            torch.nn.utils.clip_grad_value_(weights, limit, foreach=True)
        else:
            torch.nn.utils.clip_grad_norm_(weights, limit, foreach=True)

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Optimizer) -> None:
        # A gradient that starts as None becomes a CUDA graph's own buffer, which the next replay overwrites.
        keep_tensors = self.backbone.execution.reuses_gradients and self.trainer.accumulate_grad_batches > 1
        optimizer.zero_grad(set_to_none=not keep_tensors)
        if keep_tensors:
            for weight in self.backbone.parameters():
                if weight.requires_grad and weight.grad is None:
                    weight.grad = torch.zeros_like(weight)

    def _share_of_step(self, batch: Batch) -> float:
        """DDP and accumulation average the batches' losses. This factor makes that the mean over the whole step."""
        if len(batch.step) < 2:
            return 1.0
        own_terms = self.loss_terms(batch.items) if batch.items else 0
        all_terms = sum(self.loss_terms(items) for items in batch.step if items)
        return own_terms * len(batch.step) / max(1, all_terms)

    def _log_loss(self) -> None:
        loss = float(self.recent_loss.compute())
        if not math.isfinite(loss):
            raise InputError(f"The loss is {loss} at step {self.global_step}. {ON_DIVERGENCE}")
        self._log("train/loss", loss, prog_bar=True)
        self._log("train/learning_rate", self.trainer.optimizers[0].param_groups[0]["lr"])

    def _log(self, key: str, value: float, prog_bar: bool = False) -> None:
        """Logs a value in full precision. The ranks agree on it already, so their maximum is that value."""
        dtype = torch.float32 if self.device.type == "mps" else torch.float64  # Apple's GPUs have no float64
        exact = torch.tensor(value, dtype=dtype, device=self.device)
        self.log(key, exact, prog_bar, reduce_fx="max", sync_dist=True, batch_size=1)
