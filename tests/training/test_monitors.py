"""A callback must monitor a figure that the job logs."""

import pytest

from imsl.data.runs import find_runs
from imsl.errors import InputError
from tests.systems import job_of

STOPPING = ("callbacks=early_stopping", "data.validation_share=0.2")


@pytest.mark.parametrize("monitor", ["validation/acuracy", "val_loss", "train/los", "valid/accuracy"])
def test_a_misspelt_monitor_is_refused_before_training(quick, monitor):
    with pytest.raises(InputError, match=f"early_stopping.monitor={monitor} is never logged.*validation/accuracy"):
        job_of(quick(*STOPPING, f"callbacks.early_stopping.monitor={monitor}"))


@pytest.mark.parametrize("monitor", ["validation/centred_auc", "train/loss"])
def test_a_figure_that_is_logged_is_accepted(quick, monitor):
    job = job_of(quick(*STOPPING, f"callbacks.early_stopping.monitor={monitor}"))
    assert job.config.callbacks["early_stopping"].monitor == monitor


def test_a_figure_of_another_kind_of_system_is_named_without_a_traceback(imsl, quick, tmp_path):
    monitor = "callbacks.early_stopping.monitor=validation/macro_f1"
    assert imsl("train", *quick(*STOPPING, monitor, "batch.size=80", f"output={tmp_path}")) == 1
    (run,) = find_runs(tmp_path)
    assert run.record["error"].startswith("EarlyStopping has monitor=validation/macro_f1, which this job does not log")
    assert "validation/auc" in run.record["error"]


def test_early_stopping_lets_a_job_end_before_its_first_validation(train):
    assert train(*STOPPING, "trainer.max_steps=1").record["training"]["steps"] == 1
