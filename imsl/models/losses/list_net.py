from torch import Tensor

from imsl.models.losses.base import ABSENT, StoryLoss


class ListNetLoss(StoryLoss):
    """ListNet (Cao et al. 2007): `−Σ softmax(y) · ln softmax(s)` for each story.

    >>> import torch
    >>> round(ListNetLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.609
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        wanted = targets.masked_fill(~mask, ABSENT).softmax(1)
        return -(wanted * scores.masked_fill(~mask, ABSENT).log_softmax(1).masked_fill(~mask, 0)).sum(1)
