"""Config groups, plugins and flags that Hydra's users expect."""

import argparse
import csv
import logging
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hydra._internal.utils import get_args_parser
from torch.optim.optimizer import register_optimizer_step_post_hook

from imsl.data.runs import find_runs
from imsl.systems.head_ranker import HypothesisScorer

SEARCH = ("-m", "hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1")
SPACE = ("loss.gamma=interval(0,4)", "loss.alpha=interval(0.1,0.9)", "optimizer.lr=3e-3", "trainer.max_steps=8")


def test_optuna_searches_on_validation_stories_and_names_the_best_run(imsl, quick, tmp_path, capsys):
    command = "train", *SEARCH, *quick(*SPACE, "data.validation_share=0.3", f"output={tmp_path}")
    command += ("objective=validation/auc",)  # a tiny model's accuracy is the same in every trial
    assert imsl(*command) == 0
    runs = {run.path: run for run in find_runs(tmp_path)}
    assert len({(run.config["loss"]["gamma"], run.config["loss"]["alpha"]) for run in runs.values()}) == 4
    values = {run.metrics["validation/auc"] for run in runs.values()}
    best = runs[Path(re.search(r"Best of 4 trials, with validation/auc .*: (.*)", capsys.readouterr().out)[1])]
    assert best.metrics["validation/auc"] == max(values) > min(values)
    assert imsl(*command) == 0 and len(find_runs(tmp_path)) == 4  # typed again, it trains nothing


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([], "data.validation_share=0.1"),
        (["data.validation_share=0.3", "objective=test/accuracy"], "test/accuracy cannot guide"),
        (["data.validation_share=0.3", "objective=test.remove/accuracy"], "test.remove/accuracy cannot guide"),
        (["data.validation_share=0.3", "loss.gama=1"], "Did you mean loss.gamma"),
    ],
)
def test_a_search_that_cannot_work_trains_nothing(imsl, quick, tmp_path, capsys, overrides, message):
    assert imsl("train", *SEARCH, *quick(*SPACE, *overrides, f"output={tmp_path}")) == 2
    errors = capsys.readouterr().err
    assert message in errors and "Traceback" not in errors and not find_runs(tmp_path)


def test_a_search_that_breaks_off_fails(imsl, quick, tmp_path, capsys):
    space = "loss=hinge,joint_softmax_focal", "loss.gamma=interval(0,4)", "trainer.max_steps=1"
    assert imsl("train", *SEARCH, *quick(*space, "data.validation_share=0.3", f"output={tmp_path}")) == 1
    assert "loss.gamma" in capsys.readouterr().err


def test_a_figure_for_part_of_the_validation_split_is_not_logged(train):
    run = train("trainer.limit_val_batches=1", "batch.evaluation_tokens=128", "checkpoint.select=best")
    with (run.path / "logs/attempt-1/metrics.csv").open() as log:
        logged = [(row["step"], float(row["dev/accuracy"])) for row in csv.DictReader(log) if row["dev/accuracy"]]
    assert logged == [("25", pytest.approx(run.metrics["dev/accuracy"]))]


def test_callbacks_stop_a_job_early_and_keep_checkpoints_that_load(train):
    stopping = "callbacks.early_stopping.patience=1", "+callbacks.early_stopping.min_delta=1"
    groups = "callbacks=[early_stopping,model_checkpoint,lr_monitor]"
    run = train(groups, *stopping, "data.validation_share=0.2", "trainer.max_epochs=9")
    first, last = sorted((run.path / "checkpoints/model_checkpoint").iterdir())
    assert (first.name[:7], last.name[:7]) == ("epoch=0", "epoch=1")
    assert HypothesisScorer.load_from_checkpoint(last).hparams.trainer["max_epochs"] == 9
    with (run.path / "logs/attempt-1/metrics.csv").open() as log:
        assert any(name.startswith("lr-AdamW") for name in next(csv.reader(log)))


@pytest.mark.parametrize(
    ("overrides", "kind", "settings"),
    [
        (["+optimizer.betas=[0.8,0.9]"], torch.optim.AdamW, {"betas": (0.8, 0.9)}),
        (["optimizer=sgd"], torch.optim.SGD, {"momentum": 0.9}),
        (["optimizer._target_=torch.optim.RAdam", "+optimizer.eps=0.1"], torch.optim.RAdam, {"eps": 0.1}),
    ],
)
def test_the_optimiser_is_the_one_that_was_named(train, overrides, kind, settings):
    used = []
    with register_optimizer_step_post_hook(lambda optimizer, *_: used.append(optimizer)):
        train(*overrides, "trainer.max_steps=1", "optimizer.lr=0.25")
    ((key, value),), group = settings.items(), used[0].param_groups[0]
    assert type(used[0]) is kind and group[key] == pytest.approx(value) and group["initial_lr"] == 0.25


def test_tensorboard_gets_the_curves_and_the_final_metrics(train):
    run = train("logger=tensorboard", "trainer.max_steps=2")
    events = b"".join(file.read_bytes() for file in run.path.glob("logs/**/events.out.tfevents.*"))
    assert all(key in events for key in (b"train/loss", b"test/accuracy"))
    assert "loss.gamma: 2.0" in next(run.path.glob("logs/**/version_0/hparams.yaml")).read_text()


def test_what_only_training_uses_is_ignored_when_a_model_is_loaded(imsl, train, tmp_path):
    run = train(
        "optimizer._target_=torch.optim.RAdam", "callbacks=lr_monitor", "logger=tensorboard", "trainer.max_steps=1"
    )
    description = run.path / "checkpoints/model/model.json"
    description.write_text(description.read_text().replace("torch.optim", "gone").replace("lightning.pytorch", "gone"))
    assert imsl("export", f"model={run.path}", f"output={tmp_path / 'export'}") == 0
    assert imsl("probe", f"model={run.path}", "conditions=[]", "logger=csv", f"output={tmp_path}") == 0


@pytest.mark.parametrize(
    ("flags", "expected"), [("--cfg job --resolve", "lr: 0.0001"), ("--info defaults", "loss/hinge")]
)
def test_hydra_s_flags(flags, expected):
    command = [sys.executable, "-m", "imsl", "train", "scale=demo", "loss=hinge", *flags.split()]
    assert expected in subprocess.check_output(command, text=True)


def test_hydra_s_command_line_works_under_the_argparse_of_python_3_14(imsl, monkeypatch, capsys, caplog):
    add_argument = argparse.ArgumentParser.add_argument

    def add_and_check(parser, *names, **options):
        action = add_argument(parser, *names, **options)
        parser._check_help(action)
        return action

    def check_help(parser, action):
        if not isinstance(action.help or "", str):
            raise ValueError("badly formed help string")

    monkeypatch.setattr(argparse.ArgumentParser, "add_argument", add_and_check)
    monkeypatch.setattr(argparse.ArgumentParser, "_check_help", check_help, raising=False)
    with pytest.raises(ValueError, match="badly formed"):
        get_args_parser()
    # Hydra prints `--info` through the root logger, and leaves that at DEBUG.
    caplog.set_level(logging.root.level)
    monkeypatch.setattr(logging.root, "handlers", [])
    assert imsl("train", "scale=demo", "loss=hinge", "--info", "defaults") == 0
    assert "loss/hinge" in capsys.readouterr().out
