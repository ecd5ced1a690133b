"""`imsl compare` on the logs of lm-evaluation-harness."""

import json
import subprocess
import sys

import pytest
import yaml

from imsl import InputError, compare
from imsl.data.runs import Prediction, Run, winner, write_predictions
from tests.compare.logs import CANDIDATES, LATER, answers, choice_line, choice_lines, generated_lines, marks, write_log
from tests.tables import read


def values(result):
    return result.systems["value"].to_dict()


def own_run(folder, lines, kinds=("plain", "character")):
    """A language model's run on the same task, whose own answers are those by characters."""
    predictions = []
    for line in lines:
        plain = [float(score) for score, _ in line["filtered_resps"]]
        scores = {"plain": plain, "character": [s / len(text) for s, text in zip(plain, CANDIDATES, strict=True)]}
        details = {f"{kind}_scores": scores[kind] for kind in kinds} | {"texts": [line["doc"]["question"], *CANDIDATES]}
        own = tuple(scores["character"])
        predictions.append(Prediction(str(line["doc_id"]), own, winner(own), int(line["target"]), details))
    write_predictions(folder, "test", predictions)
    config = {"study": "choices", "system": "likelihood", "seed": 0, "data": {"name": "harness", "task": "odd"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    data = {"label": "odd", "fields": ["question"], "fingerprint": "a"}
    (folder / "run.json").write_text(json.dumps({"format_version": 2, "status": "finished", "data": data}))
    return Run.open(folder)


def test_real_logs_give_their_published_figures_without_torch(public_data, tmp_path):
    script = "import sys; from imsl.cli.main import main; print(main(sys.argv[1:]), 'torch' in sys.modules)"
    arguments = ["compare", public_data / "harness-logs", "metric=acc_norm", "baseline=gpt2", f"output={tmp_path}"]
    printed = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True).stdout
    assert printed.splitlines()[-1] == "0 False"
    rows = read(tmp_path / "tables/comparison.csv")
    figures = {row["System"]: (row["Accuracy, measured"], row["Against the baseline, difference"]) for row in rows}
    assert figures == {"gpt2": ("27.0", ""), "flan-t5-small": ("23.0", "-4.0"), "t5-small": ("36.0", "9.0")}


def test_the_metric_decides_the_figures_and_the_answers(tmp_path):
    write_log(tmp_path, "org/first", choice_lines(40))
    write_log(tmp_path, "org/second", [choice_line(n, n % 2 == 0, n != 1) for n in range(40)])
    plain, by_characters = compare(tmp_path), compare(tmp_path, metric="character_accuracy")
    assert (plain.metric, values(plain)) == ("acc", {"first": 1, "second": 0.5})
    assert values(by_characters) == {"first": 1, "second": 39 / 40}
    (row,) = by_characters.differences.to_dict("records")
    assert (row["id"], row["first"], row["second"], row["candidate 1"]) == ("1", "candidate 2", "candidate 1", "no")
    assert values(compare(tmp_path, metric="macro_f1"))["second"] == pytest.approx(1 / 3)


def test_several_tasks_are_pooled_and_can_be_sliced_or_chosen(tmp_path):
    for model, right in (("first", 10), ("second", 30)):
        write_log(tmp_path, model, choice_lines(right), task="odd_a")
        write_log(tmp_path, model, choice_lines(20, count=20), task="odd_b", time=LATER)
    pooled = compare(tmp_path, by="task")
    assert values(pooled) == {"first": 30 / 60, "second": 50 / 60}
    assert pooled.slices[["slice", "value"]].to_numpy().tolist()[:3] == [["odd_a", 0.25], ["odd_a", 0.75], ["odd_b", 1]]
    assert values(compare(tmp_path, task="*_a")) == {"first": 0.25, "second": 0.75}
    with pytest.raises(InputError, match=r"task=piqa fits no log .* odd_a, odd_b"):
        compare(tmp_path, task="piqa")
    with pytest.raises(InputError, match=r"(?s)no labelled example in common.*task=NAME"):
        compare(tmp_path, marks(5))


def test_two_runs_of_one_model_are_two_rows(tmp_path):
    write_log(tmp_path, "model", choice_lines(10))
    write_log(tmp_path, "model", choice_lines(30), time=LATER)
    assert values(compare(tmp_path)) == {"model (2026-01-05T10-00-00)": 0.25, "model (2026-01-06T10-00-00)": 0.75}
    write_log(tmp_path, "model", choice_lines(30), time=LATER, **{"n-shot": {"odd": 5}})
    assert list(values(compare(tmp_path))) == ["model", "model (5-shot)"]


def test_each_filter_of_a_generative_task_is_a_metric(imsl, tmp_path):
    for model, right in (("first", 4), ("second", 8)):
        write_log(tmp_path / "logs", model, generated_lines(right, "strict") + generated_lines(right + 10, "loose"))
    result = compare(tmp_path / "logs")
    assert (result.metric, values(result)) == ("exact_match,strict", {"first": 0.2, "second": 0.4})
    assert "Chance" not in result.latex
    with pytest.raises(InputError, match="Choose exact_match,strict or exact_match,loose"):
        compare(tmp_path / "logs", metric="exact_match")
    with pytest.raises(InputError, match=r"line 1: bleu is .* no number from 0 to 1"):
        compare(tmp_path / "logs", metric="bleu,strict")

    assert imsl("compare", tmp_path / "logs", "metric=exact_match,loose", f"output={tmp_path / 'out'}") == 0
    assert [row["Exact match, measured"] for row in read(tmp_path / "out/tables/comparison.csv")] == ["70.0", "90.0"]


def test_a_nested_field_of_the_documents_makes_slices(tmp_path):
    write_log(tmp_path, "first", choice_lines(10))
    write_log(tmp_path, "second", choice_lines(40))
    second = compare(tmp_path, by="meta.size").slices.query("system == 'second'")
    assert second[["slice", "examples", "difference", "verdict"]].to_numpy().tolist() == [
        ["large", 30, 1, "better"],
        ["small", 10, 0, "no clear difference"],
    ]
    with pytest.raises(InputError, match=r"by=topic is no column .* label, meta\.size, question, task"):
        compare(tmp_path, by="topic")


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda lines: [*lines[:6], lines[6][:90]], "line 7 is cut off"),
        (lambda lines: lines[:6], "line 6: the samples end here after 6 documents"),
        (lambda lines: [*lines[:2], '{"prompt": "other"}\n', *lines[3:]], "line 3 is no sample of lm-evaluation"),
        (lambda lines: [lines[0].replace('"acc": 1.0', '"acc": NaN'), *lines[1:]], "line 1: acc is nan"),
        (lambda lines: [*lines, lines[4]], "line 41: the id 4 is repeated"),
        (lambda lines: [lines[0].replace('"-1"', '"often"'), *lines[1:]], "line 1 is not as lm-evaluation-harness"),
    ],
)
def test_a_damaged_log_is_named_with_its_line(imsl, tmp_path, capsys, damage, message):
    write_log(tmp_path, "first", choice_lines(10))
    file = write_log(tmp_path, "second", choice_lines(30))
    file.write_text("".join(damage(file.read_text().splitlines(keepends=True))))
    assert imsl("compare", tmp_path, f"output={tmp_path / 'out'}") == 2
    assert f"{file}, {message}" in capsys.readouterr().err


