import math

import torch
from torch import Tensor
from torch.nn.functional import softplus

from imsl.models.losses.base import ABSENT, PairLoss, differences, normalised_gains


class LambdaRankLoss(PairLoss):
    """LambdaRank (Burges et al. 2006): `−w · log2 σ(s_i − s_j)` for each pair with `y_i > y_j`.

    `w = |G_i − G_j| · |1/log2(1 + r_i) − 1/log2(1 + r_j)|` is the change in NDCG if the two swapped
    ranks. Equal scores are ranked in the order given.

    >>> round(LambdaRankLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.252
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        order = scores.masked_fill(~mask, ABSENT).argsort(dim=1, descending=True, stable=True)
        discounts = 1 / torch.log2(2 + order.argsort(1).to(scores.dtype))
        weights = differences(normalised_gains(targets)).abs() * differences(discounts).abs()
        return weights * softplus(-differences(scores)) / math.log(2)
