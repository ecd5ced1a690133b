"""Attention over packed sequences on a CPU, with its backward pass written out.

PyTorch's fused CPU kernel has no dropout and is slow on short sequences, and what it falls back to copies each
operand several times. Here the matrix products read each sequence where it lies in the pack.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import wrap_torch_function

from imsl.fast.dropout import mask_like


class HeadLayout(NamedTuple):
    heads: int
    query_lengths: Sequence[int]
    key_lengths: Sequence[int]

    @property
    def sizes(self) -> list[int]:
        return [self.heads * rows * columns for rows, columns in zip(self.query_lengths, self.key_lengths, strict=True)]

    def queries(self, values: Tensor) -> Sequence[Tensor]:
        """[tokens, heads, width] as a view of [heads, length, width] for each sequence."""
        return values.transpose(0, 1).split_with_sizes(self.query_lengths, 1)

    def keys(self, values: Tensor) -> Sequence[Tensor]:
        return values.transpose(0, 1).split_with_sizes(self.key_lengths, 1)

    def weights(self, flat: Tensor) -> list[Tensor]:
        """One row of all attention weights as a view of [heads, queries, keys] for each sequence."""
        parts = zip(flat.split_with_sizes(self.sizes), self.query_lengths, self.key_lengths, strict=True)
        return [part.view(self.heads, rows, columns) for part, rows, columns in parts]


@wrap_torch_function(lambda query, *_: (query,))  # one operation to `BulkDropout`, which would slow each small one
def attend_on_cpu(
    query: Tensor, key: Tensor, value: Tensor, layout: HeadLayout, bias: Tensor | None, rate: float, scale: float
) -> Tensor:
    """All tensors are [tokens, heads, width]. `bias` is [longest, longest], and is added to the scores."""
    if (shared := layout.heads // key.shape[1]) > 1:
        key, value = key.repeat_interleave(shared, 1), value.repeat_interleave(shared, 1)
    # In bfloat16, oneDNN would generate a kernel for each new length.
    with torch.autocast("cpu", enabled=False):
        return _Attention.apply(query.float(), key.float(), value.float(), layout, bias, rate, scale).to(value.dtype)


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, query: Tensor, key: Tensor, value: Tensor,
        layout: HeadLayout, bias: Tensor | None, rate: float, scale: float,
    ) -> Tensor:  # fmt: skip
        flat = query.new_empty(sum(layout.sizes))
        weights = layout.weights(flat)
        for scores, q, k in zip(weights, layout.queries(query), layout.keys(key), strict=True):
            scores.baddbmm_(q, k.mT, beta=0, alpha=scale)
            if bias is not None:
                scores += bias[: scores.shape[1], : scores.shape[2]]
            torch.softmax(scores, -1, out=scores)
        mask = mask_like(flat, rate) if rate else None
        context.save_for_backward(query, key, value, flat, mask)
        context.layout, context.scale = layout, scale
        return _products(weights if mask is None else layout.weights(flat * mask), layout.keys(value))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        query, key, value, flat, mask = context.saved_tensors
        layout, outputs = context.layout, context.layout.queries(gradient)
        buffer = flat.clone() if mask is None else flat * mask
        parts = layout.weights(buffer)
        of_value = _products([weights.mT for weights in parts], outputs)
        # The buffer now takes the weights' gradient, scaled as the scores were.
        for part, output, v in zip(parts, outputs, layout.keys(value), strict=True):
            part.baddbmm_(output, v.mT, beta=0, alpha=context.scale)
        if mask is not None:
            buffer *= mask
        through_softmax: Callable[..., Tensor] = torch.ops.aten._softmax_backward_data.default
        of_scores = [through_softmax(a, b, -1, flat.dtype) for a, b in zip(parts, layout.weights(flat), strict=True)]
        of_query = _products(of_scores, layout.keys(key))
        of_key = _products([part.mT for part in of_scores], layout.queries(query))
        return of_query, of_key, of_value, None, None, None, None


def _products(left: Sequence[Tensor], right: Sequence[Tensor]) -> Tensor:
    """Each sequence's product, packed again as [tokens, heads, width]."""
    return torch.cat([torch.bmm(a, b).transpose(0, 1) for a, b in zip(left, right, strict=True)])
