"""W&B as the user has set it up, with the files that its own command line writes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import wandb

from imsl.data.runs import find_runs
from imsl.tracking.wandb_mode import resolve_mode
from tests.servers import closed_port
from tests.wandb_files import offline_runs

KEY, ROOT = "0" * 40, Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / name))
    wandb.teardown()
    yield
    wandb.teardown()


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "wandb", *arguments], check=True, capture_output=True, text=True)


def test_login_offline_online_and_disabled():
    assert resolve_mode("auto") == "offline"
    command("login", "--no-verify", KEY)
    assert resolve_mode("auto") == "online"
    for word in ("offline", "online", "disabled"):
        command(word)
        # A stored config may say online, and only typing it goes against the user's setting.
        assert resolve_mode("auto") == resolve_mode("online", is_typed=False) == word
    assert resolve_mode("online") == "online"


def test_a_mode_in_the_environment_outranks_a_login(monkeypatch):
    command("login", "--no-verify", KEY)
    assert resolve_mode("offline") == "offline"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert resolve_mode("auto") == "offline"


def test_a_job_follows_wandb_s_setting_and_variables(train, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_DIR", str(tmp_path))
    command("offline")
    given = {
        "API_KEY": KEY,
        "BASE_URL": f"http://127.0.0.1:{closed_port()}",
        "TAGS": "a,b",
        "RUN_GROUP": "g",
        "NAME": "n",
    }
    for name, value in given.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    run = train("logger=wandb", "logger.tags=baseline", "trainer.max_steps=1")
    (logged,) = offline_runs(tmp_path)
    assert (logged.name, logged.group, logged.tags) == ("n", "g", ["a", "b", "baseline"])
    assert "trainer/global_step" in logged.step_metrics and run.config["logger"]["mode"] == "auto"
    command("disabled")
    train("logger=wandb", "trainer.max_steps=1")
    assert len(offline_runs(tmp_path)) == 1


def test_long_names_fit_and_the_documented_line_finds_every_run(imsl, quick, tiny_model, tmp_path, monkeypatch):
    started, init = [], wandb.init
    monkeypatch.setattr(wandb, "init", lambda **options: started.append(options) or init(**options))
    job = quick("system=bart_iekg", f"backbone.name={tiny_model('bart')}", "logger=wandb", f"logger.group={'g' * 200}")
    assert imsl("reproduce", "experiment=context-table8", *job, "trainer.max_steps=1", "conditions=[remove]") == 0
    logged = offline_runs(tmp_path)
    assert sorted(run.job_type for run in logged) == ["summary", "train", "train"]
    longest_name = max(len(run.record["name"]) for run in find_runs("runs"))
    assert max(len(text) for run in logged for text in (run.name, run.group)) <= 128 < longest_name
    assert [options.get("resume") for options in started] == ["allow", "allow", None]
    guide = (ROOT / "docs/train-and-sweep.md").read_text(encoding="utf-8")
    line = next(line for line in guide.splitlines() if line.startswith("find runs"))
    folder = next(tmp_path.glob("runs/reports/*/wandb/offline-run-*"))
    folder.rename(folder.with_name(folder.name.removeprefix("offline-")))  # as an online run's folder is named
    rehearsal = line.replace("wandb sync", f"{sys.executable} -m wandb sync --dry-run")
    environment = {**os.environ, "WANDB_SILENT": "false"}
    done = subprocess.run(rehearsal, shell=True, env=environment, capture_output=True, text=True)
    assert "Would sync 3 run(s)" in done.stderr


@pytest.mark.parametrize("error", [wandb.errors.CommError("down"), ConnectionResetError()])
def test_an_outage_fails_neither_a_job_nor_its_report(imsl, quick, monkeypatch, error):
    def init(**_):
        raise error

    monkeypatch.setattr(wandb, "init", init)
    with pytest.warns(UserWarning, match="W&B has stopped logging"):
        assert imsl("reproduce", "experiment=table3", *quick("system=majority", "logger=wandb")) == 0
    assert Path("runs/reports/table3/index.html").exists()
