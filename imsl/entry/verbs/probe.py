from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from imsl.core.runs import flatten
from imsl.entry import results
from imsl.entry.compose import Composer, key_of, merged
from imsl.entry.dispatch import run_jobs
from imsl.entry.jobs import Job
from imsl.entry.models import open_model
from imsl.entry.studies import exhibits_of
from imsl.entry.sweep import sweep_name
from imsl.entry.whole_file import unsplit

CONFIG = "probe"
# What the command decides. The rest of a trained model's config says how to rebuild it, and stays.
FROM_COMMAND = (
    "system", "model", "trust_code", "perturbation", "idiom", "conditions", "evaluate", "frequency_path", "seed",
    "execution", "placement", "batch", "checkpoint", "trainer", "logger", "output", "report", "rerun", "dry_run",
)  # fmt: skip


def run(composer: Composer) -> int:
    invocation = composer.invocation
    jobs = [_job(composer, overrides) for overrides in composer.expand(invocation.overrides, invocation.multirun)]
    outcomes = run_jobs(jobs, sweep_name(jobs, "probe"), invocation)
    status = results.show(outcomes)
    if runs := [run for outcome in outcomes if (run := outcome.run) and run.status == "finished"]:
        from imsl.report.publish import publish

        default = runs[0].path / "report" if len(jobs) == 1 else jobs[0].output / "reports" / "probe"
        folder = Path(str(jobs[0].config["report"] or default)).expanduser()
        print(f"Report: {publish(exhibits_of(runs), folder, 'Context probe')}")
    return status


def _job(composer: Composer, overrides: Sequence[str]) -> Job:
    keys = set(map(key_of, overrides))
    own = composer.config([line for line in overrides if key_of(line) in {"model", "trust_code"}])
    path = Path(str(own["model"])).expanduser()
    if not path.is_dir() or (path / "config.json").is_file():  # a hub id, or a folder that transformers wrote
        job = composer.job(overrides)
        return replace(job, config={**job.config, "data": unsplit(job.config["data"], overrides)})

    saved = open_model(path, own["trust_code"])
    trained_on = saved.config["data"]
    job = composer.job(merged([f"data={trained_on['name']}"], overrides))
    data = job.config["data"]
    if keys & {"data", "data.path"}:
        data = unsplit(data, overrides)
    else:  # the run's own held-out data
        typed = {key.split(".")[1] for key in keys if key.startswith("data.")}
        data = {**trained_on, **{key: data[key] for key in typed}}
    backbone = {key.split(".")[1]: flatten(job.config)[key] for key in keys if key.startswith("backbone.")}
    backbone["kernels"] = job.config["backbone"]["kernels"]  # this machine's, not those that training had
    config = {**saved.config, **{key: job.config[key] for key in FROM_COMMAND}, "data": data}
    config |= {"backbone": saved.config["backbone"] | backbone, "model_path": str(saved.folder.absolute())}
    if config["study"] == "abductive":
        config["study"] = "abductive_probe"
    return replace(job, config=config)
