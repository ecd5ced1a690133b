"""Several CPU processes with gloo give what one gives."""

import pytest
import torch
from safetensors.torch import load_file

from tests.jobs.plugins import PLUGINS
from tests.systems import margins, system_of


def scores(run, name="dev"):
    return torch.tensor([prediction.scores for prediction in run.predictions(name)])


@pytest.fixture(scope="module")
def first_gradients(train, tmp_path_factory):
    def run(*overrides):
        file = tmp_path_factory.mktemp("gradients") / "first.safetensors"
        recording = [f"task._target_={PLUGINS}.GradientRecordingRanker", f"+gradient_path={file}"]
        train(*recording, "head.dropout=0", "trainer.max_steps=1", "evaluate=[dev]", *overrides)
        return load_file(file)

    return run


@pytest.mark.parametrize(
    ("four_ranks", "one_process"),
    [
        # Packs hold different numbers of stories, so a plain mean of the ranks' losses would be wrong.
        (["batch.tokens=1200"], ["batch.tokens=1200", "trainer.accumulate_grad_batches=4"]),
        (["batch.size=7"], ["batch.size=7"]),
        # A mean over pairs, and a rank with nothing to do.
        (["batch.size=3", "loss=rank_net"], ["batch.size=3", "loss=rank_net"]),
    ],
)
def test_four_ranks_give_one_process_s_gradients(first_gradients, four_ranks, one_process):
    expected = first_gradients(*one_process)
    assert sum(gradient.abs().sum() for gradient in expected.values()) > 0.01
    torch.testing.assert_close(first_gradients("trainer.devices=4", *four_ranks), expected, atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize(("system", "steps"), [("imsl", 25), ("roberta", 7)])
def test_the_paper_scale_s_recipe_takes_the_same_steps_on_any_number_of_devices(quick, system, steps):
    def planned(ranks, accumulated=1):
        task = system_of(quick("scale=paper", "data.source=demo", f"system={system}"))
        plan = task.datamodule.plan(ranks * accumulated)
        return [sorted(item for pack in step for item in pack) for epoch in plan for step in epoch]

    assert len(planned(1)) == 3 * steps and planned(1) == planned(2) == planned(4) == planned(2, 2)


def test_the_default_recipe_gives_the_same_model_on_1_2_and_4_ranks(train):
    one, *others = (train("head.dropout=0", "evaluate=[dev]", f"trainer.devices={ranks}") for ranks in (1, 2, 4))
    for run in others:
        torch.testing.assert_close(margins(run), margins(one), atol=1e-5, rtol=1e-3)


def test_accumulation_gives_the_whole_batch_s_gradients(first_gradients):
    accumulated = first_gradients("batch.size=7", "trainer.accumulate_grad_batches=3")
    torch.testing.assert_close(accumulated, first_gradients("batch.size=7"), atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("system", ["imsl", "bart"])
def test_evaluation_scores_each_example_once_on_any_number_of_ranks(train, tmp_path, system):
    runs = []
    for ranks in (1, 2, 3):
        log = tmp_path / f"scored-{ranks}.txt"
        counting = [f"task._target_=tests.jobs.counting.Counting{system.title()}Task", f"+scored_path={log}"]
        # At a rate of 0 the weights stay equal, and both validation and prediction run.
        still = ["optimizer.lr=0", "optimizer.head_lr=0", "trainer.max_steps=1", "batch.evaluation_tokens=1500"]
        runs.append(run := train(f"system={system}", f"trainer.devices={ranks}", *counting, *still))
        scored = log.read_text().splitlines()
        inputs = [p.details.get("texts", p.id) for name in run.prediction_names() for p in run.predictions(name)]
        assert len(scored) == len(set(scored)) == len(set(map(str, inputs)))
    for run in runs[1:]:
        assert run.metrics == pytest.approx(runs[0].metrics, abs=1e-3)
        assert run.metrics["test/accuracy"] == runs[0].metrics["test/accuracy"]
        assert [p.id for p in run.predictions("test")] == [p.id for p in runs[0].predictions("test")]
        torch.testing.assert_close(scores(run, "test"), scores(runs[0], "test"))


def test_the_stages_train_on_two_ranks(train, tiny_model):
    models = [f"backbone.name={tiny_model('bart')}", f"pier.definition_encoder={tiny_model('bert')}"]
    run = train("system=pier", *models, "trainer.devices=2", "trainer.max_steps=2", "conditions=[]")
    assert run.record["hardware"]["count"] == 2 and "test/accuracy" in run.metrics
