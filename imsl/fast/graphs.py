"""Capturing a backbone's training pass as CUDA graphs, with its layers compiled.

At the papers' batch sizes the GPU waits for Python, and replaying a graph of fixed shape ends the wait.
The head, the loss and the optimiser stay ordinary, so Lightning's loop and DDP work unchanged.
"""

import gc
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from imsl.fast.packing import PACKED, Layer, Packed, States, last_hidden_state
from imsl.models.backbone import Backbone
from imsl.models.batch import Pack
from imsl.models.tuning import head_weights, layers_of

WARM_UP_PASSES = 3  # compiling and lazy set-up must be over before a capture
SHAPE_STEP = 128  # tokens; coarse, so that seeds share compiled kernels
# A pack that runs eagerly takes about four times as long, so it pays to fill all but the rarest up to one shape.
SHARE_REPLAYED = 0.98
# A graph hands over all its gradients at its end. Of several, DDP reduces one's while the next one runs.
GRAPHS_UNDER_DDP = 4


class Capacity(NamedTuple):
    """The fixed shape of a graph's packs."""

    tokens: int
    sequences: int
    max_seqlen: int


def capacity_for(packs: Sequence[Sequence[int]]) -> Capacity:
    """From the sequence lengths of a job's packs: a shape that holds the first pack, and nearly all others."""
    tokens = [sum(lengths) for lengths in packs]
    size = math.ceil(max(tokens[0], np.quantile(tokens, SHARE_REPLAYED, method="higher")) / SHAPE_STEP) * SHAPE_STEP
    max_seqlen = max(map(max, packs))
    sequences = max(map(len, packs)) + math.ceil(size / max_seqlen)
    return Capacity(size, math.ceil(sequences / 16) * 16, max_seqlen)


def filled(pack: Pack, capacity: Capacity) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The pack's ids, positions, token_type_ids and cu_seqlens, with filler sequences up to the capacity."""
    count, device = len(pack.ids), pack.ids.device
    spare = capacity.tokens - count
    positions = torch.cat([pack.positions, torch.arange(spare, device=device) % capacity.max_seqlen])
    ends = count + capacity.max_seqlen * torch.arange(1, capacity.sequences - len(pack.lengths) + 1, device=device)
    cu_seqlens = torch.cat([pack.cu_seqlens, ends.clamp(max=capacity.tokens).int()])
    return pad(pack.ids, (0, spare)), positions, pad(pack.token_type_ids, (0, spare)), cu_seqlens


class Segment(nn.Module):
    """Some neighbouring layers as a function of tensors alone, which is what a graph can capture."""

    def __init__(
        self,
        backbone: Backbone,
        layers: Sequence[Layer],
        start: int,
        stop: int,
        max_seqlen: int,
        dtype: torch.dtype | None,
    ) -> None:
        super().__init__()
        self.start, self.stop, self.max_seqlen, self.dtype = start, stop, max_seqlen, dtype
        self.begin_pass = lambda pack: PACKED[backbone.model.config.model_type](backbone.model, pack, layers=layers)
        # The graph waits for, and gives a gradient to, exactly the weights that are registered here.
        own = layers_of(backbone.model)
        elsewhere = head_weights(backbone.model) | {w for layer in own[:start] + own[stop:] for w in layer.parameters()}
        self.weights = nn.ParameterList(w for w in backbone.parameters() if w.requires_grad and w not in elsewhere)

    def forward(
        self, ids: Tensor, positions: Tensor, token_type_ids: Tensor, cu_seqlens: Tensor, *states: Tensor
    ) -> States:
        # Host-side lengths would be frozen into the graph, so attention finds the sequences from tensors alone.
        sequence_ids = (positions == 0).cumsum(0) - 1
        pack = Pack(ids, positions, token_type_ids, sequence_ids, cu_seqlens, (), self.max_seqlen)
        with torch.autocast(ids.device.type, self.dtype, enabled=self.dtype is not None, cache_enabled=False):
            return self.begin_pass(pack).run(self.start, self.stop, states)


class Replay(Packed):
    """The backbone's forward pass. Evaluation, and a pack too large for the graphs, run eagerly."""

    reuses_gradients = True

    def __init__(self, backbone: Backbone, graphs: Sequence[Callable[..., States]], capacity: Capacity) -> None:
        super().__init__(backbone)
        self.graphs, self.capacity = graphs, capacity

    def states(self, pack: Pack, target: Pack | None = None) -> Tensor:
        if target or not torch.is_grad_enabled() or len(pack.ids) > self.capacity.tokens:
            return super().states(pack, target)
        inputs = filled(pack, self.capacity)
        states: States = ()
        for graph in self.graphs:
            states = graph(*inputs, *states)
        return last_hidden_state(states)[: len(pack.ids)]


def segments_of(
    backbone: Backbone, count: int, max_seqlen: int, dtype: torch.dtype | None, compiled: bool
) -> list[Segment]:
    """Up to `count` segments, each with layers to train. Frozen layers go with the first."""
    layers = PACKED[backbone.model.config.model_type].layers_to_call(backbone.model)
    if compiled:
        torch.compiler.reset()  # or an earlier capture's variants would count towards the limit on recompiling
        layers = [torch.compile(layer, dynamic=False) for layer in layers]
    depth, tuned = backbone.frozen_depth, len(layers) - backbone.frozen_depth
    stops = sorted({depth + math.ceil(tuned * part / count) for part in range(1, count + 1)})
    return [Segment(backbone, layers, start, stop, max_seqlen, dtype) for start, stop in pairwise([0, *stops])]


def capture(
    backbone: Backbone, sample: Pack, capacity: Capacity, dtype: torch.dtype | None, compiled: bool, ddp: bool
) -> None:
    """Call it with all on the GPU, before DDP wraps the module. The graphs keep dropout on or off as it is now."""
    segments = segments_of(backbone, GRAPHS_UNDER_DDP if ddp else 1, capacity.max_seqlen, dtype, compiled)
    inputs = filled(sample, capacity)
    # Not on the stream that captures: Lightning later frees the cuBLAS workspace that a warm-up would leave there.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(WARM_UP_PASSES):
            arguments = _warm_up(segments, inputs)
    # In one call, so that the graphs share their memory.
    graphs: Any = torch.cuda.make_graphed_callables(
        tuple(segments), arguments, num_warmup_iters=0, allow_unused_input=True
    )
    backbone.use(Replay(backbone, [graph.forward for graph in graphs], capacity))


def release(backbone: Backbone) -> None:
    """Frees the backbone's graphs, if it has any."""
    if not isinstance(backbone.execution, Replay):
        return
    backbone.use(Packed(backbone))
    gc.collect()  # a graph refers to itself, and would keep its memory
    if torch.cuda.is_available():
        # Before torch 2.13, the next capture would use a cuBLAS workspace that lies in this freed memory.
        torch._C._cuda_clearCublasWorkspaces()


def _warm_up(segments: Sequence[Segment], inputs: Sequence[Tensor]) -> tuple[tuple[Tensor, ...], ...]:
    """Runs each segment forwards and backwards, and returns the arguments that each was given."""
    arguments = []
    states: States = ()
    for segment in segments:
        arguments.append((*inputs, *states))
        outputs = segment(*inputs, *states)
        sources = [tensor for tensor in (*states, *segment.weights) if tensor.requires_grad]
        results = [output for output in outputs if output.requires_grad]
        torch.autograd.grad(results, sources, [torch.ones_like(result) for result in results], allow_unused=True)
        states = tuple(output.detach().clone().requires_grad_(output.requires_grad) for output in outputs)
    return tuple(arguments)
