"""The runs of both releases are reused, resumed and joined, by their stored config and by a command.

`format-1` and `release-0.2.0` hold what releases 0.1.0 and 0.2.0 stored, from a tiny random BERT and made-up rows.
They are never regenerated. `commands.json` has the commands that made the latter.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

import imsl as package
from imsl.config.code import code_digest
from imsl.config.targets import import_target
from imsl.data.files import forget_reads
from imsl.data.migrations import present_name
from imsl.data.runs import find_runs
from imsl.report.variants import settings
from tests.systems import job_of

HERE = Path(__file__).parent
ROOT = Path(package.__file__).parents[1]
COMMANDS = {
    name: command.split() for name, command in json.loads((HERE / "release-0.2.0/commands.json").read_text()).items()
}
FIRST = ["train", "scale=demo", "backbone.name=backbone", "trainer.accelerator=cpu", "logger=csv"]
# What 0.1.0 was given, and the overrides that docs/upgrading.md lists for the defaults that have changed since.
COMMANDS["first stories"] = [
    *FIRST,
    *("head.dropout=0", "batch.size=10", "optimizer.lr=0.01", "evaluate=[dev]"),
    *("tuning.method=full", "backbone.dropout=null"),
]
COMMANDS["first pairs"] = [
    *FIRST,
    *("system=bart", "tuning.method=head", "backbone.max_length=128", "conditions=[remove]", "data.protocol=paper"),
]
FINISHED = {
    **{name: f"finished/{name}" for name in ("ranker", "classifier", "stories", "pairs", "probe")},
    "first stories": "stories",
    "first pairs": "pairs",
}
STOPPED = {**{name: f"stopped/{name}" for name in ("ranker", "classifier", "probe")}, "first stories": "stopped"}


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """`enter(name)` moves into a copy of the release's folder that has that run."""

    def copy(name):
        release = "format-1" if name.startswith("first") else "release-0.2.0"
        monkeypatch.chdir(shutil.copytree(HERE / release, tmp_path / release))
        monkeypatch.syspath_prepend(tmp_path / release)
        for plugin in Path().glob("own_loss.py"):  # the step that docs/upgrading.md gives
            plugin.write_text(plugin.read_text().replace("imsl.abductive.losses", "imsl.models.losses"))
        forget_reads()

    yield copy
    sys.modules.pop("own_loss", None)
    forget_reads()


def command_of(name, output, way):
    if way == "command":
        return [*COMMANDS[name], f"output={output}"]
    (run,) = find_runs(output)
    moved = ["model_path=exported/classifier"] if name == "probe" else []  # which is stored as an absolute path
    return ["train", "--config-path", run.path, "--config-name", "config", *moved]


def scores(run):
    """Each example's scores, less their mean if there are several.

    A softmax ignores what all of them share. The gradient of that part is rounding noise, which differs between
    CPUs, and Adam makes whole steps of it.
    """
    found = []
    for name in run.prediction_names():
        for prediction in run.predictions(name):
            shared = fmean(prediction.scores) if len(prediction.scores) > 1 else 0
            found += [score - shared for score in prediction.scores]
    return found


def test_each_built_in_part_counts_as_it_did():
    for target, digest in json.loads((HERE / "code-0.2.0.json").read_text()).items():
        has_new_results = hasattr(import_target(present_name(target)), "results_version")
        assert (code_digest([present_name(target)], target.startswith("imsl.")) != digest) == has_new_results, target


@pytest.mark.parametrize("way", ["command", "config"])
@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_run_is_reused(imsl, enter, without_pages, name, way):
    enter(name)
    before = find_runs(FINISHED[name])
    assert imsl(*command_of(name, FINISHED[name], way)) == 0
    assert [run.status for run in before] == ["finished"]
    assert find_runs(FINISHED[name]) == before


@pytest.mark.parametrize("way", ["command", "config"])
@pytest.mark.parametrize("name", STOPPED)
def test_a_stopped_run_resumes_to_the_finished_run_s_scores(imsl, enter, without_pages, name, way):
    enter(name)
    (stopped,), (finished,) = find_runs(STOPPED[name]), find_runs(FINISHED[name])
    assert stopped.status == "unfinished"
    assert imsl(*command_of(name, STOPPED[name], way), "trainer.log_every_n_steps=1") == 0
    (resumed,) = find_runs(STOPPED[name])
    assert resumed.path == stopped.path
    # A stopped run of 0.1.0 has not recorded its variant, and the rule that gave it is gone.
    assert name.startswith("first") or resumed.record["variant"] == finished.record["variant"]
    assert scores(resumed) == pytest.approx(scores(finished), abs=1e-4)
    with max(resumed.path.glob("logs/attempt-*/metrics.csv")).open() as log:
        assert name == "probe" or min(int(row["step"]) for row in csv.DictReader(log)) >= 3  # it did not start again


