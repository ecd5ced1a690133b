"""What the losses share: a mean over terms, masks in place of shapes that depend on the data."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from imsl.data.examples import CORRECT_ABOVE

# Stands for log 0. Unlike -inf, it gives finite gradients where a whole row is masked.
ABSENT = -1e30


class StoryLoss(nn.Module, ABC):
    """The mean of `values` wherever `terms` is true: stories, or pairs of hypotheses."""

    @abstractmethod
    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor: ...

    def terms(self, targets: Tensor, mask: Tensor) -> Tensor:
        return mask.any(1)

    def count(self, targets: Tensor, mask: Tensor) -> Tensor:
        """How many terms the mean has. Under DDP, it weighs a rank's loss in the global batch."""
        return self.terms(targets, mask).sum()

    def forward(self, scores: Tensor, targets: Tensor, mask: Tensor | None = None) -> Tensor:
        """The loss, a scalar in at least float32.

        Args:
            scores: [stories, hypotheses].
            targets: Grades from 0 to 1, of the same shape.
            mask: False at padding. By default there is none.

        >>> import imsl
        >>> scores, targets = torch.tensor([[0.0, 0.0, 9.0]]), torch.tensor([[1.0, 0.0, 0.0]])
        >>> round(imsl.JointSoftmaxFocalLoss(gamma=0)(scores, targets, torch.tensor([[1, 1, 0]])).item(), 3)
        0.693
        """
        mask = torch.ones_like(scores, dtype=torch.bool) if mask is None else mask.bool()
        if scores.ndim != 2 or not scores.shape == targets.shape == mask.shape:
            shapes = ", ".join(str(list(tensor.shape)) for tensor in (scores, targets, mask))
            raise ValueError(f"scores, targets and mask must all be [stories, hypotheses], not {shapes}")
        dtype = torch.promote_types(scores.dtype, torch.float32)
        with torch.autocast(scores.device.type, enabled=False):
            scores, targets = (torch.where(mask, tensor.to(dtype), 0) for tensor in (scores, targets))
            terms = self.terms(targets, mask)
            return torch.where(terms, self.values(scores, targets, mask), 0).sum() / terms.sum().clamp(min=1)


class PairLoss(StoryLoss, ABC):
    """A mean over the pairs (i, j) in which hypothesis i has the higher grade."""

    def terms(self, targets: Tensor, mask: Tensor) -> Tensor:
        return (differences(targets) > 0) & mask[:, :, None] & mask[:, None, :]


def differences(values: Tensor) -> Tensor:
    """[stories, i, j]: value i less value j."""
    return values[:, :, None] - values[:, None, :]


def correct_and_wrong(targets: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    correct = targets > CORRECT_ABOVE
    return correct & mask, ~correct & mask


def normalised_gains(targets: Tensor) -> Tensor:
    """`(2^y − 1) / IDCG`; zero throughout a story with no positive grade."""
    gains = 2**targets - 1
    ranks = torch.arange(1, targets.shape[1] + 1, device=targets.device, dtype=targets.dtype)
    ideal = (gains.sort(1, descending=True).values / torch.log2(1 + ranks)).sum(1, keepdim=True)
    return gains / ideal.clamp(min=1e-12)
