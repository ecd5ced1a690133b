"""`imsl compare` on Inspect's logs, which its mock model writes."""

import json
import sys

import pytest

from imsl import InputError, compare
from tests.compare.logs import answers, marks

inspect_ai = pytest.importorskip("inspect_ai")


def evaluate(folder, reply, log_format, epochs=1):
    """Six questions whose right answers are A and B by turns. `reply` is given a question's number."""
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import choice
    from inspect_ai.solver import multiple_choice

    def output(messages, *_):
        number = int(messages[-1].text.partition("Question ")[2][0])
        answer = ModelOutput.from_content("mockllm/model", f"ANSWER: {reply(number)}")
        answer.usage = ModelUsage()  # or the mock would fetch a tokenizer to count with
        return answer

    samples = [
        Sample(f"Question {n}?", ["x", "y"], "AB"[n % 2], id=n, metadata={"half": "first" if n < 3 else "second"})
        for n in range(6)
    ]
    task = inspect_ai.Task(samples, solver=multiple_choice(), scorer=choice(), epochs=epochs, name="quiz")
    model = get_model("mockllm/model", custom_outputs=output, memoize=False)
    options = {"log_format": log_format, "display": "none", "fail_on_error": False, "log_realtime": False}
    (log,) = inspect_ai.eval(task, model=model, log_dir=str(folder), **options)
    return log


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """One that always answers A, and one of two epochs that fails on question 5 and is right once on question 4."""
    asked = []

    def unsteady(number):
        if number == 5:
            raise RuntimeError("The server is down.")
        asked.append(number)
        return "B" if number == 4 and asked.count(4) == 1 else "AB"[number % 2]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))  # where Inspect keeps its traces
        folder = tmp_path_factory.mktemp("logs")
        return evaluate(folder, lambda _: "A", "eval"), evaluate(folder, unsteady, "json", epochs=2)


def test_epochs_are_averaged_and_errors_are_named(logs):
    constant, unsteady = logs
    result = compare(constant.location, unsteady.location, names=["constant", "unsteady"])
    reported = unsteady.results.scores[0].metrics["accuracy"].value
    assert result.systems["value"].tolist() == [3 / 5, reported] and reported == 4.5 / 5
    assert result.systems.loc["unsteady", "flags"] == "2 of 12 not scored"
    assert result.unmatched.to_dict("records") == [{"id": "5", "missing_from": "unsteady"}]
    assert "ended in an error or have no score, and are left out (ids: 5). This concerns unsteady." in result.latex


def test_a_log_meets_a_table_and_is_sliced_by_its_metadata(logs):
    result = compare(logs[0].location, answers("010101", "010100"), metric="macro_f1", by="half")
    assert result.systems["value"].tolist() == pytest.approx([1 / 3, (6 / 7 + 4 / 5) / 2])
    assert result.slices.query("slice == 'first'")["value"].tolist() == pytest.approx([0.4, 1])


def test_candidates_in_another_order_are_matched_by_their_texts(logs, tmp_path):
    from inspect_ai.log import read_eval_log, write_eval_log

    log = read_eval_log(logs[0].location)
    for sample in log.samples:
        sample.choices = sample.choices[::-1]
        sample.target = {"A": "B", "B": "A"}[sample.target]
        sample.scores["choice"].answer = "B"
    write_eval_log(log, tmp_path / "shuffled.json")
    result = compare(logs[0].location, tmp_path / "shuffled.json")
    assert len(result.systems) == 2 and result.differences.empty


def test_a_cut_log_is_named_with_its_line(logs, tmp_path):
    with open(logs[1].location) as file:  # noqa: PTH123
        (tmp_path / "cut.json").write_text("".join(file.readlines()[:50]))
    with pytest.raises(InputError, match=r"cut\.json, line 5\d, is not a whole log of Inspect"):
        compare(tmp_path / "cut.json", marks(3))
    (tmp_path / "other.eval").write_text("no archive")
    with pytest.raises(InputError, match=r"other\.eval is not a whole log of Inspect"):
        compare(tmp_path / "other.eval", marks(3))


def test_a_failed_attempt_in_a_folder_is_left_out(logs, tmp_path):
    with open(logs[1].location) as file:  # noqa: PTH123
        log = json.load(file)
    (tmp_path / "retry.json").write_text(json.dumps(log))
    (tmp_path / "attempt.json").write_text(json.dumps(log | {"status": "error"}))
    result = compare(tmp_path, marks(3, count=5))
    assert len(result.systems) == 2 and any(note.startswith("Left out:") for note in result.notes)
    with pytest.raises(InputError, match=r"attempt\.json has the status error"):
        compare(tmp_path / "attempt.json", marks(3))


def test_without_the_extra_the_message_says_how_to_get_it(logs, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    with pytest.raises(InputError, match="pip install inspect-ai"):
        compare(logs[0].location, marks(3))
