"""`imsl diagnose` on corpora whose truth is known."""

import csv
import math
import re
import shlex
import shutil
from html import unescape
from statistics import fmean
from types import SimpleNamespace

import pytest
import yaml

from imsl.data.runs import Prediction, find_runs
from imsl.diagnosis.evidence import Evidence
from tests import known_truth
from tests.report.explored import entries_of, followed

PHRASE = [
    "system=phrase",
    "tuning.method=full",
    "optimizer.lr=2e-3",
    "trainer.max_epochs=4",
    "batch.size=32",
    "partial.folds=2",
]


def answers_in(output):
    page = (output / "reports/diagnosis/report.md").read_text()
    return re.findall(r"^\*\*Does .*?\?\*\* (.*?):", page, re.MULTILINE)


def next_command(output):
    page = (output / "reports/diagnosis/index.html").read_text()
    return shlex.split(unescape(re.search("<pre><code>(.*?)</code>", page)[1]))[1:]


def examples_in(output):
    with (output / "reports/diagnosis/diagnosis.csv").open() as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def diagnose(imsl, quick, tmp_path_factory):
    def run(corpus, *more):
        folder = tmp_path_factory.mktemp("it's diagnosed")
        lines = quick(*known_truth.corpus(folder, **corpus), *more, f"output={folder / 'runs'}")
        assert imsl("diagnose", *lines) == 0
        return folder / "runs", lines

    return run


@pytest.fixture(scope="module")
def shortcut(diagnose):
    return diagnose({"phrase_agrees": 0.97, "cue_agrees": 1}, *PHRASE)


@pytest.fixture(scope="module")
def context_alone(diagnose):
    return diagnose({"phrase_agrees": 0.5, "cue_agrees": 1}, *PHRASE, "optimizer.lr=3e-3")


def test_a_label_that_follows_the_phrase_alone(diagnose):
    output, _ = diagnose({"phrase_agrees": 1, "cue_agrees": 0.5, "contrast": False}, *PHRASE)
    assert answers_in(output) == ["No", "No", "Not measured"]
    opening = "The partial input beats chance: from the phrase alone, a trained model gets 100.0% (95% interval"
    assert opening in (output / "reports/diagnosis/report.md").read_text()
    assert next_command(output)[-1] == "data.contrast_path=contrast.csv"


def test_a_label_that_follows_the_context_alone(imsl, context_alone):
    output, _ = context_alone
    assert answers_in(output) == ["Yes", "Yes", "Yes"]
    # The phrase says nothing and the context all, so it is worth the label's one bit.
    bits = [float(row["bits"]) for row in examples_in(output) if row["split"] == "test"]
    assert len(bits) == 300 and sum(bits) / 300 == pytest.approx(1, abs=0.1)
    assert next_command(output)[0] == "probe" and imsl(*next_command(output), "dry_run=true", "logger=csv") == 0


def test_a_shortcut_is_found_and_the_suggested_command_repairs_it(imsl, shortcut, capsys):
    output, _ = shortcut
    needs, reads, rightly = answers_in(output)
    assert (needs, rightly) == ("Yes, on its contrast set", "No") and reads in ("No", "Probably no")
    assert imsl(*next_command(output)) == 0
    assert "First, once" not in capsys.readouterr().out and len(find_runs(output / "stages")) == 2
    pairs = {
        (run.config["repair"] or {}).get("name"): run.metrics["contrast/pair_accuracy"]
        for run in find_runs(output)
        if not run.record["data"]["condition"]  # or a model of the partial input could pass for the plain one
    }
    assert pairs[None] < 0.2 and pairs["resample"] > 0.9
    assert imsl("report", f"runs={output}", f"output={output / 'report'}", "exhibits=[repairs]") == 0
    with (output / "report/tables/repairs.csv").open() as stream:  # which has the diagnosed model only once
        assert [row["Training"] for row in csv.DictReader(stream)] == ["plain", "experts", "resample"]


