"""Nothing that the user made is overwritten or deleted."""

import csv
import shutil
from pathlib import Path

import pytest

from imsl.cli.main import main
from imsl.data.files import write_text
from imsl.data.runs import Run, find_runs
from imsl.jobs import folders
from imsl.report.variants import settings
from tests.art_files import write_art
from tests.jobs.plugins import PLUGINS


def contents(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def model(train):
    return f"model={train('trainer.max_steps=1').path}"


def test_a_rerun_replaces_the_run_only_when_it_has_finished_and_resumes_until_then(quick, tmp_path):
    task = f"task._target_={PLUGINS}.InterruptedRanker", f"+signal_path={tmp_path / 'signal'}"
    command = ["train", *quick(*task, "trainer.max_steps=6", "trainer.log_every_n_steps=1", f"output={tmp_path}")]
    assert main(command) == 0
    (run,) = find_runs(tmp_path)
    for name in ("notes.txt", "checkpoints/mine.pt", "predictions/errors.csv"):
        write_text(run.path / name, "mine")
    before = contents(run.path)
    write_text(tmp_path / "signal", "SIGTERM step 3")
    assert main([*command, "rerun=true"]) == 143
    assert before.items() <= contents(run.path).items() and find_runs(tmp_path) == [run]
    assert main([*command, "rerun=true"]) == 0
    after = Run.open(run.path)
    assert after.record["command"].endswith("rerun=true") and after.predictions("dev") == run.predictions("dev")
    assert list(contents(run.path).values()).count(b"mine") == 3 and not (run.path / folders.RERUN).exists()
    with (run.path / "logs/attempt-2/metrics.csv").open() as log:
        assert min(int(row["step"]) for row in csv.DictReader(log)) > 2


def test_a_replacement_that_was_cut_short_is_completed(imsl, quick, tmp_path, monkeypatch):
    command = "train", *quick("system=majority", f"output={tmp_path}")
    assert imsl(*command) == 0
    move, moved = Path.replace, []

    def replace(file, target):
        moved.extend([file] if folders.RERUN in file.parts and folders.RERUN not in target.parts else [])
        if len(moved) == 2:
            raise KeyboardInterrupt
        return move(file, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        assert imsl(*command, "rerun=true") == 130
    assert imsl(*command) == 0
    assert [run.record["command"].endswith("rerun=true") for run in find_runs(tmp_path)] == [True]


@pytest.mark.parametrize("put_aside", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("name", ["backup-{}", "{}.old"])
def test_a_rerun_spares_a_run_that_was_put_aside_and_reports_prefer_the_new_one(imsl, quick, tmp_path, put_aside, name):
    command = "train", *quick("system=majority", f"output={tmp_path}")
    assert imsl(*command) == 0
    (run,) = find_runs(tmp_path)
    before = contents(aside := Path(put_aside(run.path, tmp_path / name.format(run.path.name))))
    assert imsl(*command, "rerun=true") == 0 and contents(aside) == before
    ((variant,),) = (setting.variants for setting in settings(find_runs(tmp_path)))
    assert variant.runs[0].record["command"].endswith("rerun=true")


def test_a_rerun_trains_a_damaged_run_anew_and_keeps_weights_where_there_were_some(imsl, quick, tmp_path, capsys):
    (tmp_path / "grid.yaml").write_text(
        "{title: Two seeds, exhibits: [table3], seeds: {demo: '0,1'}, grids: [overrides: []]}"
    )
    job = quick("trainer.max_steps=1", f"output={tmp_path / 'runs'}")
    assert imsl("train", *job, "seed=1") == 0
    (run,) = find_runs(tmp_path / "runs")
    (run.path / "metrics.json").write_text("{}")
    assert imsl("reproduce", f"experiment={tmp_path / 'grid.yaml'}", *job, "rerun=true") == 0
    assert Run.open(run.path).record["time"]["train_seconds"] and "weights" in Run.open(run.path).record
    assert imsl("prune", f"runs={run.path}", "remove=[weights]", "dry_run=false") == 0
    assert imsl("train", *job, "seed=1", "checkpoint.keep=true") == 0
    assert "without its weights. Add rerun=true" in capsys.readouterr().err


def test_a_rerun_reaches_a_stage_once(imsl, quick, tiny_model, tmp_path, capsys):
    jobs = "system=bart_iekg", f"backbone.name={tiny_model('bart')}", "seed=0,1", "conditions=[]", "trainer.max_steps=1"
    for more in ([], ["rerun=true"]):
        assert imsl("train", "-m", *quick(*jobs, f"output={tmp_path}", *more)) == 0
        assert capsys.readouterr().out.count("First, once for all jobs") == 1
    assert [run.record["command"].count("rerun=true") for run in find_runs(tmp_path)] == [1, 1, 1]


@pytest.mark.parametrize(
    "command",
    [
        "predict MODEL input=art/test.jsonl output=art/test-labels.lst",
        "predict MODEL input=art input_split=test output=art/train.jsonl",
        "audit data.path=art output=project",
        "report runs=RUN output=project",
        "knowledge scale=demo data.path=art output=art/train.jsonl",
        "dashboard output=art/train.jsonl",
    ],
)
def test_no_verb_writes_over_the_user_s_files(imsl, model, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    write_art(tmp_path / "art")
    for name in ("report.md", "index.html"):
        write_text(tmp_path / "project" / name, "mine")
    before = contents(tmp_path)
    assert imsl(*command.replace("MODEL", model).replace("RUN", model.partition("=")[2]).split()) == 2
    assert "may be your own work" in capsys.readouterr().err and contents(tmp_path) == before


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("predict MODEL input=art/test.jsonl output=out.csv", "out.csv"),
        ("predict MODEL input=art/test.jsonl output=out.lst", "out.lst"),
        ("report runs=RUN output=out", "out/tables/runs.tex"),
        ("export MODEL output=out", "out/backbone/config.json"),
    ],
)
def test_a_verb_replaces_its_own_file_until_the_user_edits_it(
    imsl, model, tmp_path, monkeypatch, capsys, command, file
):
    monkeypatch.chdir(tmp_path)
    write_art(tmp_path / "art")
    command = command.replace("MODEL", model).replace("RUN", model.partition("=")[2]).split()
    assert imsl(*command) == imsl(*command) == 0
    if not file.endswith(".lst"):  # on another machine, it is known by its looks
        monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "other-cache"))
        Path(file).write_bytes(noted := Path(file).read_bytes() + b"\n")
        assert imsl(*command) == 0
        assert noted in [copy.read_bytes() for copy in tmp_path.rglob(".replaced/*")]
    Path(file).write_text(edited := Path(file).read_text() + " ")
    assert imsl(*command) == 2 and Path(file).read_text() == edited
    assert "has been changed since" in capsys.readouterr().err
    if command[0] == "predict":
        assert imsl(*command, "overwrite=true") == 0 and Path(file).read_text() != edited


