"""Dropout for the CPU, where PyTorch draws a mask one number at a time and on one thread."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

LEVELS = 2**16  # each value gets 16 random bits, so a rate is kept to within 0.00001


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """As `torch.nn.functional.dropout`. The mask follows from torch's seed, which resuming and checkpointing need."""
    dropped = round(p * LEVELS)
    if not (training and input.is_cpu and 0 < dropped < LEVELS) or inplace:
        return functional.dropout(input, p, training, inplace)
    count, seed = input.numel(), int(torch.randint(2**62, ()))
    bits = np.random.SFC64(seed).random_raw(-(-count // 4)).view(np.uint16)[:count]
    kept = torch.from_numpy((bits >= dropped).view(np.uint8)).view(input.shape)
    return _Masked.apply(input, kept, LEVELS / (LEVELS - dropped))


class _Masked(torch.autograd.Function):
    """Keeps one byte a value for the backward pass, where a product would keep four."""

    @staticmethod
    def forward(context: Any, values: Tensor, kept: Tensor, scale: float) -> Tensor:
        context.save_for_backward(kept)
        context.scale = scale
        return kept.to(values.dtype).mul_(values).mul_(scale)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (kept,) = context.saved_tensors
        return kept.to(gradient.dtype).mul_(gradient).mul_(context.scale), None, None


class BulkDropout(TorchFunctionMode):
    """Within it, a model's dropout is the one above, whether the model calls a module or the function."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return (dropout if func is functional.dropout else func)(*args, **kwargs or {})
