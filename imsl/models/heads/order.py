"""Reversing each story's hypotheses without asking the device how many there are."""

import torch
from torch import Tensor


def reverse(values: Tensor, mask: Tensor) -> Tensor:
    """`values` [stories, hypotheses, ...] with the real hypotheses backwards and the padding where it was."""
    positions = torch.arange(mask.shape[1], device=mask.device)
    mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
    return values[torch.arange(len(mask), device=mask.device)[:, None], mirrored]
