"""`imsl compare` on plain tables, and how their rows are matched."""

import pandas
import pytest

from imsl import InputError, compare
from tests.compare.logs import answers, marks
from tests.report.synthetic import write_run
from tests.tables import read, write

LABELS = ["yes", "no"] * 10


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet"])
def test_a_table_of_any_format_is_paired_by_id_and_not_by_position(tmp_path, ending):
    table = answers(LABELS, ["yes"] * 20)
    file = write(tmp_path / f"mine.{ending}", table.to_dict("records")[::-1])
    result = compare(table, file)
    assert result.systems["value"].to_dict() == {"table 1": 0.5, "mine": 0.5} and result.differences.empty


def test_a_table_gives_no_chance_level_and_no_seeds():
    result = compare(answers(LABELS, ["yes"] * 20), marks(20, count=20))
    main = result.exhibits[0]
    assert "Chance" not in result.latex and main.summary.baselines is None
    assert [row[1] for row in main.tables[0].rows] == [None, None]
    assert any(note.startswith("Paired by id alone: table 2.") for note in result.notes)


def test_missing_ids_are_named_in_every_format(imsl, tmp_path, capsys):
    marks(10).to_csv(tmp_path / "whole.csv", index=False)
    marks(30).drop([3, 17]).to_csv(tmp_path / "short.csv", index=False)
    output = tmp_path / "out"
    assert imsl("compare", tmp_path, f"output={output}") == 0

    doubt = "Only the 38 of 40 examples that all the systems have are compared. Missing from short: 3, 17."
    assert doubt in " ".join(capsys.readouterr().out.split())
    for name in ("index.html", "tables/comparison.csv", "tables/comparison.tex"):
        assert doubt in (output / name).read_text()
    assert read(output / "unmatched.csv") == [{"id": id, "missing_from": "short"} for id in ("3", "17")]

    compare(marks(10), marks(30)).save(output)
    assert not (output / "unmatched.csv").exists()


@pytest.mark.parametrize(
    "table, message",
    [
        (pandas.concat([marks(5, 20), marks(5, 2)]), r"row 21: the id 0 is repeated.* row 1\. .* are 0, 1\."),
        (answers([*LABELS[:19], "yes"], LABELS), r"example 19 is not the same.*\n.*its label is 'yes' and not 'no'"),
        (answers(LABELS, LABELS, question="Who?"), r"its question is 'Who\?' and not 'Why\?'"),
        (answers(LABELS, [0, 1] * 10), "no prediction is one of the labels"),
        (answers(LABELS, LABELS).drop(columns="id"), "no column id"),
        (answers(LABELS, LABELS).drop(columns="label"), "columns.label=NAME"),
        (marks(5, 20).assign(correct="B"), "row 1: correct is 'B'. It must be true, false or a number from 0 to 1"),
        (marks(5, 20).assign(id=range(100, 120)), "no labelled example in common"),
    ],
)
def test_rows_that_cannot_be_paired_or_scored_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        compare(answers(LABELS, LABELS, question="Why?"), table)


def test_columns_can_have_other_names(imsl, tmp_path, capsys):
    for name, predictions in (("a", ["yes"] * 20), ("b", LABELS)):
        table = answers(LABELS, predictions, topic=["x"] * 20).rename(columns={"label": "My truth"})
        table.to_csv(tmp_path / f"{name}.csv", sep=";", index=False)
    assert imsl("compare", tmp_path, "columns.label=Truth") == 2
    assert "Error: columns.label:" in capsys.readouterr().err
    assert imsl("compare", tmp_path, "columns.label=My truth", f"output={tmp_path / 'out'}") == 0
    assert [row["Accuracy, measured"] for row in read(tmp_path / "out/tables/comparison.csv")] == ["50.0", "100.0"]


def test_a_gap_in_the_predictions_is_wrong_and_doubted(tmp_path):
    answers([0, 1] * 10, [0, 1] * 9 + [None, 7]).to_csv(tmp_path / "gaps.csv", index=False)
    assert "0,0,0.0" in (tmp_path / "gaps.csv").read_text()
    result = compare(tmp_path / "gaps.csv", marks(5, 20))
    assert result.systems.loc["gaps", ["value", "flags"]].tolist() == [0.9, "2 of 20 unreadable"]
    assert "2 of 20 unreadable" in result.latex and "could not be read, and count as wrong" in result.latex


def test_a_column_of_seeds_explains_repeated_ids():
    seeds = pandas.concat([marks(right, seed=seed)[::-1] for seed, right in enumerate((10, 20, 30))])
    row = compare(marks(20), seeds).systems.iloc[1]
    assert row[["value", "deviation", "examples"]].tolist() == [0.5, 0.25, 40]
    with pytest.raises(InputError, match="only one of the seeds 0 and 2 has the id 0"):
        compare(marks(20), seeds[:-1])


def test_a_column_of_tasks_in_one_table_does_not_change_its_ids():
    result = compare(marks(10, task=["a", "b"] * 20), marks(30), by="task")
    assert result.slices["examples"].tolist() == [20] * 4


def test_an_answer_that_the_script_has_accepted_counts_in_a_macro_f1():
    bracketed = answers(LABELS, [f"({label})" for label in LABELS], correct=True)
    assert compare(bracketed, answers(LABELS, LABELS), metric="macro_f1").systems["value"].tolist() == [1, 1]


def test_any_column_of_shares_is_a_metric():
    first, second = (pandas.DataFrame({"judged": [share] * 8}).rename_axis("id") for share in (0.25, 0.75))
    assert compare(first, second, metric="judged").systems["difference"].iloc[1] == 0.5


@pytest.mark.parametrize("spelling", [(0, 1), (1, 2), ("A", "B")])
def test_a_table_meets_a_run_however_it_writes_the_candidates(tmp_path, spelling):
    run = write_run(tmp_path)
    table = run.to_frame("test")[["id", "label", "prediction"]].replace(dict(enumerate(spelling)))
    result = compare(run, table)
    assert result.systems["difference"].iloc[1] == 0 and result.differences.empty

    table.loc[7, "label"] = spelling[1 - spelling.index(table.loc[7, "label"])]
    with pytest.raises(InputError, match="The example e7 is not the same one"):
        compare(run, table)
