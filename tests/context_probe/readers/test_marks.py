"""Brackets and tags mark a phrase only where they stand around words."""

import json
import shutil

import pytest

import imsl as package
from context_probe.readers.user import examples_from
from imsl.config.schema import DataConfig
from imsl.readers.texts import read_texts
from tests.systems import system_of
from tests.tables import read, write
from tests.user_files import text_rows

CODE = ["x[[1]]", "x[[i]][[j]]", 'df[["a"]]', "m = [[1, 2]]", "array([[a, b]])", "if [[ -f x ]]", "List<B> xs"]


def first_example(text, **options):
    return read_texts([{"text": text, "label": "a"}], split=False, **options).splits["test"][0]


def test_code_stays_as_it_is_under_the_default_config(quick, tmp_path):
    rows = [{"text": text, "label": "ab"[number % 2]} for number, text in enumerate(CODE * 3)]
    path = write(tmp_path / "code.csv", rows)
    corpus = system_of(quick("data=texts", f"data.path={path}")).corpus
    assert {example.texts[0] for split in corpus.splits.values() for example in split} == set(CODE)


def test_it_stays_in_pairs_too():
    pairs = examples_from([{"premise": text, "hypothesis": "It runs."} for text in CODE])
    assert [pair.texts[0] for pair in pairs] == CODE


@pytest.mark.parametrize(
    ("text", "marks", "plain", "phrases"),
    [
        ("x[[1]] gave him ([[cold feet]]).", "words", "x[[1]] gave him (cold feet).", ("cold feet",)),
        ("他[[画蛇添足]]了", "words", "他画蛇添足了", ("画蛇添足",)),
        ("He was un[[happy]].", "anywhere", "He was unhappy.", ("happy",)),
        ("[[Oslo]] is <b>cold</b>.", "none", "[[Oslo]] is <b>cold</b>.", ()),
    ],
)
def test_the_rule_says_what_is_a_mark(text, marks, plain, phrases):
    example = first_example(text, marks=marks)
    assert (example.texts[0], example.marked(0)) == (plain, phrases)


def test_a_stored_config_without_a_rule_keeps_its_reading(tmp_path):
    path = write(tmp_path / "code.csv", [{"text": "x[[1]]", "label": "a"}])
    stored = DataConfig.of({"_target_": "imsl.readers.texts.read_texts", "path": str(path), "split": False})
    assert stored.create().splits["test"][0].texts == ("x1",)
    assert first_example("x[[1]]").texts == ("x[[1]]",)


def test_a_model_reads_new_texts_as_it_read_its_own(imsl, train, tmp_path):
    rows = [{"text": row["premise"], "label": row["label"]} for row in text_rows(30)]
    run = train("data=texts", f"data.path={write(tmp_path / 'a.csv', rows)}", "trainer.max_steps=1")
    model = package.load(run.path)
    assert model.score("x[[1]]") != model.score("x1")

    new, out = write(tmp_path / "new.csv", [{"text": "x[[1]]"}]), tmp_path / "out.jsonl"
    assert imsl("predict", f"model={run.path}", f"input={new}", f"output={out}") == 0
    assert read(out)[0]["score"] == pytest.approx(max(model.score("x[[1]]").values()), abs=1e-7)

    without_rule = shutil.copytree(run.path / "checkpoints" / "model", tmp_path / "model")
    stored = json.loads((without_rule / "model.json").read_text())
    del stored["config"]["data"]["marks"]
    (without_rule / "model.json").write_text(json.dumps(stored))
    assert package.load(without_rule).score("x[[1]]") == model.score("x1")