def test_the_csv_has_each_example_s_scores(shortcut):
    rows = examples_in(shortcut[0])
    by_split = {split: [row for row in rows if row["split"] == split] for split in ("test", "contrast", "train")}
    trained = max(run.record["data"]["counts"]["train"] for run in find_runs(shortcut[0]))
    assert list(map(len, by_split.values())) == [300, 120, trained]
    for row in by_split["test"]:
        ratio = float(row["whole_probability"]) / float(row["partial_probability"])
        assert float(row["bits"]) == pytest.approx(math.log2(ratio), abs=1e-6)
    # The examples that go against the shortcut are those that neither model gets right.
    confidences = {True: [], False: []}
    for row in by_split["train"]:
        agrees = row["text"].split()[-1] in known_truth.PHRASES[known_truth.LABELS.index(row["label"])]
        assert (float(row["partial_probability"]) > 0.5) == agrees
        confidences[agrees].append(float(row["confidence"]))
    assert fmean(confidences[False]) < 0.4 and fmean(confidences[True]) > 0.7


def test_the_captions_say_only_what_the_examples_and_the_tables_show(shortcut):
    report = shortcut[0] / "reports/diagnosis"
    training = [row for row in examples_in(shortcut[0]) if row["split"] == "train"]
    dark = [row for row in training if float(row["partial_probability"]) < 0.5]
    learnt = [row for row in dark if float(row["confidence"]) > 0.5]
    page = (report / "report.md").read_text()
    assert f"below one half for {len(dark)} of them" in page and f"above one half for {len(learnt)} of those" in page
    assert "interval" not in (report / "tables/diagnosis-accuracy.md").read_text()  # which has none


def test_a_group_whose_partial_inputs_differ_does_not_show_that_context_is_needed():
    def variant(**by_file):
        return SimpleNamespace(predictions=lambda name: {0: by_file[name.replace(".", "_")]})

    phrases = {"alike": ["at sea", "at sea"], "edited": ["at sea", "on land"]}
    rows = []
    for group, texts in phrases.items():
        for label, text in enumerate(texts):
            rows.append(Prediction(f"{group}{label}", (0.5, 0.5), 0, label, {"cluster": group, "texts": [text]}))
    model = variant(contrast=rows)
    evidence = Evidence(model, variant(contrast_partial=rows), model, (), "test", "contrast", swaps=0)
    assert [group[0].cluster for group in evidence.groups_that_need_context] == ["alike"]


def test_the_figures_of_several_diagnoses_lead_to_their_examples(imsl, shortcut, tmp_path):
    output, lines = shortcut
    runs, page = shutil.copytree(output, tmp_path / "runs"), tmp_path / "runs/reports/diagnosis/index.html"
    lines = [line for line in lines if not line.startswith(("output=", "optimizer.lr="))]
    assert imsl("diagnose", "-m", *lines, "optimizer.lr=2e-3,1e-6", f"output={runs}") == 0
    trained, hardly_trained = followed(page, "diagnoses")
    assert len(trained) == len(hardly_trained) == 2 and trained != hardly_trained
    assert all(float(text) == round(100 * (1 - len(wrong) / 300), 2) for text, wrong in [*trained, *hardly_trained])
    assert [wrong for [(_, wrong)] in followed(page, "diagnosis-1-texts-accuracy")] == [wrong for _, wrong in trained]
    (_, unchanged), (pair_accuracy, groups) = followed(page, "diagnoses-models")[0]
    assert pair_accuracy.startswith(f"{100 * (1 - len(groups) / 60):.1f} [")
    assert len(unchanged) == sum(row["changed_share"] == "0.0" for row in examples_in(output)) > 0
    assert all(own["The model chose"] == swapped["The model chose"] for own, swapped in unchanged)
    assert all(own["phrase"] in swapped["text"] for own, swapped in unchanged)


def test_the_table_of_wrong_groups_has_every_seed_s_answer_as_the_explorer_does(imsl, shortcut, tmp_path):
    output, lines = shortcut
    runs, report = shutil.copytree(output, tmp_path / "runs"), tmp_path / "runs/reports/diagnosis"
    assert imsl("diagnose", "-m", *lines, "seed=0,1", f"output={runs}") == 0
    with (report / "tables/diagnosis-contrast.csv").open() as stream:
        shown = [(row["Example"].partition(" | ")[0], row["Answer"]) for row in csv.DictReader(stream)]
    worst = entries_of(report / "index.html", "diagnosis-contrast")[:5]
    assert shown == [(row["text"], row["The model chose"]) for group in worst for row in group]
    assert len(shown) == 10 and any(answer.endswith("(2 seeds)") for _, answer in shown)


