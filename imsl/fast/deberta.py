"""A DeBERTa-v3 layer on a pack (He et al. 2021).

The library's layer projects all 512 relative positions for every batch, and scores each token against them all.
This one takes only the distances that the pack has, and pads nothing but the attention itself.

Its shapes follow from those of the pack, and it reads nothing back from the device. So a CUDA graph can capture it.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint
from transformers import PretrainedConfig
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from imsl.models.batch import Pack


def is_served(config: PretrainedConfig) -> bool:
    """The v3 models are. Those of v2 have a convolution besides."""
    return (
        config.relative_attention
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and getattr(config, "share_att_key", False)
        and not getattr(config, "conv_kernel_size", 0)
    )


def run_layer(layer: Any, states: Tensor, pack: Pack, by_distance: Tensor) -> Tensor:
    """`by_distance` is what `distance_embeddings` gives for the pack."""
    if layer.gradient_checkpointing and layer.training:
        return checkpoint(_layer, layer, states, pack, by_distance, use_reentrant=False)
    return _layer(layer, states, pack, by_distance)


def _layer(layer: Any, states: Tensor, pack: Pack, by_distance: Tensor) -> Tensor:
    context = _attend(layer.attention.self, states[0], by_distance, pack)
    states = layer.attention.output(context[None], states)
    return layer.output(layer.intermediate(states), states)


def distance_embeddings(encoder: Any, pack: Pack) -> Tensor:
    """[2 × longest − 1, hidden]: the embedding of each distance from a key to a query, the most negative first."""
    table = encoder.get_rel_embedding()
    buckets = encoder.position_buckets, encoder.max_relative_positions
    return table.index_select(0, _rows_of_distances(pack.max_seqlen, *buckets, len(table), table.device))


@cache
def _rows_of_distances(longest: int, buckets: int, farthest: int, table_size: int, device: torch.device) -> Tensor:
    """Each distance's row in the table of embeddings.

    They are made on the host and kept, since a graph that is being captured cannot copy anything from there.
    """
    with torch.inference_mode(False):  # or rows that were first needed in evaluation could not serve in training
        distances = torch.arange(1 - longest, longest, device="cpu")
        if buckets > 0:
            distances = make_log_bucket_position(distances, buckets, farthest).long()
        return (distances + table_size // 2).clamp(0, table_size - 1).to(device)


def _attend(attention: Any, states: Tensor, by_distance: Tensor, pack: Pack) -> Tensor:
    """The score of query i and key j is `q_i·k_j + q_i·K(i − j) + k_j·Q(i − j)`, over √(3 × width)."""

    def by_head(values: Tensor) -> Tensor:
        return values.unflatten(-1, (attention.num_attention_heads, -1)).transpose(-2, -3)

    projections = attention.query_proj, attention.key_proj, attention.value_proj
    query, key, value = (by_head(pack.pad(project(states))) for project in projections)
    by_distance = attention.pos_dropout(by_distance)
    positions = torch.arange(pack.max_seqlen, device=states.device)
    distance = (positions[:, None] - positions + pack.max_seqlen - 1).expand(*query.shape[:2], -1, -1)
    to_position = torch.einsum("shtw,hdw->shtd", query, by_head(attention.key_proj(by_distance)))
    from_position = torch.einsum("shtw,hdw->shtd", key, by_head(attention.query_proj(by_distance)))
    scale = (3 * query.shape[-1]) ** -0.5
    bias = (to_position.gather(-1, distance) + from_position.gather(-1, distance.mT).mT) * scale
    # A graph's pack ends in empty sequences. Their first key stays in view, as a softmax over none would give NaN.
    is_padding = (pack.attention_mask == 0) & (positions > 0)
    bias = bias.masked_fill(is_padding[:, None, None], -torch.inf)
    rate = attention.dropout.p if attention.training else 0.0
    context = scaled_dot_product_attention(query, key, value, bias, rate, scale=scale)
    return pack.unpad(context.transpose(1, 2)).flatten(1)
