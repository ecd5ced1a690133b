"""A command's jobs: all are checked first, and then those that are due are run.

A finished job is not run again, and a failed one does not stop the rest. This process never imports torch. What needs
it runs in a child, and imports it there.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from imsl.config.targets import deferred
from imsl.data.runs import Run
from imsl.data.shown_prompts import prompt_in_words
from imsl.errors import InputError, JobError
from imsl.jobs import launch, multirun, resources
from imsl.jobs.compose import Composer
from imsl.jobs.job import CheckedJob, Job, JobResult
from imsl.jobs.running import say
from imsl.jobs.schedule import run_all

Checked = CheckedJob | JobResult  # a sound job, or the result of one that was refused
JobKey = tuple[Path, str]  # its output folder and its id. Two jobs with the same key are one job


def run_sweep(jobs: Sequence[Job], group: str, composer: Composer | None = None) -> list[JobResult]:
    """Runs a command's jobs here or, given their `composer`, through the Hydra launcher that they have.

    `group` names the sweep in W&B and in run.json. There is a result for each distinct job.
    """
    if composer and jobs[0].has_launcher and not jobs[0].config["dry_run"]:
        # Each launched part sees only its own jobs, so the typed keys are checked here, against all of them.
        launch.call(deferred("imsl.jobs.checks.check_typed"), jobs)
        return multirun.submit(run_part, jobs, group, composer)
    return run_part(jobs, group, is_whole=True)


def run_part(jobs: Sequence[Job], group: str, is_whole: bool = False) -> list[JobResult]:
    """Checks and runs some of a command's jobs here. If they are the whole, a key that none reads is refused."""
    return _run_checked(_checked(jobs, is_whole), group)


def run_each(jobs: Sequence[Job], group: str) -> list[JobResult]:
    """A result for each job, also for one that repeats another. If any is refused, none is run."""
    checked = _checked(jobs, is_whole=True)
    refusals = _refusals(checked)
    if refusals:
        raise InputError("\n".join(refusals))

    keys = [_key_of(job) for job in checked if isinstance(job, CheckedJob)]
    distinct_keys = dict.fromkeys(keys)
    result_of = dict(zip(distinct_keys, _run_checked(checked, group), strict=True))
    return [result_of[key] for key in keys]


def finished_runs(results: Sequence[JobResult], purpose: str) -> list[Run]:
    """The run of each result. Raises JobError if any job has none, since the `purpose` needs them all."""
    runs = []
    for result in results:
        run = result.run
        if result.error or not run or run.status != "finished":
            raise JobError(f"There is no {purpose} without {result.name}: {result.error or 'it was a dry run.'}")
        runs.append(run)
    return runs


def check_all(jobs: Sequence[Job], is_whole: bool = True) -> list[Checked]:
    """Checks each job. This imports torch, so it is called in a child process."""
    from imsl.jobs.checks import check, check_typed

    if is_whole:
        check_typed(jobs)
    results: list[Checked] = []
    for job in jobs:
        try:
            results.append(check(job))
        except InputError as error:
            results.append(JobResult(job.name, "refused", error=str(error)))
    return results


def _checked(jobs: Sequence[Job], is_whole: bool) -> list[Checked]:
    if len(jobs) > 1:
        say(f"{len(jobs)} jobs. Checking their input first.")
    return launch.call(check_all, jobs, is_whole)


def _run_checked(checked: Sequence[Checked], group: str) -> list[JobResult]:
    """A result for each distinct job, in their order."""
    distinct = _without_repeats(checked)
    sound = [job for job in distinct if isinstance(job, CheckedJob)]
    if not sound:
        raise InputError("\n".join(_refusals(checked)))
    for reason in _refusals(checked):
        print(f"Error: {reason}", file=sys.stderr)

    due = [job for job in sound if job.is_due]
    if len(checked) > 1:
        say(f"{len(sound)} distinct jobs: {len(sound) - len(due)} done before, {len(due)} to run.")
    for prompt in dict.fromkeys(_prompts_of_dry_runs(sound)):
        say(prompt)
    to_run = [job for job in due if not job.config.dry_run]
    resources.require_room(to_run)
    result_of = dict(zip(map(_key_of, to_run), run_all(to_run, group), strict=True))

    due_keys = set(map(_key_of, due))
    results = []
    for job in distinct:
        if isinstance(job, JobResult):
            results.append(job)
        elif _key_of(job) in result_of:
            results.append(result_of[_key_of(job)])
        else:
            results.append(_not_run(job, is_due=_key_of(job) in due_keys))
    return results


def _prompts_of_dry_runs(jobs: Sequence[CheckedJob]) -> list[str]:
    """A dry run is the way to see a language model's prompt before anything is computed or paid for."""
    return [prompt_in_words(job.facts["prompt"]) for job in jobs if job.config.dry_run and job.facts["prompt"]]


def _not_run(job: CheckedJob, is_due: bool) -> JobResult:
    """The result of a job that has finished before, or that is only listed by a dry run."""
    if job.config.dry_run:
        return JobResult(job.name, "to do" if is_due else "done", job.find_folder())

    has_model = bool(job.facts["execution"])
    wants_weights = has_model and "checkpoint.keep" in job.source.typed and job.config.checkpoint.keep
    if wants_weights and not job.has_weights:
        print(f"Warning: {job.name} finished before, without its weights. Add rerun=true.", file=sys.stderr)
    return JobResult(job.name, "reused", job.find_folder())


def _without_repeats(checked: Sequence[Checked]) -> list[Checked]:
    """Different overrides can come to the same job, as when a sweep varies a key that only some systems read."""
    seen: set[JobKey] = set()
    distinct = []
    for job in checked:
        if isinstance(job, CheckedJob):
            if _key_of(job) in seen:
                continue
            seen.add(_key_of(job))
        distinct.append(job)
    return distinct


def _refusals(checked: Sequence[Checked]) -> list[str]:
    """Each reason for which a job was refused, once."""
    reasons = [str(job.error) for job in checked if isinstance(job, JobResult)]
    return list(dict.fromkeys(reasons))


def _key_of(job: CheckedJob) -> JobKey:
    return job.output, job.id
