"""The training loop's side of graph replay and of float16, with the CPU in the GPU's place."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from lightning.pytorch.plugins import MixedPrecision
from torch.optim.optimizer import register_optimizer_step_post_hook

from imsl.core import graphs, hardware, plan, training
from imsl.core.batch import Pack

JOB = ("head.dropout=0", "batch.size=2", "evaluate=[dev]", "trainer.max_steps=12", "optimizer.lr=1e-6")


@pytest.fixture
def step_gradients(train):
    """The gradients that reach the optimiser in each step of a job."""

    def run(*overrides):
        steps = []

        def record(optimizer, *_):
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            steps.append(torch.cat([weight.grad.flatten() for weight in weights]))

        hook = register_optimizer_step_post_hook(record)
        try:
            train(*JOB, *overrides)
        finally:
            hook.remove()
        return torch.stack(steps)

    return run


@pytest.fixture
def imitate_graphs(monkeypatch):
    """Like a CUDA graph, the imitation takes one shape only and returns the same gradient buffers every time."""
    replayed = []

    def make_graphed(module, sample, **_):
        weights = [weight for weight in module.parameters() if weight.requires_grad]
        buffers = [torch.zeros_like(weight) for weight in weights]

        class Graphed(torch.autograd.Function):
            @staticmethod
            def forward(context, tensors, *_):
                assert [tensor.shape for tensor in tensors] == [tensor.shape for tensor in sample]
                replayed.append(len(sample[0]))
                with torch.enable_grad():
                    context.states = module(*tensors)
                return context.states.detach()

            @staticmethod
            def backward(context, gradient):
                found = torch.autograd.grad(context.states, weights, gradient)
                return None, *(buffer.copy_(new).detach() for buffer, new in zip(buffers, found, strict=True))

        return SimpleNamespace(forward=lambda *tensors: Graphed.apply(tensors, *weights))

    def start():
        monkeypatch.setattr(plan, "SHAPE_STEP", 8)  # the sample's stories differ little in length
        monkeypatch.setattr(plan, "SAVING_WORTH_A_SHAPE", 0.01)
        monkeypatch.setattr(hardware, "uses_flash", lambda _: True)
        monkeypatch.setitem(hardware.HALF_PRECISIONS, "32-true", torch.float32)
        for name in ("set_device", "synchronize", "stream", "Stream", "graph_pool_handle"):
            monkeypatch.setattr(torch.cuda, name, lambda *_: nullcontext())
        monkeypatch.setattr(torch.cuda, "make_graphed_callables", make_graphed)
        monkeypatch.setattr(graphs, "Pack", lambda *given: Pack(*given[:5], given[4].diff().tolist(), given[6]))
        return replayed

    return start


@pytest.mark.filterwarnings("ignore:In CPU autocast")
@pytest.mark.parametrize("accumulated", [1, 2])
def test_replay_in_two_shapes_gives_the_plain_gradients(step_gradients, imitate_graphs, accumulated):
    overrides = f"batch.size={2 * accumulated}", f"trainer.accumulate_grad_batches={accumulated}"
    expected = step_gradients(*overrides)
    replayed = imitate_graphs()
    torch.testing.assert_close(step_gradients(*overrides, "backbone.compile=false"), expected, atol=1e-5, rtol=1e-3)
    assert len(replayed) == 12 * accumulated and len(set(replayed)) == 2


def test_float16_gradients_are_unscaled_before_they_are_clipped(step_gradients, monkeypatch):
    small_card = "execution=padded", "backbone.gradient_checkpointing=true", "trainer.accumulate_grad_batches=2"
    clipped = "trainer.gradient_clip_val=0.01", "trainer.max_steps=2"
    expected, build = step_gradients(*clipped), training.L.Trainer

    def in_float16(plugins=(), **settings):  # Lightning itself would put bfloat16 in its place on a CPU
        half = MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", init_scale=1024))
        return build(**settings | {"precision": None}, plugins=[*plugins, half])

    monkeypatch.setattr("imsl.entry.checks.check_trainer", lambda _: None)
    monkeypatch.setattr(training, "L", SimpleNamespace(Trainer=in_float16))
    found = step_gradients(*clipped, *small_card)
    assert 0 < (found - expected).norm() < 0.02 * expected.norm()