@pytest.mark.parametrize(
    ("name", "way"),
    [("ranker", "command"), ("classifier", "command"), ("classifier", "config"), ("first stories", "command")],
)
def test_a_new_seed_joins_the_old_one_in_one_row(imsl, enter, name, way):
    enter(name)
    assert imsl(*command_of(name, FINISHED[name], way), "seed=1") == 0
    first, second = find_runs(FINISHED[name])
    assert first.record["variant"] == second.record["variant"]
    assert {first.config["seed"], second.config["seed"]} == {0, 1}
    (setting,) = settings([first, second])
    (variant,) = setting.variants
    assert len(variant.runs) == 2


@pytest.mark.parametrize("name", ["ranker", "classifier", "pairs"])
def test_a_run_whose_length_cut_nothing_is_reused_under_the_default_length(imsl, enter, monkeypatch, name):
    """The stored length stands for an earlier default, which is not the model's limit."""
    enter(name)
    monkeypatch.setattr("imsl.models.source.BackboneSource.length_limit", 100)
    command = [line for line in COMMANDS[name] if line != "backbone.max_length=128"]
    for folder in filter(None, [FINISHED[name], STOPPED.get(name)]):
        (stored,) = find_runs(folder)
        assert job_of([*command[1:], f"output={folder}"]).find_folder() == stored.path


def test_a_run_whose_length_cut_something_is_not_reused_under_the_default_length(train, quick):
    cut = train("backbone.max_length=24", "trainer.max_steps=1")
    assert job_of(quick("trainer.max_steps=1", f"output={cut.path.parent}")).config.backbone.max_length > 24


def test_another_system_in_the_folder_gets_the_stored_splits_until_the_data_is_edited(enter):
    enter("ranker")
    (stored,) = find_runs("finished/ranker")
    rival = [*COMMANDS["ranker"][1:], "head=linear"]
    assert (
        job_of([*rival, "output=finished/ranker"]).facts["data"]["fingerprint"] == stored.record["data"]["fingerprint"]
    )
    assert job_of([*rival, "output=elsewhere"]).config.data.division == "by_lot"
    with Path("choices.csv").open("a") as file:
        file.write("Is it new?,Yes.,No.,Maybe.,A\n")
    forget_reads()
    assert job_of([*rival, "output=finished/ranker"]).config.data.division == "by_lot"


def test_a_run_without_a_record_of_its_rows_is_never_scored_on_them(imsl, enter, without_pages, capsys):
    enter("classifier")
    (stored,) = find_runs("finished/classifier")
    probe = "probe", "model=finished/classifier", "conditions=[]", "logger=csv"
    assert imsl(*probe, "data=texts", "data.path=texts.csv", "output=whole") == 0
    assert find_runs("whole")[0].record["doubts"]["test"]["trained_on"] == stored.record["data"]["counts"]["train"]

    with Path("texts.csv").open("a") as file:
        file.write("A new row.,good\n")
    forget_reads()
    assert imsl(*probe, "output=edited") == 2
    assert "has changed since this model was trained" in capsys.readouterr().err


def test_other_settings_or_data_are_another_job(imsl, enter):
    enter("first stories")
    (stored,) = find_runs("stories")
    for change in ("loss.gamma=3", "init=export", "data.validation_share=0.1"):
        assert job_of([*COMMANDS["first stories"][1:], "output=stories", change]).variant != stored.record["variant"]


@pytest.mark.parametrize("model", ["finished", "exported"])
def test_a_run_and_its_export_predict_as_they_did(enter, model):
    enter("ranker")
    shutil.rmtree("backbone")
    first = find_runs("finished/ranker")[0].predictions("test")[0]
    context, *candidates = first.details["texts"]
    ranker = package.load(f"{model}/ranker", device="cpu")
    assert ranker.score(context, candidates) == pytest.approx(first.scores, abs=1e-5)

    first = find_runs("finished/classifier")[0].predictions("test")[0]
    classifier = package.load(f"{model}/classifier", device="cpu")
    assert list(classifier.score(*first.details["texts"]).values()) == pytest.approx(first.scores, abs=1e-5)


def test_a_harmless_edit_to_every_module_strands_no_run(tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("imsl", "context_probe", "conf", "experiments"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for module in checkout.rglob("*.py"):
        module.write_text(module.read_text(encoding="utf-8") + "\nHARMLESS = 1\n", encoding="utf-8")
    (checkout / "tests").symlink_to(ROOT / "tests")
    shutil.copy(ROOT / "pyproject.toml", checkout)
    (checkout / "test_it_is_the_copy.py").write_text(
        "import imsl\n\ndef test_it_is_the_copy():\n    assert imsl.HARMLESS\n"
    )
    chosen = "is_the_copy or (command and (finished_run or resumes)) or predict_as or (joins and config)"
    files = ["test_it_is_the_copy.py", "tests/compatibility/test_stored_jobs.py"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *files]
    environment = {**os.environ, "PYTHONPATH": str(checkout)}
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
