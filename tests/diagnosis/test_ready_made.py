"""`imsl diagnose models=[…]`, from a file to its sentences, its tables and the rows that need their context."""

import csv
import json
import re

import pandas
import pytest

import imsl as library
from imsl.data.runs import find_runs
from imsl.data.tables.writing import write_rows
from imsl.readers.choices import read_choices
from imsl.readers.open_questions import read_questions
from tests import made_up_models as made_up
from tests.chat_server import chat_server
from tests.user_files import as_squad

ROWS = made_up.choices(120, 0, shortcut=0.5)


def functions(*names):
    return ["system=predictor", f"models=[{','.join(f'tests.made_up_models.{name}' for name in names)}]"]


def table(folder, name):
    with (folder / f"tables/{name}.csv").open() as stream:
        return {row["Model"]: row for row in csv.DictReader(stream)}


@pytest.fixture
def diagnose(imsl, tmp_path, capsys):
    """Returns the report's folder, and what was printed on one line."""

    def run(*overrides, status=0):
        assert imsl("diagnose", *overrides, "logger=csv", f"output={tmp_path / 'runs'}") == status
        printed = capsys.readouterr()
        return tmp_path / "runs/reports/diagnosis", " ".join((printed.err if status else printed.out).split())

    return run


@pytest.fixture
def choices(tmp_path):
    return ["data=choices", f"data.path={made_up.write(tmp_path / 'boxes.jsonl', ROWS)}"]


def test_one_table_and_the_rows_that_need_their_context(diagnose, choices):
    folder, printed = diagnose(*choices, *functions("options_only", "reader", "guesser"))
    runs = {run.config["predictor"]["_target_"].split(".")[-1]: run for run in find_runs(folder.parents[1])}
    rows = table(folder, "diagnosis")
    assert list(rows) == ["options_only", "reader", "guesser", "a bag of words"]
    for name, run in runs.items():
        for title, file in {"Whole input": "", "Partial input": ".partial", "Swapped context": ".swap_1"}.items():
            assert float(rows[name][title]) == pytest.approx(100 * run.metrics[f"test{file}/accuracy"], abs=1e-3)
            assert float(rows[name][f"{title} (low)"]) < float(rows[name][title]) < float(rows[name][f"{title} (high)"])

    # The first sentence gives the best result on the partial input, and its lead.
    best = max(float(row["Partial input"]) for row in rows.values())
    first = re.search(r"read it\? (.*?of chance\.)", printed)[1]
    assert first.startswith("The partial input beats chance: from the candidates alone")
    assert f"gets {best:.1f}% (95% interval" in first and f"{best - 25:.1f} points above the 25.0%" in first

    # They are the user's own lines, and none of them has the shortcut.
    needed = [json.loads(line) for line in (folder / "needs-context.jsonl").read_text().splitlines()]
    assert len(needed) > 30 and needed == [row for row in ROWS if row in needed]
    assert not any(made_up.CUE in "".join(row["choices"]) for row in needed)
    ids = {row["id"] for row in needed}
    after = table(folder, "needs-context")
    for name, run in runs.items():
        right = [prediction.correct for prediction in run.predictions("test") if prediction.id in ids]
        assert float(after[name]["Rows that need their context, whole input"]) == pytest.approx(
            100 * sum(right) / len(ids), abs=1e-3
        )
    assert after["reader"]["Rows that need their context, rank"] == "1"
    assert after["options_only"]["Rows that need their context, rank"].endswith("(2–3)")


def test_a_model_that_chooses_the_rows_is_not_judged_on_them(diagnose, choices):
    folder, printed = diagnose(*choices, *functions("options_only", "reader"), "choosers=[options]")
    assert "Without the context, options_only fails on" in printed and "On them, reader gets" in printed
    chooser, judged = table(folder, "needs-context").values()
    assert chooser["Model"] == "options_only (not judged)" and chooser["All rows, rank"] == ""
    assert judged["Rows that need their context, rank"] == "1"
    answers = pandas.read_csv(folder / "diagnosis.csv").query("model == 'options_only'")
    assert (answers["needs_context"] == ~answers["partial_correct"]).all()


def test_without_a_shortcut_no_rows_are_set_apart_and_those_of_before_go(diagnose, choices, tmp_path):
    folder, _ = diagnose(*choices, *functions("reader"))
    assert (folder / "needs-context.jsonl").exists()
    sound = made_up.write(tmp_path / "sound.jsonl", made_up.choices(120, 1))
    folder, printed = diagnose("data=choices", f"data.path={sound}", *functions("reader"))
    assert "The partial input is not shown to beat chance" in printed and not list(folder.glob("needs-context.*"))


@pytest.mark.parametrize(("ending", "has_header"), [(".csv", True), (".tsv", False), (".xlsx", True)])
def test_the_rows_are_written_as_the_user_has_them(diagnose, tmp_path, ending, has_header):
    rows = []
    for row in ROWS:
        rows.append({"question": row["context"], **dict(zip("ABCD", row["choices"], strict=True))})
        rows[-1] |= {"answer": row["answer"], **({"source": "made up"} if has_header else {})}
    file = tmp_path / f"boxes{ending}"
    write_rows(file, rows, has_header)
    folder, printed = diagnose(
        "data=choices", f"data.path={file}", f"data.header={has_header}", "data.name=mine", *functions("reader")
    )

    whole = read_choices(file, split=False, header=has_header).splits["test"]
    needed = read_choices(folder / f"needs-context{ending}", split=False, header=has_header)
    assert f"fails on {len(needed.splits['test'])} of the 120 rows" in printed
    assert set(needed.splits["test"]) < set(whole) and ("source" in "".join(needed.notes)) == has_header


