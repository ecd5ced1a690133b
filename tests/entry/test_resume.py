"""An interrupted job, typed again, ends with exactly the predictions of one that was never interrupted."""

from functools import cache

import pytest

from imsl.core.runs import find_runs
from imsl.entry.cli import main
from tests.entry.plugins import PLUGINS
from tests.wandb_files import offline_runs

# Five steps an epoch, and a checkpoint every second step, so that some fall on an epoch's end and some inside.
JOB = ["batch.size=20", "trainer.max_epochs=3", "checkpoint.every_steps=2", "trainer.accumulate_grad_batches=2"]


@pytest.fixture(scope="module")
def run_job(quick, tiny_model):
    def run(folder, ranks, *more):
        task = [f"task._target_={PLUGINS}.InterruptedTask", f"+signal_path={folder / 'signal'}", "evaluate=[dev]"]
        model = f"backbone.name={tiny_model('bert', 0.1)}"
        return main(["train", *quick(*JOB, *task, model, f"trainer.devices={ranks}", f"output={folder}", *more)])

    return run


@pytest.fixture(scope="module")
def uninterrupted(run_job, tmp_path_factory):
    @cache
    def predictions(ranks):
        folder = tmp_path_factory.mktemp("uninterrupted")
        assert run_job(folder, ranks) == 0
        return find_runs(folder)[0].predictions("dev")

    return predictions


@pytest.mark.parametrize(
    ("ranks", "order", "status"),
    [(1, "SIGKILL 1", 1), (1, "SIGKILL 7", 1), (1, "SIGKILL 11", 1), (1, "SIGTERM 14", 143), (2, "SIGTERM 8", 143)],
)
def test_resuming(run_job, uninterrupted, tmp_path, ranks, order, status):
    (tmp_path / "signal").write_text(order)
    assert run_job(tmp_path, ranks) == status
    assert bool(list(tmp_path.glob("*/checkpoints/last.ckpt"))) == (order != "SIGKILL 1")
    assert run_job(tmp_path, ranks) == 0
    assert find_runs(tmp_path)[0].predictions("dev") == uninterrupted(ranks)


def test_a_resumed_job_goes_on_from_its_step_in_the_same_wandb_run(run_job, tmp_path):
    (tmp_path / "signal").write_text("SIGTERM 6")
    logging = ["logger=wandb", "trainer.log_every_n_steps=1"]
    assert [run_job(tmp_path, 1, *logging) for _ in range(2)] == [143, 0]
    first, second = offline_runs(tmp_path)
    assert first.id == second.id and second.history[0]["trainer/global_step"] == 8


def test_a_damaged_checkpoint_is_named(run_job, tmp_path, capfd):
    (tmp_path / "signal").write_text("SIGTERM 2")
    run_job(tmp_path, 1)
    (checkpoint,) = tmp_path.glob("*/checkpoints/last.ckpt")
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    assert run_job(tmp_path, 1) == 1
    assert f"The checkpoint {checkpoint} is damaged" in capfd.readouterr().err