def test_a_given_model_answers_the_last_two_questions_and_finished_jobs_are_reused(
    imsl, shortcut, context_alone, capsys
):
    (reader,) = (run for run in find_runs(context_alone[0]) if run.config["data_map"].get("points"))
    output, lines = shortcut
    assert imsl("diagnose", *lines, f"model={reader.path}", f"report={output / 'other/reports/diagnosis'}") == 0
    assert answers_in(output / "other") == ["Yes, on its contrast set", "Yes", "Yes"]
    assert "3 done before, 2 to run" in capsys.readouterr().out
    assert imsl(*next_command(output / "other"), "--cfg", "job") == 0
    assert yaml.safe_load(capsys.readouterr().out)["model"] == str(reader.path)


def test_one_fold_is_diagnosed_and_one_contrast_pair_decides_nothing(imsl, quick, tmp_path):
    table = known_truth.write(tmp_path / "all.csv", known_truth.rows(500, 1, 0.5, 0))
    pair = known_truth.write(tmp_path / "pair.csv", known_truth.contrast_rows(1))
    data = ["data=texts", f"data.path={table}", f"data.contrast_path={pair}", "data.folds=2", "data.fold=1"]
    assert imsl("diagnose", *quick(*data, *PHRASE, "optimizer.lr=5e-3", "swaps=1", f"output={tmp_path}")) == 0
    assert answers_in(tmp_path) == ["No", "No", "No finding"]


def test_a_choice_that_follows_its_context(diagnose, tiny_model):
    model = f"backbone.name={tiny_model('roberta-nli')}", "system=imsl", "nli.enabled=false", "optimizer.lr=3e-3"
    corpus = {"phrase_agrees": 0.5, "cue_agrees": 1, "shape": "choices"}
    output, _ = diagnose(corpus, *model, "trainer.max_epochs=10", "batch.size=32", "partial.folds=2")
    assert answers_in(output) == ["Yes", "Yes", "Yes"]


def test_a_model_at_chance_gets_no_finding_but_for_what_it_ignores(diagnose, capsys):
    corpus = {"phrase_agrees": 0.5, "cue_agrees": 0.5, "size": 60}
    output, _ = diagnose(corpus, *PHRASE, "trainer.max_epochs=1", "seed=0,1", "-m")
    # No swap changes its answer, so it gets no group of the balanced contrast set right.
    assert answers_in(output) == ["No finding", "No", "No"]
    assert "data? The partial input is not shown to beat chance" in " ".join(capsys.readouterr().out.split())
    assert not list(output.glob("reports/diagnosis/tables/*needs*"))
    assert {"-m", "seed=0,1", "trainer.max_epochs=2"} < set(next_command(output))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["data=magpie"], "too few examples for a finding.*scale=small"),
        (["data=art", "limit=10"], "too few examples for a finding"),
        (["data=art", "context.field=premise"], "has no field premise.*obs1"),
        (["data=snli_revised", "context.field=obs1"], "has no field obs1.*premise"),
        (["data=art", "system=majority"], "does not train"),
        (["data=art", "repair=experts"], "name its run as model=RUN"),
        (["data=art", "evaluate=[test,bogus]"], "evaluate=bogus is not known"),
        (["data=art", "-m", "model=a,b"], "take one value"),
        (["system=imsl"], "data=… is required"),
    ],
)
def test_what_can_give_no_finding_is_refused_before_training(imsl, quick, tmp_path, capsys, overrides, message):
    assert imsl("diagnose", *quick(*overrides, f"output={tmp_path / 'runs'}")) == 2
    assert re.search(message, capsys.readouterr().err) and not (tmp_path / "runs").exists()


def test_one_text_without_a_phrase_has_no_context(imsl, quick, tmp_path, capsys):
    rows = [row | {"text": row["text"].replace("[[", "").replace("]]", "")} for row in known_truth.rows(400, 1, 1, 0)]
    assert imsl("diagnose", *quick("data=texts", f"data.path={known_truth.write(tmp_path / 'a.csv', rows)}")) == 2
    assert "has no context to take away" in capsys.readouterr().err