def test_a_text_that_looks_like_a_formula_is_exported_unchanged(diagnose, tmp_path):
    rows = [
        {"question": f"-{row['context']}", "choices": json.dumps(row["choices"]), "answer": row["answer"]}
        for row in ROWS
    ]
    pandas.DataFrame(rows).to_csv(tmp_path / "boxes.csv", index=False)
    folder, _ = diagnose("data=choices", f"data.path={tmp_path / 'boxes.csv'}", *functions("reader"))
    needed = [json.loads(line) for line in (folder / "needs-context.jsonl").read_text().splitlines()]
    assert needed and all(row in rows for row in needed)


def test_squad_s_json_stays_nested(diagnose, tmp_path):
    rows = made_up.questions(60, 0)
    file = tmp_path / "marbles.json"
    file.write_text(json.dumps(as_squad(rows)))
    folder, printed = diagnose("data=questions", f"data.path={file}", *functions("open_reciter", "open_reader"))
    assert "open_reciter answers from memory" in printed and "open_reader answers from the passage" in printed

    forgotten = {row["id"] for row in rows if made_up.open_reciter([("", row["question"])]) != [row["answer"]]}
    assert json.loads((folder / "needs-context.json").read_text()) == as_squad(
        [r for r in rows if r["id"] in forgotten]
    )
    assert {example.id for example in read_questions(folder / "needs-context.json").splits["test"]} == forgotten


def test_the_rows_of_a_public_corpus_can_be_read_again(diagnose, tiny_model):
    data = ["data=art", "scale=demo", f"model={tiny_model('gpt2')}", "choosers=[bag]"]
    folder, printed = diagnose(*data)
    # A language model is diagnosed as it is, and no encoder is trained beside it.
    (run,) = find_runs(folder.parents[1])
    assert run.config["system"] == "likelihood" and "Train for longer" not in printed
    _, again = diagnose("data=stories", f"data.path={folder / 'needs-context.jsonl'}", *data[2:], f"report={folder}2")
    count = re.search(r"(\d+) of the 60 rows", printed)[1]
    assert f"Labelled examples: {count}." in again


def test_local_and_served_models_meet_in_one_table(diagnose, choices, tiny_model):
    with chat_server(lambda received: "A") as server:
        models = f"models=[{tiny_model('gpt2')},big@{server.url},{tiny_model('bert-nli')}]"
        folder, _ = diagnose(*choices, models, "limit=20", "prompt.rotate=false", "server.concurrency=2")
    _, served, _ = table(folder, "diagnosis").values()
    assert served["Model"] == "big" and served["Reads the context"] == "no"
    assert {request.body["model"] for request in server.requests} == {"big"}


def test_a_model_that_ignores_the_context_of_a_balanced_set_gets_a_no(diagnose, imsl, tmp_path):
    file = made_up.write(tmp_path / "twins.jsonl", made_up.twin_reviews(30))
    data = ["data=texts", f"data.path={file}", "data.columns.group=pair"]
    folder, _ = diagnose(*data, *functions("sentiment_reader", "topic_reader"))
    verdicts = {
        name: (row["Pair accuracy"], row["Reads it rightly"]) for name, row in table(folder, "contrast").items()
    }
    assert verdicts == {"sentiment_reader": ("100.0", "yes"), "topic_reader": ("0.0", "no")}
    page = (folder / "report.md").read_text().replace("\\", "")
    assert "sentiment_reader reads the context rightly: it gets 100.0%" in page
    assert "topic_reader is not shown to read the context rightly: it gets 0.0%" in page

    # The same figures stand in the other reports of these runs.
    runs = folder.parents[1]
    assert imsl("compare", runs, f"output={tmp_path / 'compared'}") == 0
    assert imsl("report", f"runs={runs}", f"output={tmp_path / 'reported'}") == 0
    for other in ("compared", "reported"):
        assert table(tmp_path / other, "contrast") == table(folder, "contrast")


def test_a_trained_model_is_diagnosed_on_groups_alone(imsl, quick, tmp_path):
    file = made_up.write(tmp_path / "twins.jsonl", made_up.twin_reviews(40))
    data = ["data=texts", f"data.path={file}", "data.columns.group=pair", "data.test_share=0.5"]
    assert imsl("diagnose", *quick(*data, "trainer.max_steps=1", f"output={tmp_path / 'runs'}")) == 0
    (run,) = find_runs(tmp_path / "runs")
    (row,) = table(tmp_path / "runs/reports/diagnosis", "contrast").values()
    assert float(row["Pair accuracy"]) == pytest.approx(100 * run.metrics["contrast/pair_accuracy"], abs=1e-3)


def test_from_python(tmp_path):
    frame = pandas.DataFrame(made_up.questions(40, 0))
    overrides = ["data=questions", "system=predictor", "logger=csv", f"output={tmp_path}"]
    result = library.diagnose(*overrides, models=["tests.made_up_models.open_reader"], data=frame)
    (run,) = find_runs(tmp_path)
    row = result.models.loc["open_reader"]
    assert row["whole"] == run.metrics["test/exact_match"] and row["reads_context"] == "yes"
    assert row["follows_context"] == run.metrics["test.substitute/follows_context"]
    assert result.examples["whole_correct"].mean() == row["whole"] and "from the passage" in result.summary
    assert not (tmp_path / "reports").exists() and result.save().is_file()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["choosers=[nobody]"], "choosers"),
        (["conditions=[partial]"], "sets it itself"),
        (["prompt.chat=true"], "prompt.chat is not a key"),
        (["-m", "seed=0,1"], "leave out -m"),
    ],
)
def test_refusals(diagnose, choices, overrides, message):
    assert message in diagnose(*choices, *functions("reader"), *overrides, status=2)[1]
