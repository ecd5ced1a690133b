"""Follows the guide to building on imsl, and checks what its Python and its parts have done."""

import csv
import re
import shlex
from pathlib import Path

import pytest
import torch

from imsl.config.schema import JobConfig
from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.systems.base import build_system
from tests.in_process import jobs_in_this_process
from tests.manual.pages import ROOT, blocks_of
from tests.manual.reader import Reader

GUIDE = ROOT / "docs/build-on-it.md"
COMMANDS = [words for block in blocks_of(GUIDE) if block.language == "bash" for words in block.commands]

# The reference describes it without an example.
CONDITION_AROUND_A_PHRASE = """
class DropEnding:
    name = "drop_ending"

    def __call__(self, example, seed):
        side = example.idiom_side
        spans = example.spans[side]
        end = spans[-1][1] if spans else None
        return example.with_text(side, example.texts[side][:end], spans)
"""


@pytest.fixture(scope="module")
def followed(imsl, tiny_models, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, jobs_in_this_process():
        reader = Reader(imsl, patch, tmp_path_factory.mktemp("guide"), tiny_models)
        Path("my_ending.py").write_text(CONDITION_AROUND_A_PHRASE)
        reader.follow(GUIDE)
        Path("my_conf/perturbation/drop_ending.yaml").write_text("_target_: my_ending.DropEnding")
        yield reader


def command_with(word):
    return next(words for words in COMMANDS if word in words)


def table(path):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_python_blocks_give_what_the_guide_says(followed):
    names = followed.names
    run = names["run"]
    assert len(names["mistakes"]) == round(len(run.predictions("test")) * (1 - run.metrics["test/accuracy"]))
    assert names["best"].text == ["In the bag.", "In the box."][names["best"].position]
    assert list(names["comparison"].systems.index) == ["Theirs", "Ours"]
    assert "test/accuracy" in names["figures"][0] and names["scores"].grad.abs().sum() > 0


def test_a_corpus_a_loss_and_a_perturbation_reach_the_report(followed):
    (trained,), (probed,) = find_runs("runs/sums"), find_runs("runs/probes")
    assert trained.config["system"] == "ranker" and trained.config["loss"]["name"] == "pointwise"

    conditions = {row["Condition"]: row for row in table("report/tables/choices-conditions.csv")}
    assert list(conditions) == ["none", "remove_context", "shout"]
    assert float(conditions["shout"]["Accuracy"]) == pytest.approx(100 * probed.metrics["test.shout/accuracy"])
    assert probed.predictions("test.shout")[0].details["texts"][1] == "WHAT HAPPENED?"


def test_a_reader_of_texts_is_trained_on(followed):
    (run,) = find_runs("parity-runs")
    assert run.record["data"]["classes"] == ["even", "odd"] and len(run.predictions("test")) == 8


def test_a_perturbation_of_pairs_is_a_condition(followed):
    followed.type(shlex.split("imsl train -cd my_conf system=bart conditions=[remove,drop_ending] output=runs/idioms"))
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
    followed.type(command_with("head=contrast"))
    assert len(find_runs("runs/heads")) == 4


def test_a_predictor_gets_a_run_and_an_edit_makes_a_new_one(followed):
    (run,) = find_runs("overlap")
    assert {row["Model"] for row in table(run.path / "report/tables/choices-conditions.csv")} == {"overlap"}
    Path("my_predictor.py").write_text(Path("my_predictor.py").read_text() + "EDITED = True\n")
    followed.type(command_with("system=predictor"))
    assert len(find_runs("overlap")) == 2


def test_a_repair_sets_the_weights(followed):
    (run,) = (run for run in find_runs("runs/focal") if run.config["repair"])
    examples = build_system(JobConfig.of(run.config)).datamodule.training_examples
    weights = torch.tensor([(1 - example.partial_probability) ** 3 for example in examples])
    torch.testing.assert_close(torch.tensor([example.weight for example in examples]), weights / weights.mean())


def test_a_system_s_schema_checks_its_keys(followed, imsl, capsys):
    assert [run.config["width"] for run in find_runs("runs/bottleneck")] == [16, 8]
    for key, message in {"width=wide": "width=wide is out of range", "+depth=2": "it has no such key"}.items():
        assert imsl("train", "--config-dir", "my_conf", "system=bottleneck", "data=parity", key) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "made"),
    [
        ("preview CONF data=sums perturbation=shout limit=1", None),
        ("download CONF data=sums", None),
        ("train CONF data=sums data.folds=2 output=folds", "folds/*/predictions/test.jsonl"),
        (
            "diagnose CONF data=sums partial.folds=2 swaps=1 output=why",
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
def test_the_corpus_the_condition_and_the_system_work_with_the_other_verbs(followed, command, made):
    Path("new.csv").write_text("premise,hypothesis\nShe counted 3 sheep.,She slept.\n")
    model = find_runs("runs/bottleneck")[0].path
    arguments = command.replace("CONF", "--config-dir=my_conf").replace("MODEL", str(model)).split()
    printed = followed.type(["imsl", *arguments])
    assert list(Path().glob(made)) if made else re.search("sums", printed)
