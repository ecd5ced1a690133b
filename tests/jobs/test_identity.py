"""An old result never passes for a new one, and a finished job is not trained again without need."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants
import pytest
from safetensors.torch import load_file, save_file

import imsl as package
from imsl.config import code
from imsl.data.files import forget_reads, write_text
from imsl.data.runs import Run, find_runs
from imsl.errors import InputError
from imsl.jobs.running import run_job
from imsl.models.losses.hinge import HingeLoss
from tests.art_files import ROWS, write_art
from tests.systems import job_of

ROOT = Path(package.__file__).parents[1]
OLD, NEW = "a" * 40, "b" * 40


def test_a_built_in_part_gives_a_new_job_when_its_version_is_raised(quick, monkeypatch):
    def ids():
        return {loss: job_of(quick(f"loss={loss}", "dry_run=true")).id for loss in ("hinge", "list_net")}

    before = ids()
    monkeypatch.setattr(HingeLoss, "results_version", 2, raising=False)
    after = ids()
    assert after["hinge"] != before["hinge"]
    assert after["list_net"] == before["list_net"]


@pytest.mark.parametrize(
    ("statement", "helper"),
    [
        ("import helper", "helper.py"),
        ("from . import near", "own/near.py"),
        ("from .near import SCALE", "own/near.py"),
        ("def later():\n    from tools.deep import SCALE", "tools/deep.py"),
        ("import helper", "below.py"),  # which helper.py imports
    ],
)
def test_an_edit_to_a_module_that_a_plugin_imports_is_noticed(tmp_path, monkeypatch, statement, helper):
    for name in ("own/__init__.py", "own/near.py", "tools/deep.py", "below.py", "unused.py"):
        write_text(tmp_path / name, "SCALE = 1\n")
    write_text(tmp_path / "helper.py", "import below\n")
    write_text(tmp_path / "own/loss.py", f"import json, numpy\n{statement}\nclass Loss: pass\n")
    monkeypatch.syspath_prepend(tmp_path)

    def digest_after_editing(name):
        write_text(tmp_path / name, (tmp_path / name).read_text() + "SCALE = 2\n")
        return code.code_digest(["own.loss.Loss"])

    try:
        assert code.code_digest(["own.loss.Loss"]) == digest_after_editing("unused.py") != digest_after_editing(helper)
    finally:
        for name in ("own", "own.loss", "own.near", "helper", "below"):
            sys.modules.pop(name, None)


def test_data_that_changes_while_a_sweep_waits_fails_the_job(quick, tmp_path):
    job = job_of(quick(f"data.path={write_art(tmp_path / 'art')}", f"output={tmp_path}"))
    write_art(tmp_path / "art", ROWS[:3])
    assert "data has changed since the command began" in run_job(job, "sweep", job.environments[0]).error


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    """The hub's cache, with two commits of org/model. `hub(commit)` moves its main branch."""
    folder = tmp_path / "hub/models--org--model"
    for commit in (OLD, NEW):
        shutil.copytree(tiny_model(), folder / "snapshots" / commit)
    file = folder / "snapshots" / NEW / "model.safetensors"
    save_file({name: 2 * weight for name, weight in load_file(file).items()}, file, {"format": "pt"})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def move(commit):
        write_text(folder / "refs/main", commit)
        forget_reads()

    move(OLD)
    yield move
    forget_reads()


def test_a_commit_on_the_hub_neither_retrains_a_job_nor_changes_its_model(imsl, quick, hub, tmp_path):
    job = quick("backbone.name=org/model", "tuning.method=head", "trainer.max_steps=1", f"output={tmp_path / 'runs'}")
    story = "It grew dark.", "Tom got wet.", ["It rained.", "He slept."]
    assert imsl("train", *job) == 0
    (run,), scores = find_runs(tmp_path / "runs"), package.load(tmp_path / "runs").score(*story)
    hub(NEW)
    assert imsl("train", *job) == 0 and find_runs(tmp_path / "runs") == [run]
    assert package.load(run.path).score(*story) == scores

    def revisions_after(*command):
        assert imsl("train", *command) == 0
        return sorted(found.record["model"]["revision"] for found in find_runs(tmp_path / "runs"))

    assert revisions_after(*job, "backbone.revision=main") == [OLD, NEW]
    assert revisions_after(*job, "seed=1") == [OLD, OLD, NEW]
    # A stored config is pinned wherever it is run.
    elsewhere = f"output={tmp_path / 'runs/elsewhere'}"
    assert revisions_after("--config-path", run.path, "--config-name", "config", elsewhere) == [OLD, OLD, OLD, NEW]


