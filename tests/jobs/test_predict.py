import json
import shutil
import subprocess
import sys

import pytest
import torch

import imsl as package
from context_probe.readers.copies import SAMPLE as IDIOMS
from context_probe.readers.user import read_pairs
from imsl.abductive.art import SAMPLE, read_art
from imsl.abductive.knowledge.relations import Inference, write_knowledge
from imsl.api import predicting
from tests.tables import ODD_TEXTS, long_rows, read, story_rows, write

BRIEF = "trainer.max_steps=2"
FLUTE = IDIOMS / "flute" / "idiom_train.jsonl"


@pytest.fixture(scope="module")
def run(train):
    return train(BRIEF)


@pytest.fixture(scope="module")
def model(run):
    return package.load(run.path)


@pytest.fixture
def predict(imsl, run, tmp_path):
    def call(source, *overrides, output="out.jsonl", model=run.path):
        assert imsl("predict", f"model={model}", f"input={source}", f"output={tmp_path / output}", *overrides) == 0
        return (tmp_path / output).read_text().split() if output.endswith(".lst") else read(tmp_path / output)

    return call


def close(values):
    return pytest.approx([float(value) for value in values], abs=1e-5)


def dev_scores(model):
    stories = read_art(source="demo").evaluation["dev"]
    return [score for scores in model.score_many((*s.texts, s.candidates) for s in stories) for score in scores]


def exported(imsl, run, folder, *sources):
    """The export of a run whose folder, and all that it was built from, are gone."""
    assert imsl("export", f"model={run.path}", f"output={folder / 'first'}") == 0
    for source in (run.path, *sources):
        shutil.rmtree(source)
    (folder / "first").rename(folder / "moved")
    assert {file.suffix for file in (folder / "moved").rglob("*.*")} <= {".json", ".jsonl", ".safetensors"}
    return package.load(folder / "moved")


@pytest.mark.parametrize("knowledge", [None, "generator", "path"])
def test_an_exported_ranker_scores_as_its_run_did(imsl, train, tiny_model, tmp_path, knowledge):
    inputs = tmp_path / "inputs"
    shutil.copytree(tiny_model("roberta"), inputs / "backbone")
    system = []
    if knowledge == "generator":
        shutil.copytree(tiny_model("t5"), inputs / "generator")
        system = ["system=mhka", "knowledge.relations=[xNeed]", "knowledge.max_new_tokens=1", "data.fraction=0.05"]
    elif knowledge == "path":
        corpus = read_art(source="demo")
        texts = {text for s in (*corpus.train, *corpus.evaluation["dev"]) for text in (*s.texts, *s.candidates)}
        write_knowledge(inputs / "path.jsonl", [Inference(text, "xNeed", text[:9]) for text in sorted(texts)])
        system = ["system=mhka"]
    system += [f"knowledge.{knowledge}={next(inputs.glob(knowledge + '*'))}"] if knowledge else []
    run = train(BRIEF, "evaluate=[dev]", f"backbone.name={inputs / 'backbone'}", *system)
    expected = [score for prediction in run.predictions("dev") for score in prediction.scores]
    model = exported(imsl, run, tmp_path, inputs)
    assert dev_scores(model) == close(expected)
    if knowledge == "path":
        with pytest.raises(package.InputError, match="knowledge file lacks"):
            model.score("New.", "Also new.", ["So.", "Thus."])


