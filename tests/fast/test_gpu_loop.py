"""The training loop's side of graph replay and of float16, with the CPU in the GPU's place."""

from types import SimpleNamespace

import pytest
import torch
from lightning.pytorch.plugins import MixedPrecision
from torch.optim.optimizer import register_optimizer_step_post_hook

from imsl.training import trainer
from tests.fast.faults import imitate_graphs

JOB = ("head.dropout=0", "batch.size=2", "evaluate=[dev]", "trainer.max_steps=12", "optimizer.lr=1e-6")


@pytest.fixture
def step_gradients(train):
    """The gradients that reach the optimiser in each step of a job."""

    def run(*overrides):
        steps = []

        def record(optimizer, *_):
            assert optimizer.defaults["fused"] or optimizer.defaults["foreach"]
            weights = [weight for group in optimizer.param_groups for weight in group["params"]]
            steps.append(torch.cat([weight.grad.flatten() for weight in weights]))

        hook = register_optimizer_step_post_hook(record)
        try:
            train(*JOB, *overrides)
        finally:
            hook.remove()
        return torch.stack(steps)

    return run


@pytest.mark.parametrize("accumulated", [1, 2])
def test_replay_and_eager_packs_in_turn_give_the_plain_gradients(step_gradients, monkeypatch, accumulated):
    overrides = f"batch.size={2 * accumulated}", f"trainer.accumulate_grad_batches={accumulated}"
    expected, events = step_gradients(*overrides), imitate_graphs(monkeypatch)
    torch.testing.assert_close(step_gradients(*overrides), expected, atol=1e-5, rtol=1e-3)
    assert 6 * accumulated < events.count("replay") - 3 < 12 * accumulated  # three are the trials


def test_a_job_replays_deberta(step_gradients, tiny_model, monkeypatch):
    deberta = f"backbone.name={tiny_model('deberta-nli')}", "trainer.max_steps=4"
    expected, events = step_gradients(*deberta), imitate_graphs(monkeypatch)
    torch.testing.assert_close(step_gradients(*deberta), expected, atol=1e-5, rtol=1e-3)
    assert events.count("replay") > 3


def test_mhka_replays_its_backbone(step_gradients, tiny_model, monkeypatch):
    mhka = (
        "system=mhka",
        f"knowledge.generator={tiny_model('t5')}",
        "knowledge.relations=[xWant]",
        "trainer.max_steps=4",
    )
    expected, events = step_gradients(*mhka), imitate_graphs(monkeypatch)
    torch.testing.assert_close(step_gradients(*mhka), expected, atol=1e-5, rtol=1e-3)
    assert events.count("replay") > 3


def test_the_graph_that_trains_has_dropout_although_its_trial_had_none(step_gradients, tiny_model, monkeypatch):
    imitate_graphs(monkeypatch)
    without, dropping = (step_gradients(f"backbone.name={tiny_model('bert', rate)}") for rate in (0.0, 0.3))
    assert ((dropping - without).norm(dim=1) > 0.1 * without.norm(dim=1)).all()


def test_float16_gradients_are_unscaled_before_they_are_clipped(step_gradients, monkeypatch):
    small_card = "execution=padded", "backbone.gradient_checkpointing=true", "trainer.accumulate_grad_batches=2"
    clipped = "trainer.gradient_clip_val=0.01", "trainer.max_steps=2"
    expected, build = step_gradients(*clipped), trainer.L.Trainer

    def in_float16(plugins=(), **settings):  # Lightning itself would put bfloat16 in its place on a CPU
        half = MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", init_scale=1024))
        return build(**settings | {"precision": None}, plugins=[*plugins, half])

    monkeypatch.setattr("imsl.jobs.checks.check_trainer", lambda *_, **__: None)
    monkeypatch.setattr(trainer, "L", SimpleNamespace(Trainer=in_float16))
    found = step_gradients(*clipped, *small_card, "backbone.kernels=default")  # oneDNN's are for float32
    assert 0 < (found - expected).norm() < 0.02 * expected.norm()
