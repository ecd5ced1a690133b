"""`imsl predict` with a model that was not trained here gives the scores of `imsl probe`."""

import pytest

from imsl.data.runs import find_runs
from tests.tables import read, write
from tests.user_files import choice_rows, text_rows

STORIES = [
    {"obs1": f"It was day {day}.", "obs2": "Al got wet.", "hyp1": "It rained.", "hyp2": "He hid.", "label": "A"}
    for day in range(3)
]
QUESTIONS = [{"question": row["context"], "choices": row["choices"], "label": row["label"]} for row in choice_rows(9)]
WORDS = "prompt.words=[contradiction,entailment,neutral]"


@pytest.mark.parametrize(
    ("kind", "data", "rows", "keys"),
    [
        ("llama", "choices", QUESTIONS, ["prompt.template=Q: {question} A:", "normalise=pmi"]),
        ("t5", "stories", STORIES, []),
        ("gpt2", "texts", text_rows(9), [WORDS]),
        ("roberta-nli", "choices", choice_rows(9), []),
        ("roberta-nli", "texts", text_rows(9), []),
    ],
)
def test_the_scores_are_those_of_a_probe(imsl, tiny_model, tmp_path, without_pages, kind, data, rows, keys):
    model = f"model={tiny_model(kind)}"
    file = write(tmp_path / "rows.jsonl", rows)
    probe = f"data={data}", f"data.path={file}", "conditions=[]", "logger=csv", f"output={tmp_path / 'runs'}"
    assert imsl("probe", model, *probe, *keys) == 0
    assert imsl("predict", model, f"input={file}", f"output={tmp_path / 'scored.csv'}", *keys) == 0

    (run,) = find_runs(tmp_path / "runs")
    predictions = run.predictions(run.prediction_names()[0])
    for prediction, row in zip(predictions, read(tmp_path / "scored.csv"), strict=True):
        columns = [f"probability_{name}" for name in run.record["data"]["classes"]]
        columns = columns or [f"score_{place}" for place in range(1, len(prediction.scores) + 1)]
        assert [float(row[column]) for column in columns] == pytest.approx(prediction.scores, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "rows", "keys", "message"),
    [
        ("gpt2", text_rows(3), [], "needs the classes of these texts"),
        ("gpt2", QUESTIONS, ["prompt.template={goal}"], "{goal} is not known"),
        ("roberta-nli", QUESTIONS, ["execution=padded", "classes=[a,b,c]"], "classes has no effect"),
        ("bert", QUESTIONS, [], "has no trained head"),
    ],
)
def test_what_cannot_be_scored_is_refused(imsl, tiny_model, tmp_path, capsys, kind, rows, keys, message):
    file = write(tmp_path / "rows.jsonl", rows)
    assert imsl("predict", f"model={tiny_model(kind)}", f"input={file}", f"output={tmp_path / 'out.csv'}", *keys) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out.csv").exists()