def test_a_run_of_the_first_release_is_reused_after_a_commit_on_the_hub(imsl, hub, tmp_path):
    config = json.loads((ROOT / "tests/compatibility/jobs-0.1.0.json").read_text())["imsl"]["config"]
    config["backbone"]["name"], config["trainer"]["max_steps"] = "org/model", 1
    stored = json.dumps(config | {"output": str(tmp_path / "runs")})
    write_text(tmp_path / "config.yaml", stored)
    assert imsl("train", "--config-path", tmp_path, "--config-name", "config") == 0
    (run,) = find_runs(tmp_path / "runs")
    write_text(run.path / "config.yaml", stored)  # that release stored no pins
    (tmp_path / "runs/.revisions.json").unlink()
    hub(NEW)
    assert imsl("train", "--config-path", run.path, "--config-name", "config") == 0
    assert [found.record for found in find_runs(tmp_path / "runs")] == [run.record]


def test_a_renamed_run_is_reused_and_says_where_it_came_from(imsl, quick, tmp_path):
    job = quick("system=majority", f"output={tmp_path}")
    assert imsl("train", *job) == 0
    record = Run.open(find_runs(tmp_path)[0].path.rename(tmp_path / "best")).record
    assert imsl("train", *job) == 0 and [run.record for run in find_runs(tmp_path)] == [record]
    assert record["command"].startswith("imsl train system=majority")
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=ROOT, capture_output=True, text=True).stdout.strip()
    assert (record["commit"] or "").removesuffix("-dirty") == head


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("name", ["test", "test.remove"])
def test_a_predictions_file_that_was_cut_gives_no_figure(imsl, train, tmp_path, capsys, has_checksums, name):
    run = train("system=bart", "conditions=[remove]", "trainer.max_steps=1")
    if not has_checksums:  # as in release 0.1.0
        (run.path / "run.json").write_text(json.dumps({k: v for k, v in run.record.items() if k != "files"}))
    file = run.path / "predictions" / f"{name}.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:7]))
    with pytest.raises(InputError, match=f"{name}.jsonl"):
        Run.open(run.path).predictions(name)
    capsys.readouterr()
    assert [found.status for found in find_runs(run.path)] == ["damaged"]
    imsl("report", f"runs={run.path}", f"output={tmp_path}")
    assert f"{name}.jsonl" in capsys.readouterr().err


@pytest.mark.parametrize(("file", "content"), [("run.json", "{"), ("config.yaml", ""), ("predictions/dev.jsonl", "")])
def test_a_damaged_run_is_left_out_of_the_report_and_replaced_only_by_a_rerun(
    imsl, quick, tmp_path, capsys, file, content
):
    sweep = "train", "-m", *quick("system=majority", "seed=0,1", f"output={tmp_path / 'runs'}")
    assert imsl(*sweep) == 0
    (changed := find_runs(tmp_path / "runs")[0].path / file).write_text(content)
    assert imsl("report", f"runs={tmp_path / 'runs'}", f"output={tmp_path / 'report'}") == 0
    assert f"{Path(file).name} is" in capsys.readouterr().err
    assert [run.status for run in find_runs(tmp_path / "runs")] == ["damaged", "finished"]
    assert imsl(*sweep) == 1 and "rerun=true" in capsys.readouterr().err and changed.read_text() == content
    assert imsl(*sweep, "rerun=true") == 0 and [run.status for run in find_runs(tmp_path / "runs")] == ["finished"] * 2


def test_weights_that_are_not_the_job_s_own_are_not_read(imsl, train, tmp_path, capsys):
    run, other = (train("trainer.max_steps=1", f"seed={seed}") for seed in (0, 1))
    weights = "checkpoints/model/model.safetensors"
    (run.path / weights).write_bytes((other.path / weights).read_bytes())
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}") == 2
    assert "not as the job wrote it" in capsys.readouterr().err
