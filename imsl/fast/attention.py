"""Attention over packed sequences: one interface, three kernels, and never a mask over the whole pack."""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from imsl.fast.cpu_attention import HeadLayout, attend_on_cpu
from imsl.models.batch import Pack

PACKED_ATTENTION = "imsl_packed"
WIDEST_FLASH_HEAD = 256
SHORT = 128  # tokens; beyond it, PyTorch's fused CPU kernel is the faster


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    queries: Pack,
    keys: Pack,
    *,
    causal: bool = False,
    dropout: float = 0.0,
    scale: float | None = None,
    window: int | None = None,
) -> Tensor:
    """Sequence `i` of `queries` attends to sequence `i` of `keys`. All tensors are [tokens, heads, width].

    `window` limits a token to those at most that many places away.
    """
    if window is not None and window >= keys.max_seqlen - 1:
        window = None
    if query.is_cpu and (dropout or keys.max_seqlen <= SHORT):
        layout = HeadLayout(query.shape[1], queries.lengths, keys.lengths)
        bias = _bias(query, keys.max_seqlen, causal, window)
        return attend_on_cpu(query, key, value, layout, bias, dropout, scale or query.shape[-1] ** -0.5)
    suits_flash = query.is_cuda and value.dtype != torch.float32 and query.shape[-1] <= WIDEST_FLASH_HEAD
    kernel = _flash if suits_flash and has_flash_attention(query.device.index) else _by_length
    return kernel(query.to(value.dtype), key.to(value.dtype), value, queries, keys, causal, dropout, scale, window)


@torch.compiler.assume_constant_result
def has_flash_attention(index: int) -> bool:
    return torch.cuda.is_available() and torch.cuda.get_device_capability(index)[0] >= 8


def _flash(
    query: Tensor, key: Tensor, value: Tensor, queries: Pack, keys: Pack,
    causal: bool, dropout: float, scale: float | None, window: int | None,
) -> Tensor:  # fmt: skip
    """PyTorch's flash kernel on packed sequences. The packs `queries` and `keys` say where each sequence starts."""
    window_sizes = {}
    if window is not None:
        window_sizes = {"window_size_left": window, "window_size_right": 0 if causal else window}

    # The kernel takes only heads whose width is a multiple of 8. Zeros fill them up, and change no product.
    width = query.shape[-1]
    if width % 8:
        query, key, value = (pad(part, (0, 8 - width % 8)) for part in (query, key, value))

    bounds = queries.cu_seqlens, keys.cu_seqlens, queries.max_seqlen, keys.max_seqlen
    return_debug_mask = False
    results = torch.ops.aten._flash_attention_forward(
        query, key, value, *bounds, dropout, causal, return_debug_mask, scale=scale or width**-0.5, **window_sizes
    )
    return results[0][..., :width]


def _by_length(
    query: Tensor, key: Tensor, value: Tensor, queries: Pack, keys: Pack,
    causal: bool, dropout: float, scale: float | None, window: int | None,
) -> Tensor:  # fmt: skip
    """Neighbouring sequences of equal length are a plain batch, which needs neither padding nor a mask."""
    shapes = zip(queries.lengths, keys.lengths, strict=True)
    runs = [(len(list(run)), rows, columns) for (rows, columns), run in groupby(shapes) if rows]
    query_sizes = [count * rows for count, rows, _ in runs]
    key_sizes = [count * columns for count, _, columns in runs]
    pieces = zip(query.split(query_sizes), key.split(key_sizes), value.split(key_sizes), strict=True)
    outputs = []
    for (count, _, _), piece in zip(runs, pieces, strict=True):
        q, k, v = (part.unflatten(0, (count, -1)).transpose(1, 2) for part in piece)
        band = None if window is None else _bias(q, q.shape[2], causal, window)
        output = scaled_dot_product_attention(
            q, k, v, band, dropout, causal and band is None, scale=scale, enable_gqa=q.shape[1] != k.shape[1]
        )
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)


def _bias(like: Tensor, length: int, causal: bool, window: int | None) -> Tensor | None:
    """0 where a token may look, and minus infinity elsewhere. None if it may look everywhere."""
    if window is None and not causal:
        return None
    window = length if window is None else window
    barred = like.new_full((length, length), -torch.inf)
    return barred.triu(1 if causal else window + 1) + barred.tril(-window - 1)


def _for_transformers(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    pack: Pack,
    memory: Pack | None = None,
    dropout: float = 0.0,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    causal = bool(module.is_causal)
    # A decoder layer hands `memory` to both its attentions; only the one that is not causal reads it.
    keys = pack if memory is None or causal else memory
    q, k, v = (states[0].transpose(0, 1) for states in (query, key, value))
    window = None if sliding_window is None else sliding_window - 1
    return attend(q, k, v, pack, keys, causal=causal, dropout=dropout, scale=scaling, window=window)[None], None


AttentionInterface.register(PACKED_ATTENTION, _for_transformers)
