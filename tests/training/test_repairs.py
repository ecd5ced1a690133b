"""Each repair does to the loss or the data what its formula says, for either shape of problem."""

import json
import random
import re
from collections import Counter
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy

import imsl as package
from context_probe.readers.user import read_pairs
from imsl.abductive.user_stories import read_stories
from imsl.config.schema import JobConfig
from imsl.data.probabilities import calibrated
from imsl.data.runs import Prediction, find_runs
from imsl.inputs.training_rows import content_key
from imsl.models.batch import collate
from imsl.readers.texts import read_texts
from imsl.study import exhibits_of
from imsl.systems.base import build_system
from imsl.training.repairs import Repair, TrainingExample, TrainingSet
from imsl.training.repairs.partial_model import Filter, ProductOfExperts, Resample, Reweight
from imsl.training.training_set import as_rows
from tests.known_truth import write
from tests.systems import job_of, system_of

PARTIAL = [(0.9, 0.1), (0.2, 0.8), (0.6, 0.4), (0.5, 0.5)]
DATA = TrainingSet([TrainingExample(n, (0,), partial=partial) for n, partial in enumerate(PARTIAL)])


class Arbitrary(Repair):
    """Weights and biases that differ for every example and candidate."""

    needs_partial_model = False

    def __call__(self, data):
        generator = random.Random(0)

        def bias(example):
            return tuple(generator.gauss(0, 1) for _ in data.classes or example.candidates)

        return [replace(e, weight=generator.random(), bias=bias(e.example)) for e in data.examples]


class Nothing(Arbitrary):
    def __call__(self, data):
        return []


OWN = ["repair=custom", f"repair._target_={__name__}.Arbitrary"]


def test_the_formulas():
    assert [e.weight for e in Reweight()(DATA)] == pytest.approx([0.1, 0.8, 0.4, 0.5])
    torch.testing.assert_close(torch.tensor([e.bias for e in ProductOfExperts()(DATA)]), torch.tensor(PARTIAL).log())
    assert [e.example for e in Filter(0.5)(DATA)] == [1, 3]


def test_resampling_draws_by_its_rates_and_its_bias_undoes_them():
    repair = Resample(power=1)
    examples = repair(TrainingSet(DATA.examples * 45))
    drawn = Counter(
        examples[index].example for epoch in range(20) for index in repair.epoch(examples, random.Random(epoch))
    )
    assert [drawn[n] / 20 for n in range(4)] == pytest.approx([10, 80, 40, 50], abs=2)
    # With two classes, these rates leave both labels equally likely, so nothing is left to correct.
    assert [e.bias[0] - e.bias[1] for e in examples[:4]] == pytest.approx([0] * 4)
    assert [e.bias for e in Resample(power=0)(DATA)] == [e.bias for e in ProductOfExperts()(DATA)]
    assert [e.bias for e in Resample(power=0, strength=0)(DATA)] == [(0, 0)] * 4


@pytest.mark.parametrize("is_choice", [False, True])
def test_a_partial_model_that_is_too_unsure_is_calibrated(is_choice):
    scores = (0.1, -0.1) if is_choice else (0.55, 0.45)
    predictions = [Prediction(str(n), scores, 0, int(n == 0)) for n in range(10)]
    assert calibrated(predictions, is_choice)["3"] == pytest.approx((0.9, 0.1), abs=1e-4)


@pytest.mark.parametrize(
    "system", [["data=snli_revised"], ["system=bart"], ["system=multiple_choice"], ["loss=rank_net"]]
)
def test_the_loss_is_weighted_and_taken_on_the_biased_logits(quick, system):
    task = system_of(quick(*system, *OWN))
    module, encoded = task.create_module().eval(), task.datamodule.encoded
    items = task.datamodule.plan()[0][0][0]
    assert sum(item.weight for item in encoded.train) == pytest.approx(len(encoded.train))
    losses = []
    for item in items:
        batch = collate(encoded.tables, [item])
        logits = module(batch) + torch.tensor([item.bias])
        is_choice = hasattr(module, "loss")
        losses.append(
            module.loss(logits, batch.targets) if is_choice else cross_entropy(logits, batch.targets[:, 0].long())
        )
    counts = [module.loss_terms([item]) for item in items]
    expected = sum(item.weight * count * loss for item, count, loss in zip(items, counts, losses, strict=True))
    torch.testing.assert_close(module.batch_loss(collate(encoded.tables, items)), expected / sum(counts))


