from torch import Tensor
from torch.nn.functional import softplus

from imsl.models.losses.base import StoryLoss, correct_and_wrong, differences


class PairCrossEntropyLoss(StoryLoss):
    """Cross-entropy of a softmax over two hypotheses, `ln(1 + exp(s_wrong − s_correct))`.

    The mean is over all (correct, wrong) pairs, so on ART's rows it is the usual multiple-choice loss.

    >>> import torch
    >>> round(PairCrossEntropyLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.474
    """

    def terms(self, targets: Tensor, mask: Tensor) -> Tensor:
        correct, wrong = correct_and_wrong(targets, mask)
        return correct[:, :, None] & wrong[:, None, :]

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return softplus(-differences(scores))
