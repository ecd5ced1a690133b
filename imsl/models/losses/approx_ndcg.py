import torch
from torch import Tensor

from imsl.models.losses.base import StoryLoss, differences, normalised_gains


class ApproxNDCGLoss(StoryLoss):
    """ApproxNDCG (Qin et al. 2010): `−Σ G_i / log2(1 + ρ_i)`, with the soft rank `ρ_i = 1 + Σ_{j≠i} σ(s_j − s_i)`.

    >>> round(ApproxNDCGLoss()(torch.tensor([[0.5, 0.0]]), torch.tensor([[1.0, 0.0]])).item(), 3)
    -0.8
    """

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        others = mask[:, None, :] & ~torch.eye(scores.shape[1], dtype=torch.bool, device=scores.device)
        ranks = 1 + ((-differences(scores)).sigmoid() * others).sum(2)
        return -(normalised_gains(targets) / torch.log2(1 + ranks)).sum(1)