def test_a_candidate_keeps_its_bias_when_the_story_is_shuffled(quick):
    data = system_of(quick(*OWN)).datamodule
    before = {frozenset(item.rows): dict(zip(item.rows, item.bias, strict=True)) for item in data.encoded.train}
    drawn = [item for step in data.plan()[0] for item in step[0]]
    assert set(drawn) != set(data.encoded.train)
    assert all(dict(zip(item.rows, item.bias, strict=True)) == before[frozenset(item.rows)] for item in drawn)


def test_class_weights_give_every_class_the_same_total(quick):
    totals = Counter()
    for example in system_of(quick("data=magpie", "repair=class_weights")).datamodule.training_examples:
        totals[example.answers] += example.weight
    assert totals[0,] == pytest.approx(totals[1,])


@pytest.mark.parametrize(
    ("data", "default", "kept"), [("snli_revised", "neutral", 1), ("fnb", None, 1), ("flute", None, 0)]
)
def test_swap_adds_copies_with_a_foreign_context_and_the_default_class(quick, data, default, kept):
    system = system_of(quick("system=classifier", f"data={data}", "repair=swap"))
    label, originals = system.classes.index(default) if default else 0, system.data.training
    copies = [example.example for example in system.datamodule.training_examples[len(originals) :]]
    assert len(copies) == sum(example.label != label for example in originals)
    by_id = {example.id: example for example in originals}
    for copy in copies:
        assert copy.label == label and copy.texts[kept] == by_id[copy.id].texts[kept]
        assert copy.texts[1 - kept] != by_id[copy.id].texts[1 - kept] and copy.marked(1 - kept) == by_id[
            copy.id
        ].marked(1 - kept)


@pytest.mark.parametrize("system", [["system=imsl"], ["system=classifier", "data=impli", "conditions=[]"]])
def test_one_partial_model_serves_all_repairs_and_seeds(imsl, quick, tmp_path, system):
    lines = quick(*system, "partial.folds=2", "trainer.max_steps=2", f"output={tmp_path}")
    assert imsl("train", "-m", *lines, "repair=reweight,filter", "seed=1,2") == 0
    folds = find_runs(tmp_path / "stages")
    assert len(folds) == 2 and len(find_runs(tmp_path)) == 6

    # Each fold predicts what it was not trained on, and together they predict everything.
    repaired = system_of([*lines, "repair=experts"])
    data = repaired.data
    predicted = [{p.id for p in run.predictions("held_out")} for run in folds]
    assert not predicted[0] & predicted[1] and predicted[0] | predicted[1] == set(map(content_key, data.training))
    for run, keys in zip(folds, predicted, strict=True):
        trained = {example.id for example in build_system(JobConfig.of(run.config)).data.training}
        assert trained == {example.id for example in data.training if content_key(example) not in keys}

    # What `filter` has kept is a user's file.
    kept = [run.path / "kept.jsonl" for run in find_runs(tmp_path) if (run.path / "kept.jsonl").exists()]
    assert len(kept) == 2 and kept[0].read_text() == kept[1].read_text()
    read = read_stories if "system=imsl" in system else read_pairs
    (again,), before = read(kept[0], split=False).cases().splits.values(), repaired.corpus.cases().splits["train"]
    assert {(case.key, case.answer) for case in again} < {(case.key, case.answer) for case in before}


