from torch import Tensor
from torch.nn.functional import softplus

from imsl.models.losses.base import PairLoss, differences


class RankNetLoss(PairLoss):
    """RankNet (Burges et al. 2005): `ln(1 + exp(−(s_i − s_j)))` for each pair with `y_i > y_j`.

    >>> import torch
    >>> round(RankNetLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.474
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return softplus(-differences(scores))
