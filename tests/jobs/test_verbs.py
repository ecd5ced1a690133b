import json
import re
import shutil

import pytest

from imsl.data.files import shipped
from imsl.data.runs import find_runs
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.experiments import Experiment
from tests.wandb_files import offline_runs


def jobs(name, *overrides, gpu=False):
    return Experiment.load(name).jobs(Composer(Invocation(), "train", lambda: gpu), overrides)


def test_with_a_gpu_table3_is_five_seeds_of_the_papers_models():
    configs = [job.config for job in jobs("table3", "system=imsl,bert", gpu=True)]
    assert {config["scale"] for config in configs} == {"paper"} and len(configs) == 4 * 5
    assert {config["seed"] for config in configs} == {0, 1, 2, 3, 4}
    assert {config["backbone"]["name"] for config in configs} == {
        "FacebookAI/roberta-large",
        "google-bert/bert-large-uncased",
    }
    assert {config["seed"] for config in configs if config["checkpoint"]["keep"]} == {0}
    paper = next(config for config in configs if config["recipe"] == "paper")
    assert (paper["optimizer"]["lr"], paper["batch"]["size"], paper["backbone"]["pooling"]) == (1e-6, 4, "sum")


@pytest.mark.parametrize(
    ("name", "count"),
    [("figure5", 20), ("figure6", 2), ("figure7", 9), ("ablation", 9), ("whole-stories", 4), ("context", 23)],
)
def test_each_sweep_has_its_jobs(name, count):
    assert (shipped("experiments") / f"{name}.yaml").is_file()
    assert len({job.name for job in jobs(name)}) == count


def test_table3_trains_every_system_and_its_report_needs_no_checkpoints(imsl, quick, tiny_model, tmp_path, capsys):
    runs = tmp_path / "runs"
    small = ["trainer.max_steps=1", f"knowledge.generator={tiny_model('t5')}", "knowledge.relations=[xWant]"]
    settings = quick(*small, "knowledge.max_new_tokens=2", f"output={runs}")
    assert imsl("reproduce", "experiment=table3", *settings) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("13 jobs") and all(name in printed for name in ("Human", "MHKA", "LambdaRank", "89.20"))

    logged = quick("trainer.max_steps=1", f"output={runs}", "logger=wandb")
    assert imsl("reproduce", "experiment=figure6", *logged) == 0
    assert "1 done before, 1 to run" in capsys.readouterr().out
    assert sorted(run.job_type for run in offline_runs(runs)) == ["summary", "train"]

    def table():
        assert imsl("report", f"runs={runs}", "exhibits=table3", f"output={tmp_path / 'report'}") == 0
        return (tmp_path / "report/tables/table3.csv").read_text()

    before = table()
    for checkpoints in runs.glob("*/checkpoints"):
        shutil.rmtree(checkpoints)
    assert table() == before


def test_a_dry_run_lists_the_jobs_and_writes_nothing(imsl, quick, tmp_path, capsys):
    assert imsl("reproduce", "experiment=figure6", "dry_run=true", *quick(f"output={tmp_path / 'runs'}")) == 0
    assert capsys.readouterr().out.count("to do") == 2 and not (tmp_path / "runs").exists()


def test_the_dashboard_plots_only_keys_that_runs_log(imsl, train, tmp_path):
    assert imsl("dashboard", f"output={tmp_path / 'spec.json'}") == 0
    jobs = (["system=imsl"], ["system=bart"], ["system=bart", "data=fnb"])
    runs = [offline_runs(train(*job, "logger=wandb", "trainer.max_steps=1").path)[0] for job in jobs]
    spec = (tmp_path / "spec.json").read_text()
    settings = set(re.findall(r"(\w+)\.value\b", spec))
    metrics = set(re.findall(r"\b(?:train|trainer|validation|dev|test)(?:\.\w+)?/\w+", spec))
    assert "loss_gamma" in settings and settings <= runs[0].config.keys()
    assert "dev.remove/accuracy" in metrics and metrics <= {key for run in runs for row in run.history for key in row}


def test_preview_prints_every_evaluation_example(imsl, capsys):
    assert imsl("preview", "scale=demo", "data=impli", "perturbation=remove", "format=jsonl") == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len({row["id"] for row in rows}) == len(rows) > 30
    assert all(len(row["premise"].split()) <= 7 and row["hypothesis"] for row in rows)


def test_probing_a_scorer_s_observations(imsl, train, tmp_path):
    run = train("trainer.max_steps=2")
    assert imsl("probe", f"model={run.path}", "evaluate=[dev]", "logger=csv", f"output={tmp_path}") == 0
    (probed,) = find_runs(tmp_path)
    assert len(probed.prediction_names()) == 7 and (probed.path / "report/index.html").is_file()
    intact, without, shuffled = (probed.predictions(name)[0] for name in ("dev", "dev.remove_obs1", "dev.shuffle_obs2"))
    assert intact.scores == pytest.approx(run.predictions("dev")[0].scores, abs=1e-6)
    obs1, obs2, *hypotheses = intact.details["texts"]
    assert without.details["texts"] == ["", obs2, *hypotheses] and without.scores != intact.scores
    first, second, *_ = shuffled.details["texts"]
    assert first == obs1 and second != obs2 and sorted(second.split()) == sorted(obs2.split())
