"""Runs against a stand-in for W&B's server."""

import shlex

import pytest
import wandb

from imsl.config.schema import JobConfig, LoggerConfig
from imsl.errors import InputError
from imsl.training.loggers import logger_settings, loggers_for
from tests.wandb_server import wandb_server

JOB = {"study": "abductive", "system": "imsl", "task": {"_target_": "a.Task"}, "data": {"_target_": "a.read"}}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    wandb.teardown()
    with wandb_server() as state:
        monkeypatch.setenv("WANDB_BASE_URL", state.address)
        yield state
        wandb.teardown()


def log_a_job(folder, **keys):
    """Returns the settings that its run had."""
    config = JobConfig.of({**JOB, "logger": {"name": "wandb", "mode": "online", "project": "imsl", **keys}})
    with loggers_for(config, folder, "job", "sweep", "variant") as loggers:
        loggers[-1].log_metrics({"train/loss": 1.0}, step=0)
        return loggers[-1].experiment.settings


def test_a_run_that_arrives_whole_says_nothing_and_sends_no_working_files(server, tmp_path, capsys):
    assert log_a_job(tmp_path).save_code is False  # although this account has code saving on
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("status", [503, 404])
def test_an_outage_in_mid_run_gives_the_command_that_sends_the_rest(server, tmp_path, monkeypatch, capsys, status):
    monkeypatch.setattr("imsl.tracking.wandb_runs.FINISH_SECONDS", 1)
    server.stream_status = status
    log_a_job(tmp_path)
    (folder,) = tmp_path.glob("wandb/run-*/")
    command = capsys.readouterr().err.partition("Upload the rest later with: ")[2]
    assert shlex.split(command) == ["wandb", "sync", "--include-online", str(folder)]


@pytest.mark.parametrize("status", [410, 409])  # W&B's client retries the second until its time is up
def test_a_job_whose_run_was_deleted_goes_on_in_a_new_one(server, tmp_path, monkeypatch, status):
    monkeypatch.setattr("imsl.tracking.wandb_runs.INIT_SECONDS", 3)
    dead = log_a_job(tmp_path).run_id
    server.deleted, server.deleted_status = {dead}, status
    second, third = log_a_job(tmp_path), log_a_job(tmp_path)
    assert second.mode == "online" and dead != second.run_id == third.run_id == server.started[-1]["name"]


def test_a_project_may_name_its_team(server, tmp_path):
    log_a_job(tmp_path, project="team/proj")
    assert (server.started[0]["entity"], server.started[0]["project"]) == ("team", "proj")


@pytest.mark.parametrize("keys", [{"project": "a/b/c"}, {"project": "50%"}, {"project": "a/b", "entity": "other"}])
def test_a_project_that_wandb_would_not_take_is_refused(keys):
    with pytest.raises(InputError, match=r"logger\.project"):
        logger_settings(LoggerConfig.of({"name": "wandb", "mode": "offline", **keys}))
