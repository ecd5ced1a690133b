"""The benchmark compares like with like. How fast anything is, is not tested."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoTokenizer

from benchmarks import baseline, likelihood, product, startup, works
from benchmarks.__main__ import main, read_settings
from benchmarks.results import summarise
from benchmarks.settings import Settings
from benchmarks.turns import Measurement, Report
from imsl.jobs import launch
from imsl.models.batch import TEXT, collate
from imsl.systems.classifier import ClassifierModule
from imsl.training.accelerate import fast_paths


def second_step(prepared):
    task = works.open_work(prepared.work)
    (pack,) = task.datamodule.plan()[0][1]
    return task, collate(task.datamodule.encoded.tables, pack)


@pytest.mark.parametrize(
    ("work", "kind", "attention"), [("imsl_4", "roberta", "sdpa"), ("deberta_4", "deberta-nli", "eager")]
)
def test_the_baseline_trains_the_same_imsl_on_the_same_steps(tiny_model, work, kind, attention):
    model = str(tiny_model(kind))
    prepared = works.prepare(work, Settings(steps=1, encoder=model, deberta=model, source="demo"))
    task, batch = second_step(prepared)
    ours, theirs = task.build_module().eval(), baseline.load(prepared.script).eval()
    assert theirs.config._attn_implementation == attention
    theirs.head.load_state_dict(ours.head.state_dict())
    padded = baseline.collate(prepared.script.examples[1], "imsl", pad_id=1)
    torch.testing.assert_close(theirs(**padded)["loss"], ours.batch_loss(batch))
    assert prepared.tokens[0] == batch.real_tokens == padded["attention_mask"].sum()


def test_the_baseline_trains_the_same_bart_on_the_same_steps(tiny_model):
    prepared = works.prepare("bart_32", Settings(steps=1, bart=str(tiny_model("bart-mnli")), source="demo"))
    task, batch = second_step(prepared)
    ours, theirs = task.build_module().eval(), baseline.load(prepared.script).eval()
    theirs.classification_head.dense, theirs.classification_head.out_proj = ours.head[1], ours.head[4]
    padded = baseline.collate(prepared.script.examples[1], "bart", pad_id=1)
    torch.testing.assert_close(theirs(**padded).loss, ours.batch_loss(batch))


def test_an_epoch_s_short_last_step_is_short_in_both_arms(tiny_model, monkeypatch):
    prepared = works.prepare("bart_32", Settings(rounds=1, steps=1, bart=str(tiny_model("bart-mnli")), source="demo"))
    ours, theirs, loss, collated = [], [], ClassifierModule.batch_loss, baseline.collate

    def our_step(module, batch):
        ours.extend([batch.real_tokens] if module.training else [])  # not the trials
        return loss(module, batch)

    def their_step(*arguments):
        theirs.append(int((batch := collated(*arguments))["attention_mask"].sum()))
        return batch

    def tick():
        if len(ours) > len(prepared.tokens):
            sys.exit()

    monkeypatch.setattr(ClassifierModule, "batch_loss", our_step)
    monkeypatch.setattr(baseline, "collate", their_step)
    baseline.run(prepared.script, SimpleNamespace(tick=tick))
    with pytest.raises(SystemExit):
        product.run(prepared.work, SimpleNamespace(tick=tick))
    assert ours == theirs and ours[1:] == prepared.tokens and min(ours) < max(ours) / 2


def test_the_baseline_probes_the_same_grid_to_the_same_answers(tiny_model):
    prepared = works.prepare("probe_grid", Settings(bart=str(tiny_model("bart-mnli")), source="demo"))
    task, theirs = works.open_work(prepared.work), baseline.load(prepared.script).eval()
    ours, encoded = task.build_module().eval(), task.datamodule.encoded
    assert "cached layers" not in fast_paths(
        task, ours, trains=False
    )  # or later rounds would only read the first one's features
    assert len(encoded.evaluation) == 5
    distinct = {item.rows: item for items in encoded.evaluation.values() for item in items}
    items = sorted(distinct.values(), key=lambda item: collate(encoded.tables, [item]).text.ids.tolist())
    for script in (prepared.script, prepared.careful):
        examples = sorted((one for condition in script.examples for one in condition), key=lambda one: one["ids"][0])
        expected = theirs(**baseline.collate(examples, "probe", pad_id=1)).logits
        torch.testing.assert_close(ours(collate(encoded.tables, items)), expected, atol=1e-4, rtol=1e-4)
    rows = [row for (row,) in distinct]
    assert prepared.tokens[0] == prepared.careful_tokens[0] == encoded.tables[TEXT].lengths[rows].sum()


def test_the_careful_baseline_has_our_precision_and_pads_less(tiny_model):
    settings = Settings(rounds=8, steps=2, encoder=str(tiny_model("roberta")), source="demo", precision="bf16")
    prepared = works.prepare("imsl_4", settings)

    def padding(script):
        masks = [baseline.collate(step, "imsl", pad_id=1)["attention_mask"] for step in script.examples]
        return 1 - sum(mask.sum() for mask in masks) / sum(mask.numel() for mask in masks)

    assert padding(prepared.careful) < 0.7 * padding(prepared.script)
    assert {len(step) for step in prepared.careful.examples} == {4}
    assert prepared.careful_tokens[0] == sum(
        len(i) for step in prepared.careful.examples[2:4] for e in step for i in e["ids"]
    )
    assert prepared.careful.precision == prepared.work.config.trainer.precision == "bf16-mixed"


def measurement(*rounds):
    found = Measurement(startup_seconds=10)
    for seconds, graphs in rounds:
        found.add(Report(seconds, 0, graphs))
    return found


def test_a_ratio_is_the_median_over_the_rounds_that_compiled_nothing():
    prepared = SimpleNamespace(tokens=[100, 200, 300, 400], careful_tokens=[50, 400, 300], flops_per_token=10)
    prepared.script, prepared.careful = SimpleNamespace(precision="32"), SimpleNamespace(precision="bf16")
    prepared.description, peaks = {}, {"32": 1000, "bf16": 4000}
    measured = {
        "imsl": measurement((1, 0), (2, 0), (3, 0)),
        "careful": measurement((1, 0), (5, 0), (3, 0)),
        "baseline": measurement((2, 0), (3, 0), (12, 0)),
        "compiled": measurement((90, 1), (2, 1), (6, 1)),
    }
    result = summarise("imsl_4", prepared, measured, peaks)
    assert (result["ratio_to_careful"], result["ratio_to_careful_range"]) == (1.25, [1, 2])  # by its own tokens
    assert result["baseline"]["share_of_matrix_peak"] == 0.5  # of the peak in its own precision
    assert (result["work"], result["ratio"], result["ratio_range"]) == ("imsl_4", 2, [1.5, 4])
    assert (result["ratio_to_compiled_range"], result["compiled"]["startup_seconds"]) == ([1, 2], 100)
    assert (result["imsl"]["tokens_per_second"], result["imsl"]["share_of_matrix_peak"]) == pytest.approx((100, 0.25))
    with pytest.raises(RuntimeError, match="compiled nothing"):
        summarise("imsl_4", prepared, measured | {"compiled": measured["baseline"]}, peaks)


def test_the_command_writes_its_file(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", os.environ.get("CUDA_VISIBLE_DEVICES", "0"))  # the command narrows it
    monkeypatch.setattr("benchmarks.startup.SCORED_ROWS", 20)
    monkeypatch.delitem(startup.JOBS, "stories")
    monkeypatch.setattr("benchmarks.works.matrix_peak", lambda _: 1e11)
    forking = launch._context()  # which has imported the libraries already
    monkeypatch.setattr("benchmarks.turns.multiprocessing.get_context", lambda _: forking)
    small = [f"encoder={tiny_model('roberta')}", "source=demo", "rounds=2", "compile=false", "overhead=false"]
    main(read_settings([f"output={tmp_path}", "works=[imsl_4]", "rows=200", *small]))
    (result,) = json.loads((tmp_path / "benchmark.json").read_text())
    assert (result["work"], result["imsl"]["rounds"], result["careful"]["rounds"]) == ("imsl_4", 2, 2)
    assert "embedded" in result["data"] and result["baseline"]["peak_memory_bytes"] > 2**20
    started = json.loads((tmp_path / "startup.json").read_text())
    assert set(started) == {"pairs"} and all(job["peak_bytes"] > 2**20 for job in started.values())


@pytest.mark.parametrize(
    ("argument", "message"),
    [("ouput=x", "The keys are: output, "), ("steps=0", "steps=0 is out of range"), ("works=[imsl]", "imsl_4")],
)
def test_a_mistake_is_named(argument, message):
    with pytest.raises(ValueError, match=message):
        read_settings([argument])


def test_the_harness_is_timed_on_the_same_work(tiny_model, public_data, tmp_path, monkeypatch):
    forking = launch._context()
    monkeypatch.setattr("benchmarks.turns.multiprocessing.get_context", lambda _: forking)
    model = shutil.copytree(tiny_model("llama"), tmp_path / "model")
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokenizer.add_bos_token, tokenizer.add_eos_token = True, False  # as a real decoder's does
    tokenizer.save_pretrained(model)

    result = likelihood.measure(1, Settings(language_model=str(model), questions=4))
    assert result["largest_difference"] < 1e-3 and result["harness"]["batch_size"] in likelihood.CPU_BATCH_SIZES
    assert f"{result['harness']['seconds'] / result['imsl']['seconds']:.2f}× as fast" in likelihood.describe(result)
