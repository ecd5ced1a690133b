"""data=texts: any number of classes, from the file to the report."""

import json

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix as their_matrix
from sklearn.metrics import f1_score

import imsl as package
from imsl.data.folds import pool_folds
from imsl.data.metrics import calibration_error, confusion_matrix, macro_f1, multiclass_metrics
from imsl.data.runs import Prediction, find_runs
from imsl.errors import InputError
from imsl.readers.texts import read_texts
from tests.systems import system_of
from tests.tables import read, write
from tests.user_files import text_rows

ROWS, CLASSES = text_rows(90), ("contradiction", "entailment", "neutral")
# A pretrained model: one with random weights often stays for long on two of the three classes.
LEARNING = [
    "backbone.name=google/bert_uncased_L-2_H-128_A-2",
    "optimizer.lr=1e-3",
    "trainer.max_epochs=12",
    "batch.size=8",
]
LEARNING += ["checkpoint.select=last"]


def labels_of(labels, **options):
    corpus = read_texts(
        [{"text": f"Text {n}.", "label": label} for n, label in enumerate(labels)], split=False, **options
    )
    return [None if e.label is None else corpus.label_names[e.label] for e in corpus.splits["test"]]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return ["data=texts", f"data.path={write(tmp_path_factory.mktemp('texts') / 'mine.csv', ROWS)}"]


@pytest.fixture(scope="module")
def trained(train, data):
    return train(*data, *LEARNING, "data.test_share=0.3")


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["Entails", "ENTAILMENT", "contradictory", "-"], {}, ["entailment", "entailment", "contradiction", None]),
        (["1-2", "12", "<=50K", "<50k"], {}, ["1-2", "12", "<=50K", "<50k"]),
        ([1, 3], {"label_names": ["x", "y", "z"]}, ["x", "z"]),
        (["e", "n", "c", "hidden"], {}, ["entailment", "neutral", "contradiction", None]),
        (["c", "d", "e"], {}, ["c", "d", "e"]),
        (["C", "C++", "C#", "c++", "A-", "A"], {}, ["C", "C++", "C#", "C++", "A-", "A"]),
        ([0, "1.0", 2, -1, "NA"], {}, ["0", "1", "2", None, None]),
        ([-1, 0, 1], {"unlabelled": []}, ["-1", "0", "1"]),
        ([-1, 0, 1], {"unlabelled": [-1]}, [None, "0", "1"]),
        ([2, 0], {"label_names": ["x", "y", "z"]}, ["z", "x"]),
        ([1, 3, 2], {"label_names": ["x", "y", "z"]}, ["x", "z", "y"]),
        ([True, "false", "TRUE"], {}, ["TRUE", "false", "TRUE"]),
    ],
)
def test_labels_are_understood_as_public_corpora_spell_them(labels, options, expected):
    assert labels_of(labels, **options) == expected


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([-1, 0, 1], {}, "could be a class"),
        ([-2, -1, 2], {}, "could be a class"),
        ([1, 2], {"label_names": ["x", "y", "z"]}, "from 0 or from 1"),
        ([1, 2.5], {}, "row 2: the label '2.5' is no class"),
        ([0, ["a", "b"]], {}, "row 2: label holds a list"),
        ([0, 1, 5, 2], {"label_names": ["x", "y", "z"]}, "row 3: the label '5' is not among"),
        ([f"class {n}" for n in range(1001)], {}, "1,000 at most"),
    ],
)
def test_labels_that_are_unclear_are_refused(labels, options, message):
    with pytest.raises(InputError, match=message):
        labels_of(labels, **options)


