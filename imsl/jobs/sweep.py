"""Running a sweep's jobs. A finished job is not run again, and a failed one does not stop the rest.

This process never imports torch. What needs it runs in a child, and imports it there.
"""

import queue
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from filelock import Timeout

from imsl.config.targets import deferred
from imsl.data.files import remove, write_json
from imsl.data.runs import FORMAT_VERSION, RECORD, REPAIR, open_anyway, status_of, write_config
from imsl.errors import FastPathError, InputError, JobError, OutOfMemoryJobError
from imsl.fast import paths
from imsl.jobs import folders, launch, multirun, pins, resources
from imsl.jobs.compose import Composer
from imsl.jobs.job import CheckedJob, Job, JobResult
from imsl.jobs.remaining import seconds_left, work_by_job


def run_sweep(jobs: Sequence[Job], group: str, composer: Composer | None = None) -> list[JobResult]:
    """Runs a command's jobs here or, given their `composer`, through the Hydra launcher that they have."""
    if composer and jobs[0].has_launcher and not jobs[0].config["dry_run"]:
        launch.call(deferred("imsl.jobs.checks.check_typed"), jobs)
        return multirun.submit(run_part, jobs, group, composer)
    return run_part(jobs, group, is_whole=True)


def run_part(jobs: Sequence[Job], group: str, is_whole: bool = False) -> list[JobResult]:
    """Only the whole of a command shows whether a typed key is read by none of its jobs."""
    return _run_checked(_checked(jobs, is_whole), group)


def run_each(jobs: Sequence[Job], group: str) -> list[JobResult]:
    """A result for each job, also for one that repeats another. If any is refused, none is run."""
    checked = _checked(jobs)
    if refusals := dict.fromkeys(str(job.error) for job in checked if isinstance(job, JobResult)):
        raise InputError("\n".join(refusals))
    keys = [(job.output, job.id) for job in checked if isinstance(job, CheckedJob)]
    results = dict(zip(dict.fromkeys(keys), _run_checked(checked, group), strict=True))
    return [results[key] for key in keys]


def _checked(jobs: Sequence[Job], is_whole: bool = True) -> list[CheckedJob | JobResult]:
    if len(jobs) > 1:
        say(f"{len(jobs)} jobs. Checking their input first.")
    return launch.call(check_all, jobs, is_whole)


def _run_checked(checked: Sequence[CheckedJob | JobResult], group: str) -> list[JobResult]:
    """A result for each distinct job."""
    refusals = dict.fromkeys(str(job.error) for job in checked if isinstance(job, JobResult))
    sound = {(job.output, job.id): job for job in reversed(checked) if isinstance(job, CheckedJob)}
    if not sound:
        raise InputError("\n".join(refusals))
    for reason in refusals:
        print(f"Error: {reason}", file=sys.stderr)
    distinct = [job for job in checked if isinstance(job, JobResult) or sound[job.output, job.id] is job]
    to_do = {index: job for index, job in enumerate(distinct) if isinstance(job, CheckedJob) and job.is_due}
    if len(checked) > 1:
        say(f"{len(sound)} distinct jobs: {len(sound) - len(to_do)} done before, {len(to_do)} to run.")
    due = {index: job for index, job in to_do.items() if not job.config.dry_run}
    resources.require_room(due.values())
    results = dict(zip(due, _run_all(list(due.values()), group), strict=True))
    for index, job in enumerate(distinct):
        if isinstance(job, JobResult):
            results[index] = job
        elif index not in due:
            status = "to do" if index in to_do else "done" if job.config.dry_run else "reused"
            results[index] = JobResult(job.name, status, job.find_folder())
            if status == "reused" and _lacks_wanted_weights(job):
                print(f"Warning: {job.name} finished before, without its weights. Add rerun=true.", file=sys.stderr)
    return [results[index] for index in range(len(distinct))]


