"""Several machines, played by processes on loopback."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from imsl.abductive import art
from imsl.cli.main import main
from imsl.data.files import file_digest
from imsl.data.runs import find_runs
from tests.art_files import write_archive
from tests.fast.faults import FAULTY_TASK
from tests.servers import closed_port, serving

RUN = Path(__file__).parents[2] / "run.py"


def test_two_torchrun_agents_give_one_machine_s_result_and_share_their_failures(
    quick, train, tiny_model, tmp_path, capfd
):
    """The second job steps down from a fast path. The third fails on the follower, and rank 0 must not wait for it."""
    job = [f"backbone.name={tiny_model('bert', 0.1)}", "trainer.max_steps=4", FAULTY_TASK, "+fault=error"]
    meeting = ["--nnodes=2", "--nproc-per-node=1", "--master-addr=127.0.0.1", f"--master-port={closed_port()}"]
    command = [RUN, "-m", *quick(*job, "+broken=nothing,packed,padded", f"output={tmp_path}")]
    launcher = [sys.executable, "-m", "torch.distributed.run", *meeting]
    agents = [subprocess.Popen([*launcher, f"--node-rank={node}", *command]) for node in (0, 1)]
    try:
        leader_s_status, _ = (agent.wait(timeout=600) for agent in agents)
    finally:
        for agent in agents:
            agent.terminate()
    assert leader_s_status == 1
    runs = {run.config["broken"]: run for run in find_runs(tmp_path)}
    assert (runs["packed"].status, list(runs["packed"].record["failed_fast_paths"])) == ("finished", ["packed"])
    assert capfd.readouterr().out.count("fast path 'packed' failed (RuntimeError") == 1
    assert "an injected fault" in runs["padded"].record["error"]

    sound, together = runs["nothing"], train(*job, "+broken=nothing", "trainer.devices=2")
    assert (sound.config["trainer"]["num_nodes"], sound.record["id"]) == (2, together.record["id"])
    for found, expected in zip(sound.predictions("dev"), together.predictions("dev"), strict=True):
        assert found.scores == pytest.approx(expected.scores, abs=1e-6)


def slurm_is_up():
    try:
        return subprocess.run(["sinfo"], capture_output=True, timeout=5, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


@pytest.mark.parametrize("launcher", ["submitit_local", "submitit_slurm"])
def test_a_sweep_through_a_hydra_launcher(quick, tmp_path, capfd, launcher):
    if launcher == "submitit_slurm" and not slurm_is_up():
        pytest.skip("no Slurm answers sinfo")
    sweep = ["loss.gamma=-1,2", "trainer.max_steps=1", "trainer.devices=2", f"output={tmp_path}"]
    assert main(["train", "-m", f"hydra/launcher={launcher}", "hydra.launcher.timeout_min=10", *quick(*sweep)]) == 1
    assert [(run.status, run.record["hardware"]["count"]) for run in find_runs(tmp_path)] == [("finished", 2)]
    assert "loss.gamma=-1 is out of range" in capfd.readouterr().err


def test_after_download_a_job_needs_no_network(imsl, tmp_path, monkeypatch, capsys):
    archive = write_archive(tmp_path)
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMSL_DATA", raising=False)
    with serving(tmp_path) as address:
        remote = replace(art.ARCHIVE, url=f"{address}/anli.zip", sha256=file_digest(archive))
        monkeypatch.setattr(art, "ARCHIVE", remote)
        assert imsl("download", "data=art") == 0
    assert "Ready: art" in capsys.readouterr().out
    assert imsl("train", "system=majority", "scale=small", "logger=csv", f"output={tmp_path / 'runs'}") == 0