def test_kept_rows_have_their_marked_phrases(quick):
    system = system_of(quick("data=magpie"))
    kept = system.datamodule.training_examples
    rows = [row | {"idiom": None} for row in as_rows(kept, system.config, system.data)]
    again = read_texts(rows, split=False).splits["test"]
    assert [(e.texts, e.spans, e.label) for e in again] == [(e.texts, e.spans, e.label) for e in system.data.training]


def test_a_partial_model_starts_from_no_trained_weights_and_the_papers_see_no_repaired_run(quick, train, tiny_model):
    plain, repaired = train("trainer.max_steps=1"), train("trainer.max_steps=1", *OWN)
    folds = job_of(quick(f"init={plain.path}", "repair=experts")).partials
    assert {(fold.config.init, fold.config.backbone.name) for fold in folds} == {(None, str(tiny_model()))}
    *papers, repairs = exhibits_of([plain, repaired])
    assert [e.tables for e in papers] == [e.tables for e in exhibits_of([plain])]
    assert [row[0] for row in repairs.tables[0].rows] == ["plain", f"{__name__}.Arbitrary"]


def test_class_weights_need_no_context(quick, tmp_path):
    rows = [{"text": f"Row {number}.", "label": "ab"[number % 3 == 0]} for number in range(30)]
    data = system_of(
        quick("data=texts", f"data.path={write(tmp_path / 'a.csv', rows)}", "repair=class_weights")
    ).datamodule
    assert len({example.weight for example in data.training_examples}) == 2


def test_a_repaired_model_loads_without_its_repair_s_code(train):
    run = train("data=snli_revised", *OWN, "trainer.max_steps=1")
    (first, *_), model = run.predictions("test"), package.load(run.path)
    assert list(model.score(*first.details["texts"]).values()) == pytest.approx(first.scores, abs=1e-5)


def test_the_data_map_changes_no_result_and_is_the_same_on_two_ranks(train, tiny_model):
    job = "data=snli_revised", "batch.size=12", "trainer.max_epochs=2", "optimizer.lr=0.01", "checkpoint.select=last"
    with_dropout = f"backbone.name={tiny_model('bert', 0.1)}"
    plain, mapped = train(*job, with_dropout), train(*job, with_dropout, "data_map.points=3")
    assert plain.predictions("test") == mapped.predictions("test")
    one, two = (
        json.loads((train(*job, *OWN, "data_map.points=3", f"trainer.devices={n}").path / "data_map.json").read_text())
        for n in (1, 2)
    )
    assert one["steps"] == two["steps"] == [2, 4, 6] and len(one["examples"]) == 36
    for ours, theirs in zip(one["examples"], two["examples"], strict=True):
        assert ours["probabilities"] == pytest.approx(theirs["probabilities"], abs=1e-3)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["repair=swap"], "needs a default class"),
        (["data=magpie", "repair=swap"], "needs a default class.*context.default_class"),
        (["data=magpie", "repair=swap", "context.default_class=neutral"], "is none of figurative, literal"),
        (["data=snli_revised", "repair=experts", "context.field=story"], "has no field story"),
        (["repair=class_weights"], "a choice has none"),
        (["repair=experts", "perturbation=remove_obs1"], "needs intact training data"),
        (["repair=filter", "repair.share=1"], "repair.share=1 is out of range"),
        (["repair=experts", "system=majority"], "repair has no effect"),
        (["context.field=obs1"], "it needs a repair, a contrast set"),
        (["repair=custom"], "repair._target_=… is required"),
        (["partial.folds=5"], "needs a repair that uses a partial model"),
        (["repair=custom", "repair._target_=builtins.dict"], "no subclass of"),
        (["repair=custom", f"repair._target_={__name__}.Nothing"], "must leave examples"),
    ],
)
def test_a_repair_that_cannot_work_is_refused(imsl, quick, tmp_path, capsys, overrides, message):
    assert imsl("train", *quick(*overrides, f"output={tmp_path / 'runs'}")) == 2
    assert re.search(message, capsys.readouterr().err) and not (tmp_path / "runs").exists()
