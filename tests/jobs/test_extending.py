"""Follows the guides to extending: writes their files elsewhere, and runs their commands on a tiny model."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.models.saved import SavedModel

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("adding-a-corpus.md", "extending.md"))
COMMANDS = [shlex.split(line)[1:] for line in re.findall(r"^imsl .*", GUIDE, re.MULTILINE)]


@pytest.fixture(scope="module")
def followed(imsl, quick, tmp_path_factory):
    def run(command):
        verb, *rest = command
        return imsl(verb, *rest, *{"train": quick(), "diagnose": quick(), "probe": ["logger=csv"]}.get(verb, []))

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("guide"))
        patch.syspath_prepend(Path.cwd())
        for name, content in re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", GUIDE, re.DOTALL | re.MULTILINE):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(content)
        assert [run(command) for command in COMMANDS] == [0] * 10
        yield run


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_corpus_a_loss_and_a_perturbation_reach_the_report(followed):
    (trained,), (probed,) = find_runs("runs/sums"), find_runs("runs/probes")
    (row,) = table("report/tables/choices-results.csv")[:1]
    assert trained.config["system"] == "ranker" and trained.config["loss"]["name"] == "pointwise"
    assert float(row["Accuracy, measured"]) == pytest.approx(100 * trained.metrics["test/accuracy"])

    conditions = {row["Condition"]: row for row in table("report/tables/choices-conditions.csv")}
    assert list(conditions) == ["none", "remove_context", "shout"]
    assert float(conditions["shout"]["Accuracy"]) == pytest.approx(100 * probed.metrics["test.shout/accuracy"])
    assert probed.predictions("test.shout")[0].details["texts"][1] == "WHAT HAPPENED?"


def test_a_reader_of_texts_is_trained_on(followed):
    (run,) = find_runs("parity-runs")
    assert run.record["data"]["classes"] == ["even", "odd"] and len(run.predictions("test")) == 8


def test_a_perturbation_of_pairs_is_a_condition(followed):
    (run,) = find_runs("runs/idioms")
    assert run.prediction_names() == ["test", "test.drop_ending", "test.remove", "validation"]
    cut = [p.details for p in run.predictions("test.drop_ending")]
    assert cut and all(row["spans"][0][-1][1] == len(row["texts"][0]) for row in cut)


def test_a_head_needs_trust_and_an_edit_makes_new_jobs(followed):
    runs = find_runs("runs/heads")
    assert [run.config["head"]["width"] for run in runs] == [32, 64]
    with pytest.raises(InputError, match=r"my_head\.ContrastHead.*trust_code=true"):
        SavedModel.open(runs[0].path)
    Path("my_head.py").write_text(Path("my_head.py").read_text() + "EDITED = True\n")
    assert followed(next(command for command in COMMANDS if "head=contrast" in command)) == 0
    assert len(find_runs("runs/heads")) == 4


def test_a_predictor_gets_a_run_and_an_edit_makes_a_new_one(followed):
    (run,) = find_runs("runs/overlap")
    assert {row["Model"] for row in table(run.path / "report/tables/context-conditions-impli.csv")} == {
        "my_predictor.overlap"
    }
    Path("my_predictor.py").write_text(Path("my_predictor.py").read_text() + "EDITED = True\n")
    assert followed(next(command for command in COMMANDS if "system=predictor" in command)) == 0
    assert len(find_runs("runs/overlap")) == 2


def test_a_system_s_schema_checks_its_keys(followed, capsys):
    assert [run.config["width"] for run in find_runs("runs/bottleneck")] == [16, 8]
    for key, message in {"width=wide": "width=wide is out of range", "+depth=2": "it has no such key"}.items():
        assert followed(["train", "--config-dir", "my_conf", "system=bottleneck", "data=parity", key]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "made"),
    [
        ("preview CONF data=sums perturbation=shout limit=1", None),
        ("download CONF data=sums", None),
        ("train CONF data=sums data.folds=2 trainer.max_steps=1 output=folds", "folds/*/predictions/test.jsonl"),
        (
            "diagnose CONF data=sums partial.folds=2 swaps=1 trainer.max_steps=3 output=why",
            "why/reports/diagnosis/index.html",
        ),
        (
            "probe CONF model=MODEL trust_code=true conditions=[shout] output=loud",
            "loud/*/predictions/test.shout.jsonl",
        ),
        ("predict model=MODEL trust_code=true input=new.csv output=scored.csv", "scored.csv"),
        ("export model=MODEL trust_code=true output=exported", "exported/model.safetensors"),
    ],
    ids=lambda value: value.partition(" ")[0] if value else "",
)
def test_the_corpus_the_condition_and_the_system_work_with_the_other_verbs(followed, capsys, command, made):
    Path("new.csv").write_text("text\nShe counted 3 sheep.\n")
    model = find_runs("runs/bottleneck")[0].path
    assert followed(command.replace("CONF", "--config-dir=my_conf").replace("MODEL", str(model)).split()) == 0
    assert list(Path().glob(made)) if made else re.search("sums", capsys.readouterr().out)