@pytest.mark.parametrize(
    "kind, system",
    [
        ("bart", ["system=bart"]),
        ("bart-mnli", ["system=bart_mnli"]),
        ("mistral", ["system=mistral_ft"]),
        ("mistral", ["system=mistral_lora"]),
        ("mistral", ["system=mistral_likelihood", "answers=[no,yes]"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_an_exported_classifier_scores_as_its_run_did(imsl, train, predict, tiny_model, tmp_path, kind, system):
    backbone = shutil.copytree(tiny_model(kind), tmp_path / "backbone")
    run = train(*system, BRIEF, "data=pairs", f"data.path={FLUTE}", "conditions=[none]", f"backbone.name={backbone}")
    expected = run.predictions("test")
    texts = [example.texts for example in read_pairs(FLUTE).splits["test"]]
    assert exported(imsl, run, tmp_path, backbone).score_many(texts) == close(p.scores[1] for p in expected)
    rows = {(row["premise"], row["hypothesis"]): row for row in predict(FLUTE, model=tmp_path / "moved")}
    assert [rows[pair]["score"] for pair in texts] == close(p.scores[1] for p in expected)
    assert [rows[pair]["prediction"] == "entailment" for pair in texts] == [p.prediction == 1 for p in expected]
    options = predict(IDIOMS / "fnb" / "dev.jsonl", model=tmp_path / "moved")
    signs = [(row["score_1"] > row["score_2"]) - (row["score_1"] < row["score_2"]) for row in options]
    assert [row["prediction"] for row in options] == [{1: 1, 0: None, -1: 2}[sign] for sign in signs]


def test_export_replaces_only_an_export(imsl, run, tmp_path, capsys):
    for _ in range(2):
        assert imsl("export", f"model={run.path.parent}", f"output={tmp_path}") == 0
    (tmp_path / "thesis.tex").write_text("mine")
    for output in (tmp_path, run.path, run.path / "checkpoints" / "model"):
        assert imsl("export", f"model={run.path}", f"output={output}") == 2
        assert "Name a new folder" in capsys.readouterr().err
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_a_model_from_a_gpu_runs_on_a_cpu(run, model, tmp_path):
    folder = shutil.copytree(run.path / "checkpoints" / "model", tmp_path / "model")
    description = json.loads((folder / "model.json").read_text())
    description["config"]["trainer"] |= {"accelerator": "cuda", "devices": [2, 3], "precision": "bf16-mixed"}
    (folder / "model.json").write_text(json.dumps(description))
    assert dev_scores(package.load(folder, device="cpu")) == close(dev_scores(package.load(run.path, device="cpu")))


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_is_used_where_there_is_one(run, model):
    assert model.device.type == "cuda"
    assert dev_scores(model) == pytest.approx(dev_scores(package.load(run.path, device="cpu")), abs=0.02)


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_predict_keeps_columns_and_order(predict, model, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(predicting, "CHUNK", 5)
    rows = [{"note": f"n{n}", **row, "prediction": "mine"} for n, row in enumerate(story_rows(7))]
    rows[3] |= {"hyp3": "A third."}
    result = predict(write(tmp_path / "in.jsonl", rows), output=f"out.{ending}")
    for row, out in zip(rows, result, strict=True):
        hypotheses = [value for name, value in row.items() if name.startswith("hyp")]
        scores = model.score(row["obs1"], row["obs2"], hypotheses)
        assert [str(out[name]) for name in row] == list(map(str, row.values()))
        assert scores == close(out[f"imsl_score_{n + 1}"] for n in range(len(scores)))
        best = scores.index(max(scores))
        assert (int(out["imsl_prediction"]), out["imsl_predicted_text"]) == (best + 1, hypotheses[best])


def test_the_long_layout_scores_a_story_together_wherever_its_rows_stand(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(predicting, "CHUNK", 2)
    wide = predict(write(tmp_path / "wide.csv", story_rows()))
    long = predict(write(tmp_path / "long.csv", long_rows(story_rows())))
    assert [row["score"] for row in long] == close(row[f"score_{n}"] for n in (1, 2) for row in wide)
    assert [row["prediction"] for row in long] == [int(row["prediction"] == n) for n in (1, 2) for row in wide]


def test_predict_holds_one_chunk_at_a_time(predict, tmp_path, monkeypatch):
    sizes, chunks = [], predicting._chunks
    monkeypatch.setattr(predicting, "CHUNK", 8)
    monkeypatch.setattr(predicting, "_chunks", lambda *given: (sizes.append(len(c)) or c for c in chunks(*given)))
    predict(write(tmp_path / "in.csv", story_rows(10)))
    assert sizes == [4, 4, 2]


def test_the_label_list_counts_from_one_and_a_table_as_its_labels_do(predict, run, tmp_path):
    expected = [prediction.prediction for prediction in run.predictions("test")]
    assert predict(SAMPLE, "input_split=test", output="test.lst") == [str(place + 1) for place in expected]
    from_zero = write(tmp_path / "in.jsonl", [row | {"label": 0} for row in read(SAMPLE / "test.jsonl")])
    assert [row["prediction"] for row in predict(from_zero)] == expected


def test_cut_texts_are_counted(predict, model, tmp_path, capsys):
    rows = story_rows(3)
    rows[1]["hyp2"] = "word " * 500
    assert [row["truncated"] for row in predict(write(tmp_path / "in.csv", rows))] == [False, True, False]
    assert "Cut 1 of 6 inputs" in capsys.readouterr().out
    with pytest.warns(UserWarning, match="Cut 1 of 2"):
        model.score("a", "b", ["c", "word " * 500])


def test_odd_texts_stay_text_for_the_tokenizer_and_in_spreadsheets(predict, model, tmp_path):
    source = write(
        tmp_path / "in.csv", [row | {"hyp1": text} for row, text in zip(story_rows(5), ODD_TEXTS, strict=True)]
    )
    assert tuple(row["hyp1"] for row in predict(source, output="out.xlsx")) == ODD_TEXTS
    assert predict(source, output="out.csv")[1]["hyp1"] == "'=SUM(A1)"
    ids = model._system.tables([("a", "b </s> c", "d")])["text"].ids.tolist()
    assert ids.count(model._system.source.tokenizer.sep_token_id) == 3


def test_odd_names_stay_text_in_configs_and_a_column_map_is_remembered(train, predict, tmp_path):
    names = {"obs1": "Début (100%)", "obs2": "${oc.env:HOME}", "hyp1": "=SUM(A1)"}
    rows = [{names.get(name, name): value for name, value in row.items()} for row in story_rows(12)]
    file = write(tmp_path / "${oc.env:HOME} [1].xlsx", rows)
    typed = [f"data.columns.{role}={name}" for role, name in (names | {"obs2": r"'\${oc.env:HOME}'"}).items()]
    run = train(BRIEF, "data=stories", f"data.path={file}", *typed)
    assert run.config["data"]["path"] == file
    assert {role: run.config["data"]["columns"][role] for role in names} == names
    usual = predict(write(tmp_path / "usual.csv", story_rows(12)), model=run.path)
    assert [row["score_1"] for row in predict(file, model=run.path)] == close(row["score_1"] for row in usual)


@pytest.mark.parametrize(
    "rows, output, message",
    [
        ([*story_rows(), {"obs1": "a", "hyp1": "b", "hyp2": "c"}], "out.csv", "line 8: obs2 is empty"),
        (story_rows(), "in.csv", "is the input"),
        (story_rows(), "out.pdf", "must be a file that ends in"),
        (long_rows(story_rows()), "out.lst", "label list needs"),
        ([{"premise": "a", "hypothesis": "b"}], "out.csv", "data.columns.obs1=NAME"),
    ],
)
def test_bad_input_is_refused_and_nothing_written(imsl, run, tmp_path, capsys, rows, output, message):
    source = write(tmp_path / "in.csv", rows)
    assert imsl("predict", f"model={run.path}", f"input={source}", f"output={tmp_path / output}") == 2
    assert message in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]


def test_python_mistakes_are_named(model):
    for hypotheses, message in (("one text", "must be a list"), ([], "must be a list"), (["a", " "], "hypothesis 2")):
        with pytest.raises(package.InputError, match=message):
            model.score("a", "b", hypotheses)


def test_importing_the_package_and_its_verbs_imports_no_model_code():
    verbs = ", ".join(f"imsl.cli.{verb}" for verb in ("predict", "export", "train", "probe", "report"))
    code = f"import sys, imsl, {verbs}; imsl.load; print({{'torch', 'datasets', 'sklearn'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
    assert package.JointSoftmaxFocalLoss.__name__ == "JointSoftmaxFocalLoss"


@pytest.mark.parametrize("system", ["pier", "bart_iekg"])
def test_an_export_needs_none_of_its_runs_earlier_stages(imsl, train, tiny_model, tmp_path, system):
    backbone = shutil.copytree(tiny_model("bart"), tmp_path / "backbone")
    encoder = [f"pier.definition_encoder={tiny_model()}"] if system == "pier" else []
    run = train(f"system={system}", BRIEF, "conditions=[none]", f"backbone.name={backbone}", *encoder)
    expected = run.predictions("test")
    model = exported(imsl, run, tmp_path, backbone, *(path for path in run.path.parent.glob("*/") if path != run.path))
    assert model.score_many(p.details["texts"] for p in expected) == close(p.scores[1] for p in expected)
