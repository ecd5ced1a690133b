"""Dropout for the CPU, where drawing a mask costs several times as much as applying it.

A mask is a window, at a random offset, on one long row of independent draws. So its values are independent of each
other, it costs nothing to make, and the backward pass keeps no copy of it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

OFFSETS = 2**20  # so two masks are the same about once in a million


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """As `torch.nn.functional.dropout`."""
    if not (training and input.is_cpu and 0 < p < 1) or inplace:
        return functional.dropout(input, p, training, inplace)
    return input * mask_like(input, p)


def mask_like(values: Tensor, rate: float) -> Tensor:
    """Zeros at that rate, and 1 / (1 − rate) elsewhere. It follows from torch's seed, as resuming needs."""
    offset, count = int(torch.randint(OFFSETS, ())), values.numel()
    draws = _draws(rate, values.dtype, 2 ** math.ceil(math.log2(OFFSETS + count)))
    return draws[offset : offset + count].view(values.shape)


@lru_cache(maxsize=8)
def _draws(rate: float, dtype: torch.dtype, count: int) -> Tensor:
    with torch.inference_mode(False):
        kept = np.random.default_rng(0).random(count, np.float32) >= rate
        return torch.from_numpy(kept).to(dtype).div_(1 - rate)


class BulkDropout(TorchFunctionMode):
    """Within it, a model's dropout is the one above, whether the model calls a module or the function."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return (dropout if func is functional.dropout else func)(*args, **kwargs or {})
