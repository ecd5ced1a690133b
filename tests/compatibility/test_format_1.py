"""`format-1` holds what release 0.1.0 stored, from a tiny random BERT. It is never regenerated."""

import shutil
from pathlib import Path

import pytest

import imsl as package
from imsl.abductive.art import read_art
from imsl.data.runs import find_runs


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "copy"))


def only_run(folder):
    (run,) = find_runs(Path(folder))
    return run


def scores(run, name="dev"):
    return [score for prediction in run.predictions(name) for score in prediction.scores]


@pytest.mark.parametrize("model", ["stories", "export"])
def test_a_run_and_its_export_score_as_they_did(model):
    shutil.rmtree("backbone")
    rows = read_art(source="demo").evaluation["dev"]
    found = package.load(model, device="cpu").score_many([(*row.texts, row.candidates) for row in rows])
    assert [score for story in found for score in story] == pytest.approx(scores(only_run("stories")), abs=1e-5)


def test_a_head_stored_without_its_frozen_backbone_scores_as_it_did():
    first = only_run("pairs").predictions("test")[0]
    assert package.load("pairs", device="cpu").score(*first.details["texts"]) == pytest.approx(
        first.scores[1], abs=1e-5
    )


def test_a_checkpoint_resumes_to_the_finished_run_s_scores(imsl):
    stopped = only_run("stopped")
    assert stopped.status == "unfinished"
    assert imsl("train", "--config-path", stopped.path, "--config-name", "config") == 0
    resumed = only_run("stopped")
    assert (resumed.path / "logs/attempt-2/metrics.csv").read_text().count("\n") < 8  # it did not start again
    assert scores(resumed) == pytest.approx(scores(only_run("stories")), abs=1e-4)


def test_the_runs_are_reported(imsl, capsys):
    shutil.rmtree("stopped")
    assert imsl("report", "runs=.", "exhibits=[table3,context-conditions]", "output=report") == 0
    printed = capsys.readouterr().out
    for folder, metric in {"stories": "dev/accuracy", "pairs": "test/accuracy"}.items():
        assert f"{100 * only_run(folder).metrics[metric]:.2f}" in printed
