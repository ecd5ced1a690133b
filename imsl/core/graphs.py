"""Compiling a backbone's layers and capturing its training pass as a CUDA graph.

At the papers' batch sizes the GPU waits for Python, and replaying a graph of fixed shape ends the wait.
The head, the loss and the optimiser stay ordinary, so Lightning's loop and DDP work unchanged.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from imsl.core.backbone import Backbone
from imsl.core.batch import Pack

WARM_UP_PASSES = 3  # compiling and lazy set-up must be over before a capture


class FixedShapePass(nn.Module):
    """The backbone as a function of tensors alone, which is what a graph can capture."""

    def __init__(self, backbone: Backbone, sample: Pack, dtype: torch.dtype) -> None:
        super().__init__()
        self.backbone, self.longest, self.dtype = backbone, sample.longest, dtype

    def forward(self, ids: Tensor, positions: Tensor, marks: Tensor, owners: Tensor, offsets: Tensor) -> Tensor:
        # Host-side lengths would be frozen into the graph; the flash kernel reads only the offsets.
        pack = Pack(ids, positions, marks, owners, offsets, (), self.longest)
        with torch.autocast(ids.device.type, self.dtype, cache_enabled=False):
            return self.backbone.run(pack)


def capture(backbone: Backbone, samples: Sequence[Pack], dtype: torch.dtype, compile_layers: bool = True) -> None:
    """One graph for each sample's shape. Call it with all on the GPU, before DDP wraps the module."""
    if compile_layers:
        for layer in backbone.modules():
            if isinstance(layer, GradientCheckpointingLayer):  # the base class of every transformer block
                layer.compile(dynamic=False)
        backbone.compiled = True
    largest_first = sorted(samples, key=lambda sample: -len(sample.ids))
    passes = [(FixedShapePass(backbone, sample, dtype).train(), sample) for sample in largest_first]
    # All shapes warm up before any is captured: beside a graph's memory, a warm-up would need as much again.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for fixed, sample in passes * WARM_UP_PASSES:
            _warm_up(fixed, sample)
    # A pass ends, and its gradients are used, before another starts. So the smaller can run in the larger's memory.
    pool = torch.cuda.graph_pool_handle()
    for fixed, sample in passes:
        graphed = torch.cuda.make_graphed_callables(
            fixed, sample.tensors, num_warmup_iters=0, allow_unused_input=True, pool=pool
        )
        backbone.replays[len(sample.ids)] = graphed.forward  # type: ignore[union-attr]


def _warm_up(fixed: FixedShapePass, sample: Pack) -> None:
    states, weights = fixed(*sample.tensors), [weight for weight in fixed.parameters() if weight.requires_grad]
    torch.autograd.grad(states, weights, torch.ones_like(states), allow_unused=True)
