import csv
import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml

from imsl.cli.main import main
from imsl.data.runs import FORMAT_VERSION, Run, find_runs
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.resources import out_of_memory_advice
from imsl.jobs.sweep import run_sweep
from imsl.models.batch import collate
from tests.art_files import ROWS, write_art
from tests.jobs.plugins import PLUGINS
from tests.servers import closed_port
from tests.systems import job_of, system_of
from tests.wandb_files import offline_runs, records

ROOT = Path(__file__).parents[2]
FAULTY = f"loss._target_={PLUGINS}.FaultyLoss"


def test_the_nine_job_sweep_leaves_nine_folders_and_nine_wandb_runs(quick, tmp_path, capfd):
    sweep = [
        "loss.gamma=1,2,3",
        "loss.alpha=0.45,0.5,0.55",
        "logger=wandb",
        "trainer.max_steps=2",
        f"output={tmp_path}",
    ]
    assert main(["train", "-m", *quick(*sweep)]) == 0
    grid = [(gamma, alpha) for gamma in (1, 2, 3) for alpha in (0.45, 0.5, 0.55)]
    runs, logged = find_runs(tmp_path), offline_runs(tmp_path)
    assert sorted((run.config["loss"]["gamma"], run.config["loss"]["alpha"]) for run in runs) == grid
    assert sorted((run.config["loss.gamma"], run.config["loss.alpha"]) for run in logged) == grid
    assert len({run.id for run in logged}) == 9 and len({run.group for run in logged}) == 1
    for run, wandb_run in zip(runs, logged, strict=True):
        assert f"loss.gamma={run.config['loss']['gamma']},loss.alpha={run.config['loss']['alpha']}" in wandb_run.name
        assert wandb_run.exit_code == 0 and wandb_run.config["loss_gamma"] == run.config["loss"]["gamma"]
        assert run.metrics.items() <= wandb_run.history[-1].items() and "train/loss" in wandb_run.history[0]
    assert capfd.readouterr().out.count("finished") == 9


def test_the_run_folder(train):
    run = train("trainer.max_epochs=2", "evaluate=[dev]")
    assert run.record["format_version"] == FORMAT_VERSION
    assert (run.record["scale"], run.record["execution"]) == ("demo", "packed")
    assert "${" not in (run.path / "config.yaml").read_text()
    assert list(run.metrics) == ["dev/accuracy", "dev/auc", "dev/centred_auc", "dev/flip_rate"]
    lines = [json.loads(line) for line in (run.path / "predictions/dev.jsonl").read_text().splitlines()]
    assert [line["id"] for line in lines] == [f"dev-{number:03}" for number in range(1, 61)]
    assert run.metrics["dev/accuracy"] == sum(line["prediction"] == line["label"] for line in lines) / 60
    with (run.path / "logs/attempt-1/metrics.csv").open() as log:
        curve = [row["dev/accuracy"] for row in csv.DictReader(log) if row["dev/accuracy"]]
    assert len(curve) == 3  # two epochs, and the final figure
    assert [file.name for file in (run.path / "checkpoints").iterdir()] == ["model"]


def test_training_learns(train, tmp_path):
    data = write_art(tmp_path, ROWS[:3])
    run = train(f"data.path={data}", "trainer.max_epochs=40", "optimizer.lr=3e-3", "trainer.check_val_every_n_epoch=40")
    first = [p for p in run.predictions("dev") if p.id in {"1", "3"}]  # row 2's hypotheses are both wrong overall
    rain, cake = (p.scores[0] - p.scores[1] for p in first)  # rows that were trained on have no label
    assert rain > 0.5 and cake < -0.5


def test_the_stored_config_repeats_the_run(imsl, train, tiny_model, tmp_path):
    run = train(f"backbone.name={tiny_model('bert', 0.1)}", "loss.gamma=1", "trainer.max_steps=3")
    assert imsl("train", "--config-path", run.path, "--config-name", "config", f"output={tmp_path}") == 0
    (repeated,) = find_runs(tmp_path)
    assert (repeated.record["id"], repeated.predictions("dev")) == (run.record["id"], run.predictions("dev"))


def test_a_finished_job_is_reused_unless_told_otherwise(imsl, quick, tmp_path):
    def written(*more):
        assert imsl("train", *quick("trainer.max_steps=1", f"output={tmp_path}", *more)) == 0
        (run,) = find_runs(tmp_path)
        return (run.path / "run.json").stat().st_mtime_ns

    assert written() == written("loss.gamma=2") < written("rerun=true")


