import torch
from torch import Tensor

from imsl.models.losses.base import ABSENT, StoryLoss, differences


class ListMLELoss(StoryLoss):
    """ListMLE (Xia et al. 2008): the Plackett–Luce negative log-likelihood of a story's order by grade.

    Equal grades are taken in the order given. Training shuffles the hypotheses of every story, so ties
    are broken at random, and in the same way on any number of ranks.

    >>> round(ListMLELoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.474
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        positions = torch.arange(scores.shape[1], device=scores.device)
        lead = differences(targets)
        not_yet_chosen = ((lead > 0) | ((lead == 0) & (positions[:, None] <= positions))) & mask[:, None, :]
        surprise = (-differences(scores)).masked_fill(~not_yet_chosen, ABSENT).logsumexp(2)
        return surprise.masked_fill(~mask, 0).sum(1)
