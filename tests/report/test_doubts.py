"""A doubt stands beside its figure in the terminal, on the page, and in the CSV and LaTeX files."""

import csv
import json
import re
from dataclasses import replace

import pytest

from imsl.data.doubts import doubts_of
from imsl.data.runs import Run, find_runs
from tests.chat_server import chat_server
from tests.tables import write
from tests.user_files import choice_rows

ROWS = choice_rows(40)


@pytest.fixture
def assert_shown(imsl, tmp_path, capsys):
    def check(run, sentence, flag):
        assert sentence in capsys.readouterr().out
        assert imsl("report", f"runs={run.path}", f"output={tmp_path / 'report'}") == 0
        assert sentence in " ".join(capsys.readouterr().out.split())
        answer = re.search(r'<p class="answer">(.*?)</p>', (tmp_path / "report/index.html").read_text())[1]
        assert sentence in answer
        with (tmp_path / "report/tables/choices-results.csv").open() as file:
            (row,) = csv.DictReader(file)
        assert flag in row["Flags"]
        for table in (tmp_path / "report/tables").iterdir():
            assert sentence in table.read_text() or table.name.startswith("prompts"), table.name  # which has no figure

    return check


@pytest.fixture
def data(tmp_path):
    def overrides(train, test):
        (tmp_path / "data").mkdir()
        write(tmp_path / "data/train.jsonl", train)
        write(tmp_path / "data/test.jsonl", test)
        return "data=choices", f"data.path={tmp_path / 'data'}"

    return overrides


def test_inputs_that_were_cut(train, data, assert_shown):
    long = [row | {"context": row["context"] + " the" * 100} for row in ROWS[30:33]]
    run = train(*data(ROWS[:30], [*long, *ROWS[33:]]), "backbone.max_length=64", "trainer.max_steps=1")
    assert [bool(p.details.get("cut")) for p in run.predictions("test")] == [True] * 3 + [False] * 7
    assert_shown(run, "3 of the 10 examples of test were cut", "3 of 10 cut")

    in_two_splits = {"test": {"examples": 10, "cut": 3}, "validation": {"examples": 20, "cut": 1}}
    (doubt,) = doubts_of([replace(run, record={**run.record, "doubts": in_two_splits})], shown="validation")
    assert doubt.startswith("1 of the 20 examples of validation were cut")

    earlier = {key: value for key, value in run.record.items() if key != "doubts"}
    (run.path / "run.json").write_text(json.dumps(earlier))
    assert doubts_of([Run.open(run.path)]) == ["9 of the job's inputs were cut to the model's length."]


def test_rows_that_were_trained_on(train, data, assert_shown):
    run = train(*data(ROWS[:30], ROWS[26:]), "trainer.max_steps=1")
    assert_shown(run, "4 of the 14 examples of test are in the training data", "4 of 14 trained on")


def test_replies_that_could_not_be_read(imsl, data, assert_shown, tmp_path):
    with chat_server(lambda request: "Who knows?" if "day 31 " in request.prompt else "A") as server:
        job = "system=server", "model=any", f"server.url={server.url}", "logger=csv", f"output={tmp_path / 'runs'}"
        assert imsl("train", *job, *data(ROWS[:30], ROWS[30:])) == 0
    (run,) = find_runs(tmp_path / "runs")
    assert_shown(run, "1 of the 10 examples of test got a reply that could not be read", "1 of 10 unreadable")


def test_a_doubt_names_its_system_and_counts_all_the_folds(imsl, quick, tmp_path, capsys):
    rows = [row | {"context": row["context"] + " the" * 100 * (n < 7)} for n, row in enumerate(ROWS)]
    job = "data=choices", f"data.path={write(tmp_path / 'rows.jsonl', rows)}", "data.folds=2", "trainer.max_steps=1"
    assert imsl("train", "-m", *quick(*job, "backbone.max_length=64,256", f"output={tmp_path / 'runs'}")) == 0
    capsys.readouterr()
    assert imsl("compare", tmp_path / "runs", f"output={tmp_path / 'report'}") == 0
    doubt = (
        "7 of the 40 examples of test were cut to the model's length. This concerns ranker (backbone.max_length=64)."
    )
    assert doubt in " ".join(capsys.readouterr().out.split())
    for name in ("index.html", "tables/comparison.csv", "tables/comparison.tex"):
        written = (tmp_path / "report" / name).read_text()
        assert "7 of 40 cut" in written and "7 of the 40 examples of test were cut" in written
