"""`make test-cuda`: flash attention, compiled layers and graph replay against the plain path."""

import pytest
import torch

from imsl.core import graphs
from imsl.core.attention import attend, has_flash_attention
from imsl.core.batch import TEXT, Pack, collate
from imsl.core.plan import capacities_for
from tests.tasks import first_batch, gradients, task_of

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not has_flash_attention(), reason="needs a GPU with flash attention"),
]
GPU = torch.device("cuda")


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors.values()])


@pytest.mark.parametrize("kind", ["bert", "roberta", "modernbert", "gpt2", "mistral", "bart"])
def test_replay_gives_the_plain_gradients_on_new_batches(quick, tiny_model, kind):
    def build(execution):
        task = task_of(quick(f"backbone.name={tiny_model(kind)}", "head.dropout=0", f"execution={execution}"))
        torch.manual_seed(0)
        return task.data.encoded, task.build_module().to(GPU)

    torch.compiler.reset()
    (data, fast), (_, plain) = build("packed"), build("padded")
    packs = [data.train[:2], data.train[2:14], data.train[14:16], data.train[16:27], data.train[27:29]]
    capacities = capacities_for([[packs]], data.tables[TEXT].lengths)
    assert len(capacities) == 2  # the packs go back and forth between two graphs that share their memory
    samples = [Pack.of(data.tables[TEXT], [], capacity).to(GPU) for capacity in capacities]
    graphs.capture(fast.backbone, samples, torch.bfloat16)
    for pack in packs:
        found = flat(gradients(fast, collate(data.tables, pack, capacities=capacities).to(GPU)))
        expected = flat(gradients(plain, collate(data.tables, pack).to(GPU)))
        assert (found - expected).norm() < 0.05 * expected.norm()


@pytest.mark.parametrize(
    "extra", ["trainer.strategy=auto", "trainer.strategy=ddp", "trainer.accumulate_grad_batches=2"]
)
def test_training_with_and_without_replay_agrees(quick, tmp_path, extra):
    from imsl.core.runs import find_runs
    from imsl.entry.cli import main

    settings = ["trainer.accelerator=gpu", "trainer.devices=1", "head.dropout=0", f"output={tmp_path}", extra]
    assert main(["train", "-m", *quick(*settings, "backbone.cuda_graph=true,false")]) == 0
    replayed, eager = (torch.tensor([p.scores for p in run.predictions("dev")]) for run in find_runs(tmp_path))
    torch.testing.assert_close(replayed, eager, atol=0.01, rtol=0.02)


def test_a_small_card_s_settings_train(train):
    small_card = ["trainer.precision=16-mixed", "execution=padded", "backbone.gradient_checkpointing=true"]
    run = train("trainer.accelerator=gpu", "trainer.devices=1", "trainer.accumulate_grad_batches=2", *small_card)
    assert run.record["hardware"]["device"] == torch.cuda.get_device_name(0) and 0 < run.metrics["dev/auc"] < 1


@pytest.mark.parametrize("width", [26, 64, 512])
def test_attention_in_half_precision_at_any_head_width(quick, width):
    pack = first_batch(task_of(quick())).text
    parts = torch.randn(3, len(pack.ids), 2, width, generator=torch.Generator().manual_seed(0))
    found = attend(*parts.to(GPU, torch.bfloat16), pack.to(GPU), pack.to(GPU))
    torch.testing.assert_close(found.float().cpu(), attend(*parts, pack, pack), atol=0.05, rtol=0.05)
