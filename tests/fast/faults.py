"""The CPU in a GPU's place, and a task that breaks one fast path on the last rank."""

import os
import signal
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from imsl.fast import attention, cached_layers, graphs, onednn
from imsl.models import backbone
from imsl.models.batch import Pack
from imsl.systems.head_ranker import HeadRanker
from imsl.training import hardware

FAULTY_TASK = f"task._target_={__name__}.FaultyPathTask"


def imitate_graphs(patch, spoil=lambda gradient: gradient):
    """Like a CUDA graph, the imitation takes one shape only, keeps the dropout that it was captured with, and
    returns the same gradient buffers every time. Returns a list of the events: `replay` and `backward`.
    """
    events = []

    def graphed(segment, sample):
        buffers = [torch.zeros_like(weight) for weight in segment.weights]
        model = segment.begin_pass(None).model
        captured_modes = {part: part.training for part in model.modules()}

        class Graphed(torch.autograd.Function):
            @staticmethod
            def forward(context, *given):
                inputs = given[: len(sample)]
                assert [(t.shape, t.dtype) for t in inputs] == [(t.shape, t.dtype) for t in sample]
                events.append("replay")
                context.inputs = [
                    t.detach().requires_grad_(s.requires_grad) for t, s in zip(inputs, sample, strict=True)
                ]
                modes = {part: part.training for part in model.modules()}
                for part, mode in captured_modes.items():
                    part.training = mode
                with torch.enable_grad():
                    context.outputs = segment(*context.inputs)
                for part, mode in modes.items():
                    part.training = mode
                return tuple(output.detach() for output in context.outputs)

            @staticmethod
            def backward(context, *gradients):
                events.append("backward")
                pairs = [pair for pair in zip(context.outputs, gradients, strict=True) if pair[0].requires_grad]
                sources = [t for t in (*context.inputs, *segment.weights) if t.requires_grad]
                outputs, gradients = zip(*pairs, strict=True)
                found = dict(
                    zip(sources, torch.autograd.grad(outputs, sources, gradients, allow_unused=True), strict=True)
                )
                of_weights = [
                    None if found[weight] is None else buffer.copy_(spoil(found[weight])).detach()
                    for weight, buffer in zip(segment.weights, buffers, strict=True)
                ]
                return *map(found.get, context.inputs), *of_weights

        return SimpleNamespace(forward=lambda *inputs: Graphed.apply(*inputs, *segment.weights))

    patch.setattr(graphs, "SHAPE_STEP", 8)  # the sample's stories differ little in length
    patch.setattr(graphs, "SHARE_REPLAYED", 0.7)
    patch.setattr(hardware, "uses_flash", lambda _: True)
    for name in ("synchronize", "stream", "Stream"):
        patch.setattr(torch.cuda, name, lambda *_: nullcontext())
    patch.setattr(torch, "compile", lambda layer, **_: layer)
    patch.setattr(torch.cuda, "make_graphed_callables", lambda parts, samples, **_: [*map(graphed, parts, samples)])
    patch.setattr(graphs, "Pack", lambda *given: Pack(*given[:5], given[4].diff().tolist(), given[6]))
    return events


class FaultyPathTask(HeadRanker):
    """`broken` names the path, and `fault` how it goes wrong: `error`, `mismatch` or `crash`."""

    def spoil(self, result):
        if self.config.fault == "error":
            raise RuntimeError("an injected fault\nwith a second line")
        if self.config.fault == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        # Float32 must notice a slight fault. Bfloat16 is allowed a wide error, and the tiny model damps one.
        return result * (10 if self.config.broken == "bfloat16" else 1.02)

    def spoilt(self, function):
        return lambda *arguments, **options: self.spoil(function(*arguments, **options))

    def build_module(self):
        patch, (rank, ranks) = pytest.MonkeyPatch(), hardware.rank_and_count()
        broken = self.config.broken if rank == ranks - 1 else None
        if "graph" in self.config.broken:
            imitate_graphs(patch, *[self.spoil] if broken == "graph" else [])
        if broken == "compiled graph":
            patch.setattr(torch, "compile", lambda layer, **_: self.spoilt(layer))
        if broken == "bfloat16":
            linear = torch.nn.functional.linear
            in_half = self.spoilt(linear)
            patch.setattr(
                torch.nn.functional, "linear", lambda *a: (in_half if torch.is_autocast_enabled("cpu") else linear)(*a)
            )
        places = {
            "packed": (attention, "attend"),
            "padded": (backbone, "padded"),
            "oneDNN": (onednn, "product"),
            "cached layers": (cached_layers.Cached, "__call__"),
        }
        if broken in places:
            patch.setattr(*places[broken], self.spoilt(getattr(*places[broken])))
        return super().build_module()