def test_results_without_samples_say_how_to_get_them(tmp_path):
    write_log(tmp_path, "first", choice_lines(10)).unlink()
    with pytest.raises(InputError, match="--log_samples"):
        compare(tmp_path)


def test_the_same_id_with_another_document_is_refused(tmp_path):
    lines = choice_lines(30)
    for number in (3, 8):
        lines[number]["doc"]["question"] = "Another?"
    write_log(tmp_path, "first", choice_lines(10))
    write_log(tmp_path, "second", lines)
    with pytest.raises(InputError, match=r"(?s)example 3 is not the same.*line 4, its question is 'Another.*: 3, 8"):
        compare(tmp_path)


def test_a_figure_that_the_samples_do_not_give_is_doubted(tmp_path):
    write_log(tmp_path, "first", choice_lines(10), results={"odd": {"acc,none": 0.5}})
    write_log(tmp_path, "second", choice_lines(30))
    assert "reports 0.5 as acc, but the mean of its samples is 0.25. This concerns first." in compare(tmp_path).latex


def test_prompts_with_one_ending_give_no_label(tmp_path):
    for model, right in (("first", 10), ("second", 30)):
        lines = choice_lines(right)
        for line in lines:
            line["arguments"] = {f"gen_args_{n}": {"arg_0": f"Start {n}", "arg_1": " the end."} for n in (0, 1)}
            line["target"] = "the end."
        write_log(tmp_path, model, lines)
    result = compare(tmp_path)
    assert values(result) == {"first": 0.25, "second": 0.75} and set(result.differences["label"]) == {""}


def test_a_log_meets_our_own_run_and_a_table(tmp_path):
    lines = [choice_line(n, n % 2 == 0, n != 1) for n in range(40)]
    log, run = write_log(tmp_path, "theirs", lines), own_run(tmp_path / "run", lines)
    script = answers("AB" * 20, "AB" * 15 + "BA" * 5)

    result = compare(log, run, script, metric="acc_norm")
    assert list(values(result).values()) == [39 / 40, 39 / 40, 0.75]
    assert "Metric: acc\\_norm, but accuracy for table 3." in result.latex
    assert len(result.differences) == 11
    # The run's own accuracy is by characters, and must not be set against the harness's plain one.
    assert list(values(compare(run, log)).values()) == [0.5, 0.5]


def test_a_run_on_a_task_is_held_to_the_logs_candidates_and_not_to_the_names_of_its_columns(tmp_path):
    run, lines = own_run(tmp_path / "run", choice_lines(10)), choice_lines(30)
    lines[0]["doc"]["question"] = "A column that the prompt does not show."
    assert list(values(compare(run, write_log(tmp_path, "theirs", lines))).values()) == [0.25, 0.75]

    lines[2]["arguments"]["gen_args_1"]["arg_1"] = " perhaps"
    with pytest.raises(InputError, match=r"line 3, its candidates are 'no \| perhaps'"):
        compare(run, write_log(tmp_path, "theirs", lines))


def test_a_run_without_scores_by_characters_does_not_pass_for_one(tmp_path):
    log, run = write_log(tmp_path, "theirs", choice_lines(10)), own_run(tmp_path / "run", choice_lines(10), ["plain"])
    with pytest.raises(InputError, match=r"(?s)metric=acc_norm: likelihood does not have it.*have: acc, accuracy"):
        compare(log, run, metric="acc_norm")