def test_a_job_s_identity_is_what_decides_its_result(quick, tiny_model, tmp_path):
    def identity(*overrides):
        return job_of(quick(*overrides)).id

    here, moved, changed = write_art(tmp_path / "a"), write_art(tmp_path / "b"), write_art(tmp_path / "c", ROWS[1:])
    assert identity(f"data.path={here}") == identity(f"data.path={moved}", "output=elsewhere", "logger=wandb")
    others = [
        f"data.path={changed}",
        "seed=1",
        "loss.gamma=1",
        "trainer.devices=2",
        f"backbone.name={tiny_model('roberta')}",
    ]
    assert len({identity(f"data.path={here}", other) for other in ["seed=0", *others]}) == 6


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_failing_job_is_reported_and_the_others_go_on(quick, tmp_path, capfd, ranks):
    sweep = [FAULTY, "+loss.fault=raise,die,none", f"trainer.devices={ranks}", "trainer.max_steps=1", "logger=wandb"]
    assert main(["train", "-m", *quick(*sweep, f"output={tmp_path}")]) == 1
    runs = {run.config["loss"]["fault"]: run for run in find_runs(tmp_path)}
    assert {fault: run.status for fault, run in runs.items()} == {
        "raise": "failed",
        "die": "failed",
        "none": "finished",
    }
    assert "a bug in the loss" in runs["raise"].record["error"] and "SIGKILL" in runs["die"].record["error"]
    assert [run.exit_code for run in offline_runs(runs["raise"].path)] == [1]
    assert capfd.readouterr().err.count("Failed: ") == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("diverge", "The loss is nan"),
        ("disk", "The disk is full"),
        ("memory", "set trainer.accumulate_grad_batches=2 or"),
        ("host_memory", "ran out of memory"),
    ],
)
def test_a_fault_in_training_names_its_remedy(quick, tmp_path, capfd, fault, message):
    assert main(["train", *quick(FAULTY, f"+loss.fault={fault}", "trainer.max_steps=1", f"output={tmp_path}")]) == 1
    errors = capfd.readouterr().err
    assert message in errors and "Traceback" not in errors
    assert [(run.status, run.metrics) for run in find_runs(tmp_path)] == [("failed", {})]


@pytest.mark.parametrize("system", ["imsl", "bart"])
def test_the_remedy_for_short_memory_makes_smaller_packs_of_the_same_steps(quick, system):
    def packs_and_steps(*overrides):
        task = system_of(quick(f"system={system}", "batch.tokens=2048", *overrides))
        (steps,) = task.datamodule.plan(task.config.trainer.accumulate_grad_batches)
        largest = max(collate(task.datamodule.encoded.tables, pack).real_tokens for step in steps for pack in step)
        return out_of_memory_advice(task.config), largest, len(steps)

    remedy, largest, steps = packs_and_steps()
    _, smaller, new_steps = packs_and_steps(*re.search(r"set (.*?) or ", remedy)[1].split())
    assert smaller < 0.6 * largest and new_steps == pytest.approx(steps, rel=0.15)


def test_a_sweep_whose_weights_cannot_fit_is_refused_before_it_trains(imsl, quick, tmp_path, monkeypatch, capsys):
    def sweep(*overrides):
        return imsl("train", "-m", *quick("trainer.max_steps=1", f"output={tmp_path / 'new' / 'runs'}", *overrides))

    assert sweep("seed=0") == 0
    (file,) = tmp_path.rglob("*.safetensors")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1.5 * file.stat().st_size))
    assert sweep("seed=0,1,2") == 2 and len(find_runs(tmp_path)) == 1
    assert "Set checkpoint.keep=false" in capsys.readouterr().err
    assert sweep("seed=0,1") == 0  # the finished job needs no more room
    assert sweep("seed=2,3", "checkpoint.keep=false") == 0


def test_a_refused_job_does_not_stop_the_sweep(imsl, quick, tmp_path, capsys):
    assert imsl("train", "-m", *quick("loss.gamma=-1,1", "trainer.max_steps=1", f"output={tmp_path}")) == 1
    assert [run.config["loss"]["gamma"] for run in find_runs(tmp_path)] == [1]
    assert "loss.gamma=-1 is out of range" in capsys.readouterr().err


