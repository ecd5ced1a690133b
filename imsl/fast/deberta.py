"""A DeBERTa-v3 layer on a pack (He et al. 2021).

The library's layer projects all 512 relative positions for every batch, and scores each token against them all.
This one takes only the distances that the pack has, and pads nothing but the attention itself.
"""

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


def run_layer(encoder: Any, index: int, states: Tensor, pack: Pack) -> Tensor:
    layer = encoder.layer[index]
    if layer.gradient_checkpointing and layer.training:
        return checkpoint(_layer, encoder, layer, states, pack, use_reentrant=False)
    return _layer(encoder, layer, states, pack)


def _layer(encoder: Any, layer: Any, states: Tensor, pack: Pack) -> Tensor:
    context = _attend(layer.attention.self, states[0], _by_distance(encoder, pack), pack)
    states = layer.attention.output(context[None], states)
    return layer.output(layer.intermediate(states), states)


def _by_distance(encoder: Any, pack: Pack) -> Tensor:
    """[2 × longest − 1, hidden]: the embedding of each distance from a key to a query, the most negative first."""
    distances = torch.arange(1 - pack.max_seqlen, pack.max_seqlen, device=pack.ids.device)
    if encoder.position_buckets > 0:
        distances = make_log_bucket_position(distances, encoder.position_buckets, encoder.max_relative_positions).long()
    table = encoder.get_rel_embedding()
    return table[(distances + len(table) // 2).clamp(0, len(table) - 1)]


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
    bias = bias.masked_fill(pack.attention_mask[:, None, None] == 0, -torch.inf)
    rate = attention.dropout.p if attention.training else 0.0
    context = scaled_dot_product_attention(query, key, value, bias, rate, scale=scale)
    return pack.unpad(context.transpose(1, 2)).flatten(1)
