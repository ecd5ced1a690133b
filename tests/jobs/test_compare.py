"""Cross-validation, and `imsl compare`."""

import shutil
from dataclasses import replace

import pytest

from imsl import compare
from imsl.data.folds import pool_folds
from imsl.data.runs import Prediction, find_runs
from imsl.report.comparison import ensemble
from tests.report.explored import unpacked
from tests.report.synthetic import write_run
from tests.tables import read, write
from tests.user_files import choice_rows, text_rows

ROWS = choice_rows(60)


def reads_the_context(questions):
    return [[float(text[6:-1] in context) for text in candidates] for context, _, candidates in questions]


def takes_the_first(questions):
    return [[-place for place in range(len(candidates))] for _, _, candidates in questions]


class Replay:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, questions):
        return takes_the_first(questions)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return ["data=choices", f"data.path={write(tmp_path_factory.mktemp('choices') / 'mine.jsonl', ROWS)}"]


@pytest.fixture(scope="module")
def folds(imsl, quick, data, tmp_path_factory):
    output = tmp_path_factory.mktemp("folds")
    sweep = "data.folds=2", "perturbation=none,remove_context", "seed=0,1", "trainer.max_steps=1", f"output={output}"
    assert imsl("train", "-m", *quick(*data, "system=imsl", *sweep)) == 0
    return output


@pytest.fixture
def own_method(imsl, data, tmp_path, without_pages):
    def run(name, *keys):
        keys = (*(keys or data), f"predictor._target_={__name__}.{name}", "conditions=[]", "logger=csv")
        assert imsl("probe", "system=predictor", *keys, f"output={tmp_path / name}") == 0
        return tmp_path / name

    return run


def test_folds_are_pooled_so_that_each_example_counts_once(folds):
    runs = find_runs(folds)
    pooled = pool_folds(runs)
    assert (len(runs), len(pooled), len({run.record["variant"] for run in runs})) == (8, 4, 2)
    for run in pooled:
        predictions = run.predictions("test")
        assert len({p.id for p in predictions}) == len(predictions) == 60
        assert run.metrics["test/accuracy"] == pytest.approx(sum(p.correct for p in predictions) / 60)


def test_a_cross_validation_that_lacks_a_fold_gives_no_figure(imsl, folds, tmp_path, capsys):
    shutil.copytree(find_runs(folds)[0].path, tmp_path / "runs" / "one")
    assert imsl("report", f"runs={tmp_path / 'runs'}") == 0
    shown = capsys.readouterr().out
    assert "1 of 2 folds have finished" in shown and "Accuracy" not in shown


def test_one_table_has_the_sweep_its_ensembles_and_a_verdict_on_an_own_method(imsl, folds, own_method, tmp_path):
    mine = own_method("reads_the_context")
    assert imsl("compare", f"runs=[{folds},{mine}]", "ensemble=true", f"output={tmp_path / 'out'}") == 0
    rows = {row["System"]: row for row in read(tmp_path / "out/tables/comparison.csv")}
    without, own = "imsl, trained with the context removed", "reads_the_context"
    assert [*rows] == ["imsl", "imsl, ensemble", without, f"{without}, ensemble", own]
    verdicts = [rows[name]["Against the baseline, verdict"] for name in ("imsl", without, own)]
    assert verdicts == ["baseline", "no clear difference", "better"]
    seeds = [r.metrics for r in pool_folds(find_runs(folds)) if r.record["data"]["condition"]]
    expected = 50 * sum(metrics["test.remove_context/accuracy"] for metrics in seeds)
    assert float(rows[without]["Accuracy, measured"]) == pytest.approx(expected, abs=1e-3)
    lead = 100 - float(rows["imsl"]["Accuracy, measured"])
    assert float(rows[own]["Against the baseline, difference"]) == pytest.approx(lead, abs=1e-3)