def _lacks_wanted_weights(job: CheckedJob) -> bool:
    is_wanted = "checkpoint.keep" in job.source.typed and job.config.checkpoint.keep and job.facts["execution"]
    return bool(is_wanted) and not job.has_weights


def check_all(jobs: Sequence[Job], is_whole: bool = True) -> list[CheckedJob | JobResult]:
    from imsl.jobs.checks import check, check_typed

    if is_whole:
        check_typed(jobs)
    results: list[CheckedJob | JobResult] = []
    for job in jobs:
        try:
            results.append(check(job))
        except InputError as error:
            results.append(JobResult(job.name, "refused", error=str(error)))
    return results


def _run_all(jobs: Sequence[CheckedJob], group: str) -> list[JobResult]:
    """One after another or, under `placement=per_device`, side by side."""
    alike = jobs and all(job.environments == jobs[0].environments for job in jobs)
    width = len(jobs[0].environments) if alike else 1
    free: queue.SimpleQueue[int] = queue.SimpleQueue()
    for device in range(width):
        free.put(device)
    waiting, finished = dict(enumerate(work_by_job(jobs), 1)), list[tuple[float, float]]()
    said, speaking = set[str](), threading.Lock()

    def timed(number: int, job: CheckedJob) -> JobResult:
        device = free.get()
        with speaking:
            left = seconds_left(finished, waiting.values()) / width if finished else 0
            remaining = f" (about {timedelta(seconds=round(left))} left in the sweep)" if finished else ""
            _introduce(job, f"[{number}/{len(jobs)}] {job.name}{remaining}", said)
        started = time.monotonic()
        try:
            result = run_job(job, group, job.environments[device])
        finally:
            free.put(device)
        with speaking:
            work = waiting.pop(number)
            if result.status == "finished":  # a failure's time says nothing of the others'
                finished.append((work, time.monotonic() - started))
        return result

    numbers = range(1, len(jobs) + 1)
    if width == 1:
        return list(map(timed, numbers, jobs))
    pool = ThreadPoolExecutor(width)
    try:
        return list(pool.map(timed, numbers, jobs))
    finally:
        launch.stopping.set()  # signals reach this thread alone
        pool.shutdown(cancel_futures=True)
        launch.stopping.clear()


def run_job(job: CheckedJob, group: str, environment: Mapping[str, str]) -> JobResult:
    try:
        job.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"output: the folder {job.output} cannot be made ({error.strerror}).") from error
    with _lock(job):
        folder = job.find_folder()
        folders.finish_rerun(folder)
        if not job.is_due:
            return JobResult(job.name, "reused", folder)
        status = status_of(folder)
        if status == "damaged" and not job.config.rerun:  # the change may be the user's own work
            damage = f"{open_anyway(folder).record['error'].removesuffix(REPAIR).strip()} {REPAIR}"
            print(f"Error in {job.name}: {damage}", file=sys.stderr)
            return JobResult(job.name, "refused", folder, damage)
        if job.has_weights and "checkpoint.keep" not in job.source.typed:  # or a rerun would lose them
            job = replace(job, config=job.config.replace({"checkpoint.keep": True}))
        pins.keep(job.output, job.pins)
        place = folder / folders.RERUN if status in ("finished", "damaged") else folder
        record = _train(job, place, group, environment)
        folders.finish_rerun(folder)
        return JobResult(job.name, record["status"], place if "error" in record else folder, record.get("error"))


