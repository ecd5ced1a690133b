"""An interrupted job, typed again, ends with exactly the predictions of one that was never interrupted."""

from functools import cache

import pytest
import torch

from imsl.cli.main import main
from imsl.data.runs import find_runs
from tests.jobs.plugins import PLUGINS
from tests.wandb_files import offline_runs

# Five steps an epoch, and a checkpoint every second step, so that some fall on an epoch's end and some inside.
JOB = ["batch.size=20", "trainer.max_epochs=3", "checkpoint.every_steps=2", "trainer.accumulate_grad_batches=2"]


def predictions_in(folder):
    (run,) = find_runs(folder)
    return run.predictions("dev"), run.predictions("test")


@pytest.fixture(scope="module")
def run_job(quick, tiny_model):
    def run(folder, ranks, *more):
        task = [f"task._target_={PLUGINS}.InterruptedRanker", f"+signal_path={folder / 'signal'}"]
        model = f"backbone.name={tiny_model('bert', 0.1)}"
        return main(["train", *quick(*JOB, *task, model, f"trainer.devices={ranks}", f"output={folder}", *more)])

    return run


@pytest.fixture(scope="module")
def uninterrupted(run_job, tmp_path_factory):
    @cache
    def predictions(ranks):
        folder = tmp_path_factory.mktemp("uninterrupted")
        assert run_job(folder, ranks) == 0
        return predictions_in(folder)

    return predictions


@pytest.mark.parametrize(
    ("order", "ranks"),
    [
        ("SIGKILL step 1", 1),
        ("SIGKILL checkpoint 8", 1),
        ("SIGKILL validation 10", 2),
        ("SIGKILL step 13", 2),
        ("SIGKILL prediction 15", 1),
        ("SIGKILL prediction 15", 2),
        ("SIGTERM step 14", 1),
        ("SIGTERM step 14", 2),
    ],
)
def test_resuming(impatient, run_job, uninterrupted, tmp_path, ranks, order):
    (tmp_path / "signal").write_text(order)
    assert run_job(tmp_path, ranks) == (143 if "SIGTERM" in order else 1)
    assert bool(list(tmp_path.glob("*/checkpoints/[!.]*"))) == (order != "SIGKILL step 1")
    assert run_job(tmp_path, ranks) == 0
    assert predictions_in(tmp_path) == uninterrupted(ranks)
    assert not list(tmp_path.rglob(".draft-*"))


def test_a_resumed_job_goes_on_from_its_step_in_the_same_wandb_run(run_job, tmp_path):
    (tmp_path / "signal").write_text("SIGTERM step 6")
    logging = ["logger=wandb", "trainer.log_every_n_steps=1"]
    assert [run_job(tmp_path, 1, *logging) for _ in range(2)] == [143, 0]
    first, second = offline_runs(tmp_path)
    assert first.id == second.id and second.history[0]["trainer/global_step"] == 7  # Lightning counts from 0


def test_a_resume_point_holds_no_frozen_weights_and_resumes_exactly(run_job, tmp_path):
    top, stopped = ("tuning.method=top", "tuning.layers=1"), tmp_path / "stopped"
    stopped.mkdir()
    (stopped / "signal").write_text("SIGTERM step 3")
    assert run_job(stopped, 1, *top) == 143
    (checkpoint,) = stopped.glob("*/checkpoints/last.ckpt")
    names = torch.load(checkpoint, weights_only=True)["state_dict"]
    assert all(name.startswith(("head.", "backbone.model.encoder.layer.1.")) for name in names)
    assert run_job(stopped, 1, *top) == run_job(tmp_path / "whole", 1, *top) == 0
    assert predictions_in(stopped) == predictions_in(tmp_path / "whole")


def test_a_damaged_checkpoint_is_named(run_job, tmp_path, capfd):
    (tmp_path / "signal").write_text("SIGTERM step 2")
    run_job(tmp_path, 1)
    (checkpoint,) = tmp_path.glob("*/checkpoints/last.ckpt")
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    assert run_job(tmp_path, 1) == 1
    assert f"The checkpoint {checkpoint} is damaged" in capfd.readouterr().err