@pytest.mark.parametrize("suffix", [".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_any_format_and_order_gives_the_same_corpus(tmp_path, suffix):
    ours, clean = read_texts(write(tmp_path / f"mine{suffix}", ROWS[::-1])), read_texts(ROWS)
    assert ours.fingerprint == clean.fingerprint and set(ours.splits["test"]) == set(clean.splits["test"])


def test_a_class_with_one_row_is_pointed_out():
    notes = read_texts(
        [*ROWS, {"premise": "It rained.", "hypothesis": "It is wet.", "label": "netural"}], split=False
    ).notes
    assert "Only one row has the class 'netural' (the data, row 91)." in notes


def test_the_metrics_agree_with_scikit_learn_and_with_a_sum_by_hand():
    chance = np.random.default_rng(0)
    scores, labels = chance.dirichlet([1, 1, 1, 0.01], 200), chance.integers(3, size=200)
    predictions = [Prediction("", tuple(s), int(s.argmax()), int(y)) for s, y in zip(scores, labels, strict=True)]
    assert macro_f1(predictions) == pytest.approx(f1_score(labels, scores.argmax(1), average="macro"))
    assert (confusion_matrix(predictions)[:, :4] == their_matrix(labels, scores.argmax(1), labels=range(4))).all()
    sure = [Prediction("", (p, 1 - p), 0, label) for p, label in [(0.95, 0), (1.0, 1), (0.6, 0), (0.55, 0)]]
    assert calibration_error(sure) == pytest.approx((abs(0.975 - 0.5) + abs(0.575 - 1)) / 2)


def test_a_classifier_is_the_default_and_learns_three_classes(trained):
    assert trained.config["system"] == "classifier" and trained.record["data"]["classes"] == list(CLASSES)
    assert trained.metrics["test/accuracy"] == trained.metrics["test/macro_f1"] == 1
    assert all(len(p.scores) == 3 and sum(p.scores) == pytest.approx(1) for p in trained.predictions("test"))


def test_a_probe_finds_the_field_that_the_label_follows(imsl, trained, tmp_path):
    conditions = "conditions=[remove_premise,swap_text,swap_text2]"
    assert imsl("probe", f"model={trained.path}", conditions, "logger=csv", f"output={tmp_path}") == 0
    (run,) = find_runs(tmp_path)
    assert run.metrics["test.swap_text2/accuracy"] == 1
    assert max(run.metrics["test.remove_premise/accuracy"], run.metrics["test.swap_text/accuracy"]) < 0.6
    tables = run.path / "report" / "tables"
    assert [row["Predicted, neutral"] for row in read(tables / "texts-classes-confusion-1.csv")] == ["0", "0", "9"]
    removed = {row["Condition"]: row["Removed"] for row in read(tables / "texts-conditions.csv")}
    assert float(removed["remove_premise"]) == float(removed["swap_text"]) == pytest.approx(700 / 11, abs=0.01)


def test_it_predicts_by_class_name_and_says_yes_or_no_on_pairs(imsl, trained, data, tmp_path, without_pages):
    new, out = write(tmp_path / "new.csv", ROWS[:6]), tmp_path / "out.jsonl"
    assert imsl("predict", f"model={trained.path}", f"input={new}", f"output={out}") == 0
    assert [row["prediction"] for row in read(out)] == [row["label"] for row in ROWS[:6]]
    model = package.load(trained.path)
    scores = model.score(ROWS[0]["premise"], ROWS[0]["hypothesis"])
    assert scores == pytest.approx({name: read(out)[0][f"probability_{name}"] for name in CLASSES}, abs=1e-5)
    with pytest.raises(InputError, match="reads text and text2"):
        model.score("One text.")

    keys = "data=pairs", data[1], "conditions=[]", "logger=csv", f"output={tmp_path / 'pairs'}"
    assert imsl("probe", f"model={trained.path}", *keys) == 0
    (run,) = find_runs(tmp_path / "pairs")
    assert run.metrics["test/accuracy"] == 1 and any("merged" in note for note in run.record["data"]["notes"])


def test_a_hypothesis_only_baseline_trains_without_the_premise(quick, data):
    module = system_of(quick(*data, "perturbation=remove_premise")).data
    assert {e.texts[0] for e in (*module.training, *module.evaluation["validation"])} == {""}
    assert list(module.evaluation) == ["validation", "test", "test.remove_premise"]


@pytest.mark.parametrize(("system", "kind"), [("bart", "bart"), ("mistral_ft", "mistral"), ("classifier", "gpt2")])
def test_single_texts_with_a_phrase_train_in_other_systems_too(train, tiny_model, tmp_path, system, kind):
    rows = [{"text": row["premise"].replace("was", "[[was]]"), "label": row["label"]} for row in ROWS]
    keys = f"data.path={write(tmp_path / 'one.csv', rows)}", f"backbone.name={tiny_model(kind)}", "trainer.max_steps=2"
    run = train(f"system={system}", "data=texts", *keys, "conditions=[remove]")
    assert {tuple(p.details["texts"]) for p in run.predictions("test.remove")} == {("was",)}
    first = run.predictions("test")[0]
    assert list(package.load(run.path).score(*first.details["texts"]).values()) == pytest.approx(first.scores, abs=1e-5)


def test_a_model_s_classes_are_matched_by_name_and_never_guessed(imsl, tiny_model, tmp_path, capsys, without_pages):
    def probe(rows, *keys):
        output = tmp_path / str(len(list(tmp_path.iterdir())))
        path = write(output.with_suffix(".csv"), rows)
        keys = ("data=texts", f"data.path={path}", "conditions=[]", "logger=csv", f"output={output}", *keys)
        return imsl("probe", f"model={tiny_model('bert-nli')}", *keys) or find_runs(output)[0]

    named = probe(ROWS[:9])
    numbered = [row | {"label": CLASSES.index(row["label"])} for row in ROWS[:9]]
    assert probe(numbered) == 2 and "data.label_names" in capsys.readouterr().err
    assert probe(numbered, f"data.label_names=[{','.join(CLASSES)}]").predictions("test") == named.predictions("test")
    assert probe(numbered, "classes=[1,2,0]").metrics == named.metrics
    fewer = probe([row for row in ROWS[:9] if row["label"] != "entailment"])
    assert fewer.record["data"]["classes"] == ["contradiction", "neutral", "ENTAILMENT"]


@pytest.mark.parametrize("count", [3, 4])
def test_a_run_starts_from_another_one_s_encoder_but_not_from_a_head_for_other_classes(quick, trained, tmp_path, count):
    rows = [row | {"label": f"class {n % count}"} for n, row in enumerate(ROWS)]
    task = system_of(quick("data=texts", f"data.path={write(tmp_path / 'four.csv', rows)}", f"init={trained.path}"))
    ours, theirs = task.create_module().backbone.model, package.load(trained.path)._module.backbone.model
    assert ours.bert.pooler.dense.weight.equal(theirs.bert.pooler.dense.weight)
    assert ours.classifier.out_features == count and not ours.classifier.weight[:3].equal(theirs.classifier.weight)


@pytest.mark.parametrize("system", ["classifier", "bart"])
def test_the_same_classes_in_another_order_keep_their_head_and_can_be_compared(imsl, train, data, tmp_path, system):
    first = train(*data, f"system={system}", "trainer.max_steps=1")
    keys = f"system={system}", f"data.label_names=[{','.join(CLASSES[::-1])}]", "trainer.max_epochs=0"
    second = train(*data, *keys, f"init={first.path}")
    model, scored = package.load(first.path), second.predictions("test")[0]
    expected = model.score(*scored.details["texts"])
    assert scored.scores == pytest.approx([expected[name] for name in CLASSES[::-1]], abs=1e-5)
    assert package.load(second.path).score(*scored.details["texts"]) == pytest.approx(expected, abs=1e-5)
    assert imsl("compare", first.path, second.path, f"output={tmp_path}") == 0


def test_cross_validated_figures_are_those_of_the_pooled_predictions(imsl, quick, data, tmp_path):
    assert imsl("train", *quick(*data, "data.folds=2", "trainer.max_steps=1", f"output={tmp_path}")) == 0
    (run,) = pool_folds(find_runs(tmp_path))
    expected = multiclass_metrics(run.predictions("test"))
    assert run.metrics == pytest.approx({f"test/{name}": value for name, value in expected.items()})


def test_the_audit_finds_the_field_that_gives_the_class_away(imsl, tmp_path):
    rows = [row | {"premise": f"Row {n}.", "hypothesis": row["premise"]} for n, row in enumerate(text_rows(300))]
    path = write(tmp_path / "mine.csv", [*rows, rows[0] | {"label": "neutral"}])
    assert imsl("audit", "data=texts", f"data.path={path}", f"output={tmp_path / 'audit'}") == 0
    audit = json.loads((tmp_path / "audit" / "audit.json").read_text())
    assert audit["splits"]["all"]["labels"] == {"contradiction": 100, "entailment": 100, "neutral": 101}
    assert "conflicting_labels" in {finding["check"] for finding in audit["findings"]}
    beats = {shortcut["baseline"]: shortcut["beats_constant"] for shortcut in audit["shortcuts"]}
    assert beats["text2 only"] and not beats["text only"]
    assert ("blue", "contradiction") in {(artefact["word"], artefact["label"]) for artefact in audit["artefacts"]}
