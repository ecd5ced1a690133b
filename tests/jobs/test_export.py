"""format=transformers: the model card's own code gives the run's scores."""

import re

import pytest
import torch
from huggingface_hub import ModelCard

from tests.tables import write
from tests.user_files import choice_rows, text_rows


@pytest.fixture
def exported(imsl, train, tiny_model, tmp_path):
    def run(data, kind, *keys):
        rows = choice_rows(20) if data == "choices" else text_rows(30)
        keys = (f"data={data}", f"data.path={write(tmp_path / 'rows.jsonl', rows)}", *keys)
        run = train(*keys, f"backbone.name={tiny_model(kind)}", "trainer.max_steps=3", "optimizer.lr=0.01")
        return run, imsl("export", f"model={run.path}", f"output={tmp_path / 'out'}", "format=transformers")

    return run


def score_of(folder):
    names = {"path": folder}
    exec(re.search(r"```python\n(.*)```", (folder / "README.md").read_text(), re.DOTALL)[1], names)
    return names["score"]


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("bert", []),
        ("roberta-nli", ["tuning.method=lora"]),
        ("llama", ["tuning.method=lora"]),
        ("bart", ["system=bart"]),
        ("bart-mnli", ["system=bart_mnli"]),
    ],
)
def test_a_classifier_loads_in_plain_transformers(exported, tmp_path, kind, keys):
    run, status = exported("texts", kind, *keys)
    assert status == 0
    score, classes = score_of(tmp_path / "out"), run.record["data"]["classes"]
    for prediction in run.predictions("test"):
        expected = dict(zip(classes, prediction.scores, strict=True))
        assert score(*prediction.details["texts"]) == pytest.approx(expected, abs=1e-4)
    card = ModelCard.load(tmp_path / "out" / "README.md")
    assert card.data.pipeline_tag == "text-classification" and "test/accuracy" in card.text
    assert not any(str(tmp_path.parent) in file.read_text(errors="ignore") for file in (tmp_path / "out").iterdir())


@pytest.mark.parametrize("kind", ["bert", "gpt2", "bert-nli"])
def test_a_ranker_with_transformers_head_loads_there(exported, tmp_path, kind):
    run, status = exported("choices", kind, "system=multiple_choice", "tuning.method=top", "tuning.layers=1")
    score = score_of(tmp_path / "out")
    for prediction in run.predictions("test"):
        context, *candidates = prediction.details["texts"]
        expected = torch.tensor(prediction.scores).sigmoid().tolist() if kind == "bert-nli" else prediction.scores
        assert status == 0 and [score(context, text) for text in candidates] == pytest.approx(expected, abs=1e-4)


def test_a_head_that_transformers_lacks_is_refused(exported, tmp_path, capsys):
    assert exported("choices", "bert", "system=imsl")[1] == 2
    assert "system=multiple_choice" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_an_export_is_replaced_only_while_it_is_as_it_was_written(imsl, exported, tmp_path):
    run, _ = exported("pairs", "bert")
    command = "export", f"model={run.path}", f"output={tmp_path / 'out'}", "format=transformers"
    assert imsl(*command) == 0
    (tmp_path / "out" / "README.md").write_text("My own card.")
    assert imsl(*command) == 2 and (tmp_path / "out" / "README.md").read_text() == "My own card."