def test_a_key_that_only_some_jobs_have_applies_to_those(imsl, quick, capsys):
    assert imsl("train", "-m", "--cfg", "job", *quick("loss=hinge,joint_softmax_focal", "loss.gamma=3")) == 0
    assert [job["loss"].get("gamma") for job in yaml.safe_load_all(capsys.readouterr().out)] == [None, 3]


def stopped(command, stop):
    """Starts the command, calls `stop` with it once it trains, and returns its exit status. No process may be left."""
    # A shell's background job, as these tests may be, ignores Ctrl-C and hands that on.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as parent:
        assert any("loss=" in line for line in parent.stdout)
        descendants = psutil.Process(parent.pid).children(recursive=True)
        stop(parent)
        parent.communicate(timeout=120)
    alive = psutil.wait_procs(descendants, timeout=30)[1]
    assert len(descendants) >= 3 and [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []
    return parent.returncode


def test_a_stopped_sweep_leaves_no_process_and_is_finished_by_typing_it_again(quick, tmp_path):
    job = "trainer.devices=2", "trainer.max_epochs=4", "trainer.enable_progress_bar=true", f"output={tmp_path}"
    command = [sys.executable, ROOT / "run.py", "-m", *quick("seed=1,2", *job, "logger=wandb")]
    assert stopped(command, lambda parent: parent.kill()) == -signal.SIGKILL
    assert stopped(command, lambda parent: os.killpg(parent.pid, signal.SIGINT)) == 130
    assert [run.status for run in find_runs(tmp_path)] == ["unfinished"]
    assert main(["train", "-m", *quick("seed=1,2", *job)]) == 0
    assert [run.status for run in find_runs(tmp_path)] == ["finished", "finished"]


def test_one_job_on_each_device_runs_them_side_by_side_and_gives_the_same_runs(quick, train, tmp_path):
    meeting = [f"task._target_={PLUGINS}.MeetingRanker", f"+meeting_path={tmp_path}", "trainer.max_steps=2"]
    sweep = ["seed=0,1", "placement=per_device", "trainer.devices=2", f"output={tmp_path / 'runs'}"]
    assert main(["train", "-m", *quick(*meeting, *sweep)]) == 0
    first, second = sorted(find_runs(tmp_path / "runs"), key=lambda run: run.config["seed"])
    assert first.record["hardware"]["count"] == 1 and first.predictions("dev") != second.predictions("dev")
    alone = train("trainer.max_steps=2").predictions("dev")
    assert [p.scores[0] for p in first.predictions("dev")] == pytest.approx([p.scores[0] for p in alone], abs=1e-5)


def test_two_commands_that_want_one_job_run_it_once(quick, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cold-cache"))
    job = Composer(Invocation(), "train", lambda: False).job(
        quick("trainer.max_steps=2", f"output={tmp_path / 'runs'}")
    )
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda group: run_sweep([job], group)[0], ["one", "other"]))
    assert sorted(result.status for result in results) == ["finished", "reused"]
    assert [run.status for run in find_runs(tmp_path / "runs")] == ["finished"]


def test_a_wandb_outage_loses_nothing(train, monkeypatch, capsys):
    monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{closed_port()}")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    monkeypatch.setattr("imsl.tracking.wandb_runs.INIT_SECONDS", 2)
    run = train("logger=wandb", "trainer.max_steps=1")
    assert "W&B cannot be reached" in capsys.readouterr().err
    assert run.metrics.items() <= offline_runs(run.path)[0].history[-1].items()


def test_a_job_outlives_wandb_s_helper_process(quick, tmp_path):
    settings = [FAULTY, "+loss.fault=wandb", "logger=wandb", "trainer.max_steps=3", "trainer.log_every_n_steps=1"]
    assert main(["train", *quick(*settings, f"output={tmp_path}")]) == 0
    (log,) = tmp_path.glob("*/wandb/offline-run-*/*.wandb")
    assert not any(record.HasField("exit") for record in records(log))  # the helper did die
    assert "dev/accuracy" in find_runs(tmp_path)[0].metrics


def test_a_newer_format_is_refused(train):
    run = train("system=majority")
    (run.path / "run.json").write_text(json.dumps({**run.record, "format_version": FORMAT_VERSION + 1}))
    with pytest.raises(ValueError, match="Upgrade imsl"):
        Run.open(run.path)
