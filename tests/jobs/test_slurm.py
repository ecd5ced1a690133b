"""Slurm's variables and signals, imitated on this machine, and the limits that a cluster sets."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from imsl.cli.main import main
from imsl.data.runs import find_runs
from imsl.errors import JobError
from imsl.jobs import launch
from tests.jobs.plugins import PLUGINS

# A sweep of two jobs that train nothing. The first dies, and the second ends only after that has been seen.
SWEEP = """
import os, sys, time
from pathlib import Path
from imsl.jobs import multirun
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.job import JobResult

def run(jobs, group):
    if jobs[0].config["seed"] == 0:
        (jobs[0].output / "dead").touch()
        raise KeyboardInterrupt
    while not (jobs[0].output / "dead").exists():
        time.sleep(0.1)
    time.sleep(4)
    return [JobResult(jobs[0].name, "finished")]

import submitit
submitit.Job._results_timeout_s = 0
overrides = ["system=majority", "scale=demo", "seed=0,1", f"output={sys.argv[1]}"]
invocation = Invocation(overrides, multirun=True, launcher=["hydra/launcher=submitit_local"])
composer = Composer(invocation, "train", lambda: False)
print([result.status for result in multirun.submit(run, composer.jobs(), "sweep", composer)])
"""


def test_a_job_runs_in_a_batch_script_with_several_tasks(train, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_NAME", "job.sh")
    monkeypatch.setenv("SLURM_NTASKS", "2")
    assert train("trainer.max_steps=1").record["training"]["steps"] == 1


def test_a_job_that_dies_does_not_lose_those_that_still_run(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", SWEEP, tmp_path], text=True, timeout=300)
    assert printed.splitlines()[-1] == "['failed', 'finished']"


@pytest.mark.parametrize("name", ["SIGUSR2", "SIGTERM"])
def test_a_signal_to_every_process_of_a_job_leaves_a_checkpoint(quick, tmp_path, name):
    task = f"task._target_={PLUGINS}.SignalledRanker", f"+signal_name={name}"
    assert main(["train", *quick(*task, f"output={tmp_path}")]) == 143
    (run,) = find_runs(tmp_path)
    assert torch.load(run.path / "checkpoints/last.ckpt", weights_only=True)["global_step"] == 3


def test_the_user_s_own_forked_processes_can_still_be_terminated():
    launch.call(os.getpid)  # starts the fork server that they share with us
    process = multiprocessing.get_context("forkserver").Process(target=time.sleep, args=(60,))
    process.start()
    process.terminate()
    process.join(30)
    assert process.exitcode == -signal.SIGTERM


def write_too_much(kind, file):
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    weights = {"weight": torch.zeros(100_000)}
    if kind == "weights":
        save_file(weights, file)
    else:
        with Path(file).open("wb") as stream:
            torch.save(weights, stream)


@pytest.mark.parametrize("kind", ["weights", "checkpoint"])
def test_a_limit_on_the_size_of_files_is_named(tmp_path, kind):
    with pytest.raises(JobError, match=r"^A file would be larger than `ulimit -f`"):
        launch.call(write_too_much, kind, tmp_path / "file")
