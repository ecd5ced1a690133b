"""The training module that both studies build on: the step, the optimiser, and gathering what was scored."""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightning as L
import torch
import torch.distributed as dist
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torchmetrics import MeanMetric

from imsl.core.backbone import Backbone
from imsl.core.batch import Batch, Item
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.tokens import TokenTable

Output = dict[str, tuple[float, ...]]  # for one example: "scores", and whatever else its task measures
Outputs = dict[tuple[int, ...], Output]  # by the example's rows

AGAINST_DIVERGENCE = "Lower optimizer.lr, or set trainer.precision=32-true."


@dataclass(frozen=True)
class Optimization:
    """AdamW, with a linear warm-up over the share `warmup` of the steps."""

    lr: float = 1e-5
    head_lr: float | None = None  # for the weights outside the backbone; `lr` if not given
    weight_decay: float = 0.01
    warmup: float = 0.06
    schedule: str = "linear"

    def __post_init__(self) -> None:
        require_number("optimizer.lr", self.lr, 0)
        require_number("optimizer.head_lr", self.head_lr or 0, 0)
        require_number("optimizer.weight_decay", self.weight_decay, 0)
        require_number("optimizer.warmup", self.warmup, 0, 1)
        require_choice("optimizer.schedule", self.schedule, ("linear", "constant"))

    def factor(self, step: int, steps: int) -> float:
        warmup_steps = math.ceil(self.warmup * steps)
        if step < warmup_steps:
            return (step + 1) / warmup_steps
        return 1.0 if self.schedule == "constant" else max(0.0, (steps - step) / max(1, steps - warmup_steps))


class TaskModule(L.LightningModule, ABC):
    can_replay = True  # False where the backbone is called more than once a step, or on a second pack
    reads = "tokens"  # of the backbone: each token's state, only the `pooled` one, or its own head's `logits`

    def __init__(self, backbone: Backbone, optimization: Optimization, seed: int = 0) -> None:
        super().__init__()
        self.backbone, self.optimization, self.seed = backbone, optimization, seed
        self.outputs: Outputs = {}  # everything scored with the present weights, from all ranks
        self.validation_metrics: Callable[[Outputs], Mapping[str, float]] = lambda outputs: {}
        self.trained_tokens, self.train_seconds = 0, 0.0
        self.untouched: set[Tensor] = set()  # frozen pretrained weights, which a run need not store again
        self._unshared: Outputs = {}
        self._recent_loss = MeanMetric(nan_strategy="disable")

    @abstractmethod
    def batch_loss(self, batch: Batch) -> Tensor:
        """The mean over the batch's `loss_terms`."""

    @abstractmethod
    def score(self, batch: Batch) -> list[Output]:
        """One output for each of `batch.items`."""

    def loss_terms(self, items: Sequence[Item], tables: Mapping[str, TokenTable]) -> int:
        return len(items)

    def pretrained_parameters(self) -> set[Tensor]:
        """Those that learn at `lr`. The rest are new, and learn at `head_lr`."""
        return set(self.backbone.parameters())

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        loss = self.batch_loss(batch) * batch.weight
        self._recent_loss.update(loss.detach(), torch.ones_like(loss))
        return loss

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        if batch.items:
            self._unshared.update(zip((item.rows for item in batch.items), self.score(batch), strict=True))

    def predict_step(self, batch: Batch, batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def on_train_start(self) -> None:
        self._clock = time.perf_counter()

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        self.outputs = {}
        self.trained_tokens += batch.real_tokens
        # Dropout depends on the place in the run alone, so a resumed run repeats it.
        seed = random.Random(f"{self.seed}/{self.current_epoch}/{batch_idx}/{self.global_rank}").getrandbits(62)
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        trainer: Any = self.trainer  # Lightning sets log_every_n_steps without declaring it
        ends_step = (batch_idx + 1) % trainer.accumulate_grad_batches == 0
        is_due = ends_step and self.global_step % max(1, trainer.log_every_n_steps) == 0
        if is_due or trainer.is_last_batch or self.global_step == trainer.max_steps:
            self._log_loss()
        now = time.perf_counter()
        self.train_seconds += now - self._clock
        self._clock = now

    def _log_loss(self) -> None:
        """Reading the loss makes the host wait for the device, so it is done only now and then."""
        loss = float(self._recent_loss.compute())
        self._recent_loss.reset()
        if not math.isfinite(loss):
            raise InputError(f"The loss is {loss} at step {self.global_step}. {AGAINST_DIVERGENCE}")
        self.trainer.progress_bar_metrics["loss"] = loss
        rate = self.trainer.optimizers[0].param_groups[0]["lr"]
        for logger in self.loggers:
            logger.log_metrics({"train/loss": loss, "train/learning_rate": rate}, self.global_step)

    def on_validation_epoch_end(self) -> None:
        self._share_outputs()
        metrics = self.validation_metrics(self.outputs)
        self.log_dict(metrics, logger=False)
        self.trainer.progress_bar_metrics.update({k: v for k, v in metrics.items() if k.endswith("/accuracy")})
        for logger in self.loggers:
            logger.log_metrics(dict(metrics), self.global_step)
        self._clock = time.perf_counter()

    def on_predict_epoch_end(self) -> None:
        self._share_outputs()

    def _share_outputs(self) -> None:
        shares = [self._unshared] * self.trainer.world_size
        if self.trainer.world_size > 1:
            with torch.inference_mode(False):
                dist.all_gather_object(shares, self._unshared)
        for share in shares:
            if not all(math.isfinite(score) for output in share.values() for score in output["scores"]):
                raise InputError(f"The model's scores are not finite. {AGAINST_DIVERGENCE}")
            self.outputs.update(share)
        self._unshared = {}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Frozen weights are loaded anew when a job resumes. Those of a 7B model would be 14 GB every time."""
        for name in self._frozen_weights():
            del checkpoint["state_dict"][name]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = self._frozen_weights() | checkpoint["state_dict"]

    def _frozen_weights(self) -> dict[str, Tensor]:
        return {name: w for name, w in self.named_parameters(remove_duplicate=False) if not w.requires_grad}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        settings = self.optimization
        pretrained = self.pretrained_parameters()
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for weight in self.parameters():
            if weight.requires_grad:
                rate = settings.lr if weight in pretrained or settings.head_lr is None else settings.head_lr
                decay = settings.weight_decay if weight.ndim > 1 else 0.0
                groups.setdefault((rate, decay), []).append(weight)
        # The fused kernel unscales float16 gradients itself, which would be after clipping.
        fused = self.trainer.precision != "16-mixed"
        optimizer = torch.optim.AdamW(
            [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()],
            fused=fused,
            foreach=not fused,
        )
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: settings.factor(step, steps))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        # Lightning's own clipping refuses a fused optimiser under mixed precision.
        if gradient_clip_val:
            by_value = gradient_clip_algorithm == "value"
            clip = torch.nn.utils.clip_grad_value_ if by_value else torch.nn.utils.clip_grad_norm_
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            clip(weights, gradient_clip_val, foreach=True)

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: torch.optim.Optimizer) -> None:
        # A gradient that starts as None becomes the graph's own buffer, which the next replay overwrites.
        keep_tensors = self.backbone.reuses_gradients and self.trainer.accumulate_grad_batches > 1
        optimizer.zero_grad(set_to_none=not keep_tensors)
        if keep_tensors:
            for weight in self.backbone.parameters():
                if weight.requires_grad and weight.grad is None:
                    weight.grad = torch.zeros_like(weight)
