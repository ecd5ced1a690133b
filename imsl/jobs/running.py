"""Running one checked job: lock it, open its folder, start its ranks, and write run.json last."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import Timeout

from imsl.config.targets import deferred
from imsl.data.files import remove, write_json
from imsl.data.runs import FORMAT_VERSION, RECORD, REPAIR, open_anyway, status_of, write_config
from imsl.errors import FastPathError, InputError, JobError, OutOfMemoryJobError
from imsl.fast import paths
from imsl.jobs import folders, launch, pins, resources
from imsl.jobs.job import CheckedJob, JobResult

# Only the ranks import the worker, and torch with it.
_RUN_RANK = deferred("imsl.jobs.worker.run_rank")


def run_job(job: CheckedJob, group: str, environment: Mapping[str, str]) -> JobResult:
    """Runs the job unless it has finished. `environment` has the variables that give its ranks their devices."""
    try:
        job.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"output: the folder {job.output} cannot be made ({error.strerror}).") from error

    with _lock(job):
        folder = job.find_folder()
        folders.finish_rerun(folder)  # an earlier command may have been stopped just before it could
        if not job.is_due:  # another command has run it while this one waited
            return JobResult(job.name, "reused", folder)

        status = status_of(folder)
        if status == "damaged" and not job.config.rerun:  # the change may be the user's own work
            damage = open_anyway(folder).record["error"].removesuffix(REPAIR).strip()
            print(f"Error in {job.name}: {damage} {REPAIR}", file=sys.stderr)
            return JobResult(job.name, "refused", folder, f"{damage} {REPAIR}")

        if job.has_weights and "checkpoint.keep" not in job.source.typed:  # or a rerun would lose them
            job = replace(job, config=job.config.replace({"checkpoint.keep": True}))
        pins.keep(job.output, job.pins)

        # A rerun works in a folder of its own, and replaces the old results only once it has finished.
        place = folder / folders.RERUN if status in ("finished", "damaged") else folder
        record = _run_in(place, job, group, environment)
        folders.finish_rerun(folder)
        if "error" in record:
            return JobResult(job.name, record["status"], place, record["error"])
        return JobResult(job.name, record["status"], folder)


def run_earlier_jobs(job: CheckedJob, group: str, environment: Mapping[str, str]) -> None:
    """Runs what the job needs first: the stage whose weights it starts from, and its repair's partial model."""
    earlier_jobs = list(job.partials)
    if job.stage:
        stage = job.stage
        if stage.is_finished and not stage.has_weights:  # its weights are all that a stage is for
            stage = replace(stage, config=stage.config.replace({"rerun": True}))
        earlier_jobs.insert(0, stage)

    for earlier in earlier_jobs:
        if earlier.is_due:
            say(f"First, once for all jobs that need it: {earlier.name}")
            error = run_job(earlier, group, environment).error
            if error:
                raise InputError(f"The earlier stage {earlier.name} failed: {error.splitlines()[-1]}")


def say(text: str) -> None:
    """Prints a line at once, so that it comes before those of the ranks."""
    print(text, flush=True)


def _lock(job: CheckedJob) -> Any:
    """Takes the lock that keeps two commands from running the same job."""
    lock = folders.lock(job.output, job.id)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        say("Another command is running this job. Waiting for it.")
        return lock.acquire()


def _run_in(folder: Path, job: CheckedJob, group: str, environment: Mapping[str, str]) -> dict[str, Any]:
    """Goes on from whatever the folder holds, and returns the record that it writes last."""
    remove(folder / RECORD)
    folders.remove_drafts(folder)
    # What this machine made of `auto` is not stored, so that another can take the job up.
    as_typed = {**job.automatic, "rerun": False, "logger": job.source.config["logger"]}
    write_config(folder, job.config.replace(as_typed).to_dict())
    (folder / "predictions").mkdir(exist_ok=True)

    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "status": "finished",
        "id": job.id,
        "variant": job.variant,
        "name": job.name,
        "folder": job.find_folder().name,
        "sweep": group,
        "command": job.source.command,
        "command_id": job.source.command_id,
        **folders.commits(),
        **job.facts,
    }
    try:
        run_earlier_jobs(job, group, environment)
        record |= _run_ranks(job, folder, group, environment)
    except (InputError, JobError) as error:
        message = str(error)
        if isinstance(error, OutOfMemoryJobError):
            message += f" {resources.out_of_memory_advice(job.config)}"
        print(f"Error in {job.name}: {message}", file=sys.stderr)
        record |= {"status": "failed", "error": message}
    write_json(folder / RECORD, record)
    return record


def _run_ranks(job: CheckedJob, folder: Path, group: str, environment: Mapping[str, str]) -> dict[str, Any]:
    """Runs the job's ranks, and again without each fast path that fails its trial on any of them."""
    failed: dict[str, str] = {}  # the reason for each fast path
    while True:
        try:
            record = launch.call_on_ranks(_RUN_RANK, job.processes, environment, job, folder, group)
            return {**record, "failed_fast_paths": failed}
        except FastPathError as error:
            names = error.paths
            reason = error.reason
        except JobError as error:
            # A rank that dies can raise nothing. So before each trial it notes the fast path's name in a file.
            if error.dead_rank is None:
                raise
            trial_file = paths.trial_file(folder, error.dead_rank)
            if not trial_file.exists():
                raise
            names = [trial_file.read_text()]
            reason = str(error).rstrip(".")
        finally:
            folders.remove_drafts(folder)

        failed |= dict.fromkeys(names, reason)
        switched_off = dict(paths.SWITCHES[name] for name in names)
        job = replace(job, config=job.config.replace(switched_off))
        overrides = " ".join(map(paths.override_for, names))
        say(f"The trial of the fast path '{', '.join(names)}' failed ({reason}). Going on with {overrides}.")
