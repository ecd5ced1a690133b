from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from imsl.config.composition import key_of
from imsl.config.targets import deferred
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.job import CheckedJob, JobResult
from imsl.jobs.overrides import merged, quoted
from imsl.jobs.running import run_job, say
from imsl.jobs.sweep import check_all

TWO_STEPS = [
    "scale=demo", "logger=csv", "trainer.max_steps=2", "trainer.enable_progress_bar=false", "checkpoint.keep=false",
]  # fmt: skip


def run(composer: Composer) -> int:
    given = composer.invocation.overrides
    names_model = bool({"system", "scale", "backbone.name"} & set(map(key_of, given)))
    composer.job(composer.expand(given, multirun=False)[0])  # a mistyped key is answered first
    for subject, finding in launch.call(deferred("imsl.diagnosis.machine.describe")).items():
        say(f"{subject:<10}{finding}")
    with TemporaryDirectory() as folder:
        if names_model:
            trials = [given]
        else:  # a model of its own, so that no network is needed
            model = Path(folder) / "small-random-roberta"
            launch.call(deferred("imsl.diagnosis.machine.save_trial_model"), model)
            own = [f"backbone.name={quoted(model)}", "backbone.dropout=null"]
            trials = [merged(own, [f"tuning.method={method}"], given) for method in ("full", "top")]
        jobs = [composer.job(merged(TWO_STEPS, overrides, [f"output={quoted(folder)}"])) for overrides in trials]
        typed = set(map(key_of, given))  # the rest is ours, and need not apply to every system
        checked = launch.call(check_all, [replace(job, typed=job.typed & typed) for job in jobs])
        if refusal := next((job.error for job in checked if isinstance(job, JobResult)), None):
            raise InputError(refusal)
        say("\n".join(["", *checked[0].facts["hardware_notes"]]))
        return _conclude([_train(job) for job in checked])


def _train(job: CheckedJob) -> JobResult:
    trainer, model = job.config.trainer, Path(str(job.config.backbone.name)).name
    where = f"{job.processes} × {trainer.accelerator}, {trainer.precision}"
    say(f"Training {model} for two steps with tuning.method={job.config.tuning.method}, on {where}.")
    return run_job(job, "doctor", job.environments[0])


def _conclude(results: list[JobResult]) -> int:
    records = [run.record for result in results if (run := result.run)]
    errors = {path: error for record in records for path, error in record.get("fast_paths", {}).items()}
    failed = {path: reason for record in records for path, reason in record.get("failed_fast_paths", {}).items()}
    say("")
    for path in errors | failed:
        finding = f"is left out: {failed[path]}" if path in failed else f"works (relative error {errors[path]:.0e})"
        say(f"{path:<16}{finding}")
    if any(result.error for result in results):
        say("Training does not work on this machine. The error is above.")
        return 1
    say(f"Training works{', at less than full speed' if failed else ''}.")
    return 0
