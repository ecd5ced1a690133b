import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from imsl.config.types import Amount, Share, checked
from imsl.data.examples import CORRECT_ABOVE
from imsl.models.losses.base import ABSENT, StoryLoss, correct_and_wrong

EPSILON = 1e-8


def alpha_matters(grades: Sequence[float]) -> bool:
    """Whether α changes the loss of a story. With one correct and one wrong hypothesis, both have the same p."""
    correct = sum(grade > CORRECT_ABOVE for grade in grades)
    return 0 < correct < len(grades) and len(grades) > 2


class JointSoftmaxFocalLoss(StoryLoss):
    """IMSL's loss (Li et al. 2021, equations 3 to 6). Each of a story's K correct hypotheses shares one
    softmax with all the wrong ones. With `W = Σ exp(s)` over the wrong ones:

        correct n:  p = exp(s_n) / (exp(s_n) + W) + ε                        β = α
        wrong n:    p = 1 − (1/K) Σ_{j correct} exp(s_n) / (exp(s_j) + W) + ε    β = 1 − α
        loss = −Σ_n β (1 − p)^γ log p

    The mean is over stories that have both a correct and a wrong hypothesis.

    Args:
        gamma: γ, the focus on hard hypotheses. 0 is none.
        alpha: α, the weight of the correct hypotheses.

    >>> import torch
    >>> from imsl import JointSoftmaxFocalLoss
    >>> tie = JointSoftmaxFocalLoss(gamma=0)(torch.tensor([[0.0, 0.0]]), torch.tensor([[1.0, 0.0]]))
    >>> round(tie.item(), 3)  # ln 2
    0.693
    """

    @checked("loss")
    def __init__(self, gamma: Amount = 2.0, alpha: Share = 0.55) -> None:
        super().__init__()
        self.gamma = gamma
        self.alpha = alpha

    def terms(self, targets: Tensor, mask: Tensor) -> Tensor:
        correct, wrong = correct_and_wrong(targets, mask)
        return correct.any(1) & wrong.any(1)

    def values(self, scores: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        correct, wrong = correct_and_wrong(targets, mask)
        # Near the top wrong score, float32 keeps the small differences that matter.
        top = scores.masked_fill(~wrong, ABSENT).amax(1, keepdim=True).detach()
        scores = scores - torch.where(wrong.any(1, keepdim=True), top, 0)
        wrong_scores = scores.masked_fill(~wrong, ABSENT)
        margins = scores - wrong_scores.logsumexp(1, keepdim=True)
        log_win, log_lose = logsigmoid(margins), logsigmoid(-margins)

        def log_mean_over_correct(values: Tensor) -> Tensor:
            count = correct.sum(1, keepdim=True).clamp(min=1).to(values.dtype)
            return values.masked_fill(~correct, ABSENT).logsumexp(1, keepdim=True) - count.log()

        # A wrong hypothesis takes its share of what the correct ones lose. Its complement is summed
        # from what they win and what the other wrong ones take, since 1 − ŷ would round to zero.
        log_share, mean_lose = wrong_scores.log_softmax(1), log_mean_over_correct(log_lose)
        itself = torch.eye(scores.shape[1], dtype=torch.bool, device=scores.device)
        log_others = log_share[:, None, :].masked_fill(itself, ABSENT).logsumexp(2)
        mean_win = log_mean_over_correct(log_win).expand_as(scores)
        log_rejected = torch.stack((mean_win, mean_lose + log_others)).logsumexp(0)

        log_right = torch.where(correct, log_win, log_rejected).clamp(max=0)
        log_p = torch.logaddexp(log_right, torch.full_like(log_right, math.log(EPSILON))).clamp(max=0)
        error = torch.where(correct, log_lose, log_share + mean_lose).exp() - EPSILON
        # The floor keeps the gradient of error^γ finite for γ < 1.
        focus = error.clamp(min=EPSILON**2) ** self.gamma
        weights = self.alpha * correct + (1 - self.alpha) * wrong
        return -(weights * focus * log_p).sum(1)
