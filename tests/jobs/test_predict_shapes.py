"""`imsl predict` on files as benchmarks' makers ship them."""

import pytest

import imsl as package
from tests.tables import read, write

ROWS = [{"question": f"What is {number}?", "good": "Ice.", "x": "Rock.", "y": "Wood."} for number in range(30)]


@pytest.fixture(scope="module")
def run(train, tmp_path_factory):
    file = write(tmp_path_factory.mktemp("data") / "science.csv", ROWS)
    columns = "data.columns.label=good", "data.columns.distractors=[x,y]"
    return train("data=choices", f"data.path={file}", *columns, "trainer.max_steps=1")


@pytest.fixture
def predict(imsl, run, tmp_path):
    def call(source, *overrides):
        output = tmp_path / "out" / "scored.jsonl"
        assert imsl("predict", f"model={run.path}", f"input={source}", f"output={output}", *overrides) == 0
        return read(output)

    return call


def test_wrong_answers_are_remembered_and_the_output_shows_the_order_of_the_scores(predict, run, tmp_path):
    model = package.load(run)
    for row in predict(write(tmp_path / "new.csv", ROWS[:4])):
        assert sorted(row["candidates"]) == ["Ice.", "Rock.", "Wood."]
        assert row["candidates"][row["prediction"] - 1] == row["predicted_text"]
        scores = [row[f"score_{number}"] for number in (1, 2, 3)]
        assert scores == pytest.approx(model.score(row["question"], row["candidates"]), abs=1e-5)


def test_a_table_without_a_header_keeps_its_first_row(predict, tmp_path):
    (tmp_path / "new.csv").write_text("What melts?,Ice.,Rock.,A\nWhat burns?,Ice.,Wood.,B\n")
    rows = predict(tmp_path / "new.csv", "data.header=false")
    assert [row["1"] for row in rows] == ["What melts?", "What burns?"] and "score_3" not in rows[0]


def test_a_part_is_chosen_by_its_name_and_nested_keys_add_no_column(predict, imsl, run, tmp_path, capsys):
    row = {"question": "What melts?", "targets": {"choices": ["Ice.", "Rock."]}}
    for name in ("dev_easy", "dev_hard"):
        write(tmp_path / f"{name}.jsonl", [row | {"id": name}])
    (scored,) = predict(tmp_path, "input_split=dev_hard", "data.columns.candidates=targets.choices")
    assert scored["id"] == "dev_hard" and scored["targets"] == row["targets"] and "targets.choices" not in scored

    assert imsl("predict", f"model={run.path}", f"input={tmp_path}", f"output={tmp_path / 'other.csv'}") == 2
    assert "input_split=dev_easy.jsonl" in capsys.readouterr().err


@pytest.mark.parametrize("first_label", [0, 1])
@pytest.mark.parametrize("data", ["choices", "stories"])
def test_predictions_count_as_the_training_labels_did(imsl, train, tmp_path, data, first_label):
    rows = []
    for number in range(30):
        texts = {"context": f"Day {number}."} if data == "choices" else {"obs1": f"Day {number}.", "obs2": "Then."}
        rows.append(texts | {"choices": ["Ice.", "Rock."]})
    labelled = [row | {"label": first_label + number % 2} for number, row in enumerate(rows)]
    run = train(f"data={data}", f"data.path={write(tmp_path / 'old.jsonl', labelled)}", "trainer.max_steps=1")
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}") == 0

    new, output = write(tmp_path / "new.jsonl", rows[:2]), tmp_path / "scored.jsonl"
    assert imsl("predict", f"model={tmp_path / 'export'}", f"input={new}", f"output={output}") == 0
    assert all(row["choices"].index(row["predicted_text"]) == row["prediction"] - first_label for row in read(output))