def test_pruning_spares_another_project_s_runs_and_the_user_s_corpus(imsl, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    for name in ("config.yaml", "metrics.json", "checkpoints/last.ckpt", "predictions/a.csv"):
        write_text(tmp_path / "other" / name, "lr: 1")
    write_text(tmp_path / "cache/corpora/mine/labels.lst", "1")
    before = contents(tmp_path)
    write_text(tmp_path / "cache/corpora/art/anli.zip", "downloaded")
    assert imsl("prune", f"runs={tmp_path}", "remove=[unfinished,damaged,corpora]", "dry_run=false") == 0
    assert contents(tmp_path) == before


def test_runs_and_caches_are_listed_and_pruned(imsl, quick, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    assert imsl("train", *quick("trainer.max_steps=1")) == 0
    (finished,) = find_runs("runs")
    for name in ("stopped-0123456789", "running-9876543210"):
        (shutil.copytree(finished.path, tmp_path / "runs" / name) / "run.json").unlink()
    write_text(tmp_path / "runs/stopped-0123456789/notes.txt", "mine")
    capsys.readouterr()
    assert imsl("list") == 0
    listed = capsys.readouterr().out
    assert "3 runs take" in listed and all(word in listed for word in ("unfinished", "cache/tokens", " kB"))

    before = contents(tmp_path / "runs/running-9876543210"), contents(tmp_path / "cache")
    everything = "remove=[unfinished,weights,cache]"
    with folders.lock(tmp_path / "runs", "9876543210"):
        for harmless in ([], ["dry_run=false", "older_than_days=1"]):
            assert imsl("prune", everything, *harmless) == 0
            assert len(list(tmp_path.rglob("*.safetensors"))) == 3 and contents(tmp_path / "cache") == before[1]
        assert imsl("prune", everything, "dry_run=false") == 0
    assert contents(tmp_path / "runs/running-9876543210") == before[0] and not contents(tmp_path / "cache")
    assert (tmp_path / "runs/stopped-0123456789/notes.txt").exists()
    assert [file.parts[-4] for file in tmp_path.rglob("*.safetensors")] == ["running-9876543210"]
    assert Run.open(finished.path) == finished


@pytest.mark.parametrize(
    ("command", "output"), [("predict input=art/test.jsonl", "out.csv"), ("export", "out")], ids=["predict", "export"]
)
def test_a_verb_clears_away_the_draft_of_one_that_was_killed(imsl, model, tmp_path, monkeypatch, command, output):
    monkeypatch.chdir(tmp_path)
    write_art(tmp_path / "art")
    write_text(tmp_path / f".draft-0a1b2c3d-{output}", "half")
    assert imsl(*command.split(), model, f"output={output}") == 0
    assert {path.name for path in tmp_path.iterdir()} == {"art", output}