def _train(job: CheckedJob, folder: Path, group: str, environment: Mapping[str, str]) -> dict[str, Any]:
    """Goes on from whatever the folder holds, and returns the record that it writes last."""
    remove(folder / RECORD)
    folders.remove_drafts(folder)
    # What this machine made of `auto` is not stored, so that another can take the job up.
    as_typed = {**job.automatic, "rerun": False, "logger": job.source.config["logger"]}
    write_config(folder, job.config.replace(as_typed).to_dict())
    (folder / "predictions").mkdir(exist_ok=True)
    record: dict[str, Any] = {"format_version": FORMAT_VERSION, "status": "finished"}
    record |= {"id": job.id, "variant": job.variant, "name": job.name, "folder": job.find_folder().name, "sweep": group}
    record |= {"command": job.source.command, "command_id": job.source.command_id, **folders.commits(), **job.facts}
    try:
        run_earlier_jobs(job, group, environment)
        record |= _run_ranks(job, folder, group, environment)
    except (InputError, JobError) as error:
        remedy = f" {resources.out_of_memory_advice(job.config)}" if isinstance(error, OutOfMemoryJobError) else ""
        print(f"Error in {job.name}: {error}{remedy}", file=sys.stderr)
        record |= {"status": "failed", "error": f"{error}{remedy}"}
    write_json(folder / RECORD, record)
    return record


def _run_ranks(job: CheckedJob, folder: Path, group: str, environment: Mapping[str, str]) -> dict[str, Any]:
    """Runs the job's ranks, and again without each fast path that fails its trial on any of them."""
    failed: dict[str, str] = {}
    while True:
        try:
            record = launch.call_on_ranks(_in_each_rank, job.processes, environment, job, folder, group)
            return {**record, "failed_fast_paths": failed}
        except FastPathError as error:
            names, reason = error.paths, error.reason
        except JobError as error:
            if error.dead_rank is None or not (note := paths.trial_file(folder, error.dead_rank)).exists():
                raise
            names, reason = [note.read_text()], str(error).rstrip(".")
        finally:
            folders.remove_drafts(folder)
        failed |= dict.fromkeys(names, reason)
        job = replace(job, config=job.config.replace(dict(paths.SWITCHES[name] for name in names)))
        switches = " ".join(map(paths.override_for, names))
        say(f"The trial of the fast path '{', '.join(names)}' failed ({reason}). Going on with {switches}.")


def _in_each_rank(job: CheckedJob, folder: Path, group: str) -> dict[str, Any]:
    from imsl.jobs.worker import run_rank

    return run_rank(job, folder, group)


def run_earlier_jobs(job: CheckedJob, group: str, environment: Mapping[str, str]) -> None:
    """The stage whose weights it starts from, and the partial model that its repair needs."""
    stage = job.stage
    if stage and stage.is_finished and not stage.has_weights:  # all that it is for
        stage = replace(stage, config=stage.config.replace({"rerun": True}))
    for earlier in filter(None, [stage, *job.partials]):
        if earlier.is_due:
            say(f"First, once for all jobs that need it: {earlier.name}")
            if error := run_job(earlier, group, environment).error:
                raise InputError(f"The earlier stage {earlier.name} failed: {error.splitlines()[-1]}")


def say(text: str) -> None:
    print(text, flush=True)


def _lock(job: CheckedJob) -> Any:
    lock = folders.lock(job.output, job.id)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        say("Another command is running this job. Waiting for it.")
        return lock.acquire()


def _introduce(job: CheckedJob, title: str, said: set[str]) -> None:
    facts, trainer = job.facts, job.config.trainer
    parts = [] if job.config.data.is_users else [f"scale={facts['scale']}"]  # a user's data is never a demo
    parts.append(f"data: {facts['data']['label']}")
    if facts["execution"]:
        start = f" from {job.config.init}" if job.config.init else ""
        parts += [facts["model"]["name"] + start, f"execution={job.config.execution}"]
        parts.append(f"{job.processes * trainer.num_nodes} × {trainer.accelerator}, {trainer.precision}")
    if sys.stdout.isatty():
        say("")  # after the bars of the job before
    say(f"{title}\n{' | '.join(parts)}")
    for note in [*facts["data"]["notes"], *facts["stand_ins"], *facts["hardware_notes"]]:
        if note not in said:
            said.add(note)
            say(f"Note: {note}")
