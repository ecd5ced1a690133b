from torch import Tensor

from imsl.models.losses.base import PairLoss, differences


class HingeLoss(PairLoss):
    """Ranking SVM (Herbrich et al. 2000): `max(0, 1 − (s_i − s_j))` for each pair with `y_i > y_j`.

    >>> import torch
    >>> round(HingeLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    0.5
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        return (1 - differences(scores)).relu()
