from torch import Tensor

from imsl.models.losses.base import ABSENT, StoryLoss, correct_and_wrong


class CrossEntropyLoss(StoryLoss):
    """`−log p`, where p is the softmax's mass on the correct hypotheses: the usual loss for multiple choice.

    >>> import torch
    >>> round(CrossEntropyLoss()(torch.zeros(1, 4), torch.tensor([[1.0, 0, 0, 0]])).item(), 3)
    1.386
    """

    def terms(self, targets: Tensor, mask: Tensor) -> Tensor:
        return correct_and_wrong(targets, mask)[0].any(1)

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        correct, _ = correct_and_wrong(targets, mask)
        return scores.masked_fill(~mask, ABSENT).logsumexp(1) - scores.masked_fill(~correct, ABSENT).logsumexp(1)
