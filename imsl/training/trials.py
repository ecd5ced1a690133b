"""Trying a fast path against the plain one on a real batch: the same loss and gradients, or else the same scores."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from imsl.models.batch import Batch
from imsl.training.module import SystemModule

# Of a quantity's norm. Adding in another order costs float32 about 1e-5.
FLOAT32_TOLERANCE = 2e-3
# How far half precision strays depends on the model, so a fast path may stray a few times as far as the plain one.
HALF_TOLERANCE, TIMES_THE_PLAIN_ERROR = 0.1, 3
# But no further than this, which is also the limit for half precision itself.
WIDEST_TOLERANCE = 0.3
# A sum of log-probabilities strays far less than a gradient does, and is not far off even under a wrong mask.
LIKELIHOOD_TOLERANCE = 0.03

Observation = dict[str, list[Tensor]]


class MismatchError(Exception):
    """A fast path ran, and gave another result than the plain one."""


class Trial:
    """Compares a module with what it gave while it was still plain, which is when the trial must be made.

    Args:
        module: The job's module.
        batches: The trial runs on the first, unless `calibrate` finds that one unfit.
        half: The type that the job's autocast uses, if any.
        trains: Whether to compare the loss and the gradients, in place of the scores.
    """

    def __init__(self, module: SystemModule, batches: Sequence[Batch], half: torch.dtype | None, trains: bool) -> None:
        self.module, self.half, self.trains = module, half, trains
        self.batch = batches[0]
        self._batches = batches
        # Weights that are themselves in half precision give no exact result to measure rounding by.
        self._exact = all(weight.dtype == torch.float32 for weight in module.parameters())
        self._expected = self._observe(None if self._exact else half)
        self._limits = dict.fromkeys(self._expected, WIDEST_TOLERANCE if half else FLOAT32_TOLERANCE)

    def calibrate(self) -> None:
        """In half precision, sees what rounding alone does to the plain path, and sets the limits by that.

        On some texts, rounding changes most of a sound model's gradient: RoBERTa-large has many such. They cannot tell
        a fault from rounding, so the trial moves on to the first batch that is steady, or else to the steadiest.
        """
        if not (self.half and self._exact):
            return
        tried = []
        for batch in self._batches:
            self._move_to(batch)
            errors = self._errors()
            tried.append((batch, errors))
            if _largest(errors) <= HALF_TOLERANCE:
                break

        batch, errors = min(tried, key=lambda pair: _largest(pair[1]))
        self._move_to(batch)
        for name, error in errors.items():
            self._limits[name] = min(WIDEST_TOLERANCE, HALF_TOLERANCE + TIMES_THE_PLAIN_ERROR * error)

    def compare(self, at_most: float = WIDEST_TOLERANCE) -> float:
        """The module's largest relative error, as it is now. Raises if that is more than rounding."""
        errors = self._errors()
        for name, error in errors.items():
            if not error <= min(self._limits[name], at_most):  # so also where it is NaN
                raise MismatchError(f"{name} differed from the plain path's by {error:.1%}")
        return _largest(errors)

    def _move_to(self, batch: Batch) -> None:
        if batch is not self.batch:
            self.batch = batch
            self._expected = self._observe(None)

    def _errors(self) -> dict[str, float]:
        found, errors = self._observe(self.half), {}
        for name, expected in self._expected.items():
            size = torch.nn.utils.get_total_norm(expected)
            if size.isfinite():  # a job that diverges at once is the training loop's to report
                distance = torch.stack([(a - b).norm() for a, b in zip(found[name], expected, strict=True)]).norm()
                errors[name] = float(distance / size.clamp(min=1e-6))
        return errors

    def _observe(self, half: torch.dtype | None) -> Observation:
        module = self.module
        with without_dropout(module), torch.random.fork_rng([]):
            if not self.trains:
                with torch.no_grad(), autocast(self.batch, half):
                    return {"the scores": [module(self.batch).float()]}
            loss, gradients = loss_and_gradients(module, self.batch, half)
        # Apart, or a head's large gradients could hide a fault in the backbone's.
        below = set(module.backbone.parameters())
        observation = {"the loss": [loss]}
        for weight, gradient in gradients.items():
            name = "the backbone's gradient" if weight in below else "the head's gradient"
            observation.setdefault(name, []).append(gradient)
        return observation


def _largest(errors: dict[str, float]) -> float:
    """An overflow gives NaN, which counts as the worst."""
    return max((math.inf if math.isnan(error) else error for error in errors.values()), default=0.0)


def loss_and_gradients(
    module: SystemModule, batch: Batch, half: torch.dtype | None
) -> tuple[Tensor, dict[Tensor, Tensor]]:
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    with autocast(batch, half):
        loss = module.batch_loss(batch)
    gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
    return loss.detach(), dict(zip(weights, gradients, strict=True))


def autocast(batch: Batch, half: torch.dtype | None) -> torch.autocast:
    return torch.autocast(batch.mask.device.type, half, enabled=half is not None)


@contextmanager
def without_dropout(module: nn.Module) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    for part in modes:
        part.training = isinstance(part, nn.RNNBase)  # cuDNN has a backward pass only for those in training mode
    try:
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode
