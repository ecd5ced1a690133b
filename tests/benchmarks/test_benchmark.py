"""The benchmark compares like with like. How fast anything is, is not tested."""

from types import SimpleNamespace

import pytest
import torch

from benchmarks import baseline, works
from benchmarks.__main__ import summarise
from benchmarks.settings import Settings
from benchmarks.turns import Measurement
from imsl.core.batch import collate


def test_the_baseline_trains_the_same_model_on_the_same_steps(tiny_model):
    prepared = works.prepare("imsl_4", Settings(rounds=2, steps=1, encoder=str(tiny_model("roberta")), source="demo"))
    task = works.open_work(prepared.work)
    ours, theirs = task.build_module().eval(), baseline.Imsl(prepared.script.model).eval()
    theirs.head.load_state_dict(ours.head.state_dict())
    trainer = SimpleNamespace(world_size=1, accumulate_grad_batches=1, max_epochs=1)
    (second_step,) = task.data.plan(trainer)[0][1]
    batch = collate(task.data.encoded.tables, second_step)
    padded = baseline.collate(prepared.script.examples[0][4:8], "imsl", pad_id=1)
    torch.testing.assert_close(theirs(**padded)["loss"], ours.batch_loss(batch))
    assert prepared.tokens[0] == batch.real_tokens == padded["attention_mask"].sum()


def test_a_ratio_is_the_median_of_the_rounds_ratios():
    prepared = SimpleNamespace(tokens=[100, 200, 300], flops_per_token=10, description={})
    measured = {"imsl": Measurement(1, [1, 2, 3]), "baseline": Measurement(1, [2, 3, 12])}
    result = summarise("imsl_4", prepared, measured, peak=4000)
    assert (result["work"], result["ratio"], result["ratio_range"]) == ("imsl_4", 2, [1.5, 4])
    assert (result["imsl"]["tokens_per_second"], result["imsl"]["share_of_matrix_peak"]) == pytest.approx((100, 0.25))