def test_the_examples_on_which_two_methods_differ_are_listed(imsl, own_method, tmp_path):
    runs = own_method("reads_the_context"), own_method("takes_the_first")
    assert imsl("compare", *runs, "baseline=first", f"output={tmp_path / 'out'}") == 0
    differing = read(tmp_path / "out/differences.csv")
    assert [row["context"] for row in differing] == [row["context"] for row in ROWS if row["label"]]
    assert [row["Against the baseline, verdict"] for row in read(tmp_path / "out/tables/comparison.csv")][:2] == [
        "better",
        "baseline",
    ]


def test_two_settings_of_an_own_method_have_short_names_in_one_column(own_method, data, tmp_path):
    for folder in ("first", "second"):
        own_method("Replay", *data, f"+predictor.folder={tmp_path / folder}")
    result = compare(tmp_path / "Replay")
    assert sorted(result.systems.index) == ["Replay (first)", "Replay (second)"]
    assert "table*" not in result.latex and result.latex.count(r"\begin{tabular}") == 1


def test_a_run_without_texts_takes_them_from_another(tmp_path):
    old, new = write_run(tmp_path), write_run(tmp_path, "roberta", has_texts=True)
    old, new = (replace(r, record=r.record | {"data": r.record["data"] | {"fields": ["obs1"]}}) for r in (old, new))
    result = compare(old, new, split="dev")
    first = result.differences.iloc[0]
    assert (first["obs1"], first["candidate 1"]) == (f"dev {first['id']}, one", f"dev {first['id']}, two")
    assert unpacked(result.exhibits[0].explorer)["fields"] == [
        ["obs1", "candidate 1", "The systems' answers", "Right answer"]
    ]


@pytest.mark.parametrize("backbone", ["tiny-encoder", "large-encoder"])
def test_a_comparison_says_when_its_rows_start_from_different_models(tmp_path, backbone):
    runs = write_run(tmp_path), write_run(tmp_path, "roberta", backbone=backbone)
    found = dict(compare(*runs).exhibits[0].summary.points).get("The rows start from different models:")
    assert found == (None if backbone == "tiny-encoder" else "imsl has tiny-encoder and roberta has large-encoder.")


def test_a_system_below_chance_is_called_so(tmp_path):
    runs = write_run(tmp_path), write_run(tmp_path, "roberta", skill=-1.0)
    (exhibit,) = compare(*runs, split="dev").exhibits
    assert [row[-1] for row in exhibit.tables[0].rows] == ["", "below chance"]
    assert dict(exhibit.summary.points)["Below chance:"] == "roberta."


def test_runs_on_other_examples_are_refused_although_their_ids_agree(imsl, own_method, tmp_path, capsys):
    def keys(seed):
        rows = [row | {"id": number} for number, row in enumerate(choice_rows(20, seed))]
        return "data=choices", f"data.path={write(tmp_path / f'{seed}.jsonl', rows)}"

    first, second = own_method("reads_the_context", *keys(1)), own_method("takes_the_first", *keys(2))
    assert imsl("compare", first, second, f"output={tmp_path / 'out'}") == 2
    assert "is not the same one" in capsys.readouterr().err
    assert imsl("compare", first) == 2 and "needs two" in capsys.readouterr().err


def test_models_are_scored_and_meet_a_trained_run_on_its_held_out_rows(imsl, train, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = "data=texts", f"data.path={write(tmp_path / 'texts.csv', text_rows(60))}"
    run, models = train(*data, "trainer.max_steps=1"), f"models={tiny_model('bert-nli')},{tiny_model('roberta-nli')}"
    assert imsl("compare", f"runs={run.path}", models, *data, "logger=csv") == 0
    rows = read(tmp_path / "comparison/tables/comparison.csv")
    assert len(rows) == 3 and f"Labelled examples: {len(run.predictions('test'))}." in rows[0]["Setting"]


def test_an_ensemble_averages_probabilities_and_not_votes_or_raw_scores():
    def answer(*seeds, **details):
        return ensemble({n: [Prediction("a", scores, 0, 1, details)] for n, scores in enumerate(seeds)})[0].prediction

    assert answer((0.55, 0.45), (0.55, 0.45), (0.1, 0.9), subset="b") == 1
    assert answer((100, 0), (0, 3), (0, 3)) == 1
