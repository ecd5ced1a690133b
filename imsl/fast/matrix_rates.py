"""How fast this machine multiplies matrices, which bounds the speed of any transformer on it."""

import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import linear

from imsl.fast.onednn import product

REPEATS = 10


def matrix_rates(device: str, dtype: torch.dtype) -> dict[str, float]:
    """The best FLOP/s of a large product, for each kind of kernel that there is for this type."""
    size, name = 8192 if device == "cuda" else 1536, str(dtype).removeprefix("torch.")
    kernels: dict[str, Callable[[Tensor, Tensor], Tensor]] = {name: linear}
    if device == "cpu" and dtype == torch.float32 and torch.backends.mkldnn.is_available():
        kernels[f"{name} with oneDNN"] = product
    matrix = torch.randn(size, size, device=device, dtype=dtype)

    def best_seconds(kernel: Callable[[Tensor, Tensor], Tensor]) -> float:
        times: list[float] = []
        while len(times) < REPEATS and sum(times) < 1:  # an emulated type can take seconds a product
            started = time.perf_counter()
            kernel(matrix, matrix)[0, 0].item()
            times.append(time.perf_counter() - started)
        return min(times)

    return {name: 2 * size**3 / best_seconds(kernel) for name, kernel in kernels.items()}
