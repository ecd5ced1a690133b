"""Attention over a stretch of a prefix tree, as an implementation that any decoder of transformers can be given."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, PretrainedConfig

from imsl.fast.prefix_tree import PrefixTree

TREE_ATTENTION = "imsl_tree"
# The nodes that attend together. One mask over a whole pass would spend most of its products on barred pairs.
# A GPU prefers those to many small calls.
CPU_BLOCK = 96
GPU_BLOCK = 1024


class Memory(NamedTuple):
    """One layer's keys and values for a path of the tree, each as [1, heads, nodes, width]."""

    keys: Tensor
    values: Tensor


class Block(NamedTuple):
    """Some neighbouring nodes of a pass, and all that they can attend to."""

    queries: slice  # among the nodes of the pass
    keys: Tensor  # among the remembered nodes and those of the pass, laid end to end
    mask: Tensor  # [queries, keys]


class TreePass:
    """One forward pass over the nodes of a tree from `start` to before `stop`.

    Args:
        tree: The whole tree.
        start: The first node.
        stop: The node after the last.
        memories: By attention module, a path that begins with the ancestors of `start`. The pass replaces each with
            the path to its own last node, which is what the next pass needs.
        config: The model's, for the windows of its layers.
        device: The model's.
    """

    def __init__(
        self,
        tree: PrefixTree,
        start: int,
        stop: int,
        memories: dict[nn.Module, Memory],
        config: PretrainedConfig,
        device: torch.device,
    ) -> None:
        self.tree = tree
        self.start = start
        self.stop = stop
        self.memories = memories
        self.config = config
        self.device = device

        ancestors = tree.ancestors(start)
        self._remembered = len(ancestors)
        self._nodes = np.concatenate([ancestors, np.arange(start, stop)])
        self._kept = self._places(tree.path_to(stop - 1))
        self._blocks: dict[int | None, list[Block]] = {}

    def attend(self, module: nn.Module, query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
        """All tensors are [1, heads, nodes of the pass, width]."""
        if self._remembered:
            memory = self.memories[module]
            key = torch.cat([memory.keys[:, :, : self._remembered].to(key), key], 2)
            value = torch.cat([memory.values[:, :, : self._remembered].to(value), value], 2)
        self.memories[module] = Memory(key.index_select(2, self._kept), value.index_select(2, self._kept))

        sharing = query.shape[1] // key.shape[1]  # the heads that have one set of keys between them
        outputs = []
        for block in self._blocks_for(_window_of(self.config, module)):
            keys = key.index_select(2, block.keys)
            values = value.index_select(2, block.keys)
            if not query.is_cpu:  # the GPU's efficient kernel takes either a mask or shared keys, and not both
                keys = keys.repeat_interleave(sharing, 1)
                values = values.repeat_interleave(sharing, 1)
            queries = query[:, :, block.queries]
            outputs.append(
                scaled_dot_product_attention(queries, keys, values, block.mask, scale=scale, enable_gqa=query.is_cpu)
            )
        return torch.cat(outputs, 2)

    def _blocks_for(self, window: int | None) -> list[Block]:
        """They are made once for all the layers that have this window."""
        if window not in self._blocks:
            size = CPU_BLOCK if self.device.type == "cpu" else GPU_BLOCK
            firsts = range(self.start, self.stop, size)
            self._blocks[window] = [self._block(first, min(first + size, self.stop), window) for first in firsts]
        return self._blocks[window]

    def _block(self, first: int, stop: int, window: int | None) -> Block:
        queries = np.arange(first, stop)
        keys = np.concatenate([self.tree.ancestors(first), queries])
        mask = torch.from_numpy(self.tree.visible(queries, keys, window)).to(self.device)
        return Block(slice(first - self.start, stop - self.start), self._places(keys), mask)

    def _places(self, nodes: np.ndarray) -> Tensor:
        """Where those nodes are among the keys of this pass."""
        return torch.from_numpy(np.searchsorted(self._nodes, nodes)).to(self.device)


def _window_of(config: PretrainedConfig, module: nn.Module) -> int | None:
    """How many tokens back that attention module looks, if it has a limit."""
    layer_types = getattr(config, "layer_types", None)
    if layer_types and layer_types[module.layer_idx] == "full_attention":
        return None
    return getattr(config, "sliding_window", None)


def _for_transformers(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    tree_pass: TreePass,
    scaling: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    if not getattr(module, "is_causal", True):
        raise ValueError("the model's tokens also attend to later ones")
    output = tree_pass.attend(module, query, key, value, scaling)
    return output.transpose(1, 2).contiguous(), None


AttentionInterface.register(TREE_ATTENTION, _for_transformers)
