"""Running a sweep's jobs. A finished job is not run again, and a failed one does not stop the rest."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from imsl.core.errors import FastPathError, InputError
from imsl.core.files import remove, write_json
from imsl.core.runs import FORMAT_VERSION, Run, write_config
from imsl.core.saved import MODEL_FOLDER
from imsl.entry import disk, launch, placement
from imsl.entry.jobs import CheckedJob, Job, Refusal
from imsl.entry.memory import against_memory_shortage
from imsl.fast import paths


@dataclass(frozen=True)
class Outcome:
    name: str
    status: str  # finished, reused, failed, refused; in a dry run, to do or done
    folder: Path | None = None
    error: str | None = None

    @property
    def run(self) -> Run | None:
        return Run.open(self.folder) if self.folder and self.folder.exists() else None


def has_gpu() -> bool:
    return launch.call("imsl.core.hardware:gpu_count") > 0


def sweep_name(jobs: Sequence[Job], label: str = "sweep") -> str:
    return jobs[0].config["logger"].get("group") or f"{label}-{datetime.now():%Y%m%d-%H%M%S}"


def run_sweep(jobs: Sequence[Job], group: str) -> list[Outcome]:
    if len(jobs) > 1:
        say(f"{len(jobs)} jobs. Checking their input first.")
    checked: list[CheckedJob | Refusal] = launch.call("imsl.entry.checks:check_all", jobs)
    reasons = dict.fromkeys(job.reason for job in checked if isinstance(job, Refusal))
    sound = {(job.output, job.id): job for job in reversed(checked) if isinstance(job, CheckedJob)}
    if not sound:
        raise InputError("\n".join(reasons))
    for reason in reasons:
        print(f"Error: {reason}", file=sys.stderr)
    distinct = [job for job in checked if isinstance(job, Refusal) or sound[job.output, job.id] is job]
    to_do = {job.id for job in sound.values() if job.is_due}
    if len(jobs) > 1:
        say(f"{len(sound)} distinct jobs: {len(sound) - len(to_do)} done before, {len(to_do)} to run.")

    def waiting(job: CheckedJob | Refusal) -> Outcome:
        if isinstance(job, Refusal):
            return Outcome(job.name, "refused", error=job.reason)
        status = "to do" if job.id in to_do else "done" if job.config["dry_run"] else "reused"
        return Outcome(job.name, status, job.find_folder())

    outcomes, said = list(map(waiting, distinct)), set[str]()
    due = {
        index: job
        for index, job in enumerate(distinct)
        if isinstance(job, CheckedJob) and job.id in to_do and not job.config["dry_run"]
    }
    disk.require_room(due.values())
    done = placement.run_all(
        list(due.values()),
        lambda job, where: run_job(job, group, where),
        lambda job, title: _introduce(job, title, said),
    )
    for index, outcome in zip(due, done, strict=True):
        outcomes[index] = outcome
    return outcomes


def run_job(job: CheckedJob, group: str, where: placement.Environment) -> Outcome:
    try:
        job.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"output: the folder {job.output} cannot be made ({error.strerror}).") from error
    with _lock(job):
        folder = job.find_folder()
        if job.config["rerun"] and folder.exists():
            remove(folder)
        if job.is_finished:
            return Outcome(job.name, "reused", folder)
        _open_folder(job, folder)
        record: dict[str, Any] = {"format_version": FORMAT_VERSION, "status": "finished"}
        record |= {"id": job.id, "variant": job.variant, "name": job.name, "sweep": group, **job.facts}
        try:
            if job.stage:
                _run_stage(job.stage, group, where)
            record |= _work(job, folder, group, where)
        except (InputError, launch.JobError) as error:
            remedy = f" {against_memory_shortage(job.config)}" if isinstance(error, launch.MemoryShortError) else ""
            print(f"Error in {job.name}: {error}{remedy}", file=sys.stderr)
            record |= {"status": "failed", "error": f"{error}{remedy}"}
        write_json(folder / "run.json", record)
        return Outcome(job.name, record["status"], folder, record.get("error"))


def _work(job: CheckedJob, folder: Path, group: str, where: placement.Environment) -> dict[str, Any]:
    """Runs the job's ranks, and again without each fast path that fails its trial on any of them."""
    failed: dict[str, str] = {}
    while True:
        try:
            record = launch.call_on_ranks("imsl.entry.worker:work", job.processes, where, job, folder, group)
            return {**record, "failed_fast_paths": failed}
        except FastPathError as error:
            names, reason = error.paths, error.reason
        except launch.JobError as error:
            if error.dead_rank is None or not (note := paths.trial_file(folder, error.dead_rank)).exists():
                raise
            names, reason = [note.read_text()], str(error).rstrip(".")
        finally:
            _remove_drafts(folder)
        for name in names:
            failed[name], job = reason, replace(job, config=paths.without(job.config, name))
        switches = " ".join(map(paths.override_for, names))
        say(f"The trial of the fast path '{', '.join(names)}' failed ({reason}). Going on with {switches}.")


def _run_stage(stage: CheckedJob, group: str, where: placement.Environment) -> None:
    folder = stage.find_folder()
    if stage.is_finished:
        if (folder / MODEL_FOLDER).exists():
            return
        remove(folder)  # its weights were deleted, and they are all that it is for
    say(f"First, once for all jobs that need it: {stage.name}")
    if error := run_job(stage, group, where).error:
        raise InputError(f"The earlier stage {stage.name} failed: {error.splitlines()[-1]}")


def say(text: str) -> None:
    print(text, flush=True)


def _lock(job: CheckedJob) -> Any:
    lock = FileLock(job.output / f".{job.id}.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        say("Another command is running this job. Waiting for it.")
        return lock.acquire()


def _open_folder(job: CheckedJob, folder: Path) -> None:
    remove(folder / "run.json")
    _remove_drafts(folder)
    write_config(folder, {**job.portable_config, "rerun": False})
    (folder / "predictions").mkdir(exist_ok=True)


def _remove_drafts(folder: Path) -> None:
    for draft in list(folder.rglob(".draft-*")):
        remove(draft)


def _introduce(job: CheckedJob, title: str, said: set[str]) -> None:
    facts, trainer = job.facts, job.config["trainer"]
    parts = [f"scale={facts['scale']}", f"data: {facts['data']['label']}"]
    if facts["model"]["name"]:
        parts += [facts["model"]["name"], f"execution={job.config['execution']}"]
        parts.append(f"{job.processes * trainer['num_nodes']} × {trainer['accelerator']}, {trainer['precision']}")
    say(f"\n{title}\n{' | '.join(parts)}")
    for note in [*facts["data"]["notes"], *facts["stand_ins"], *facts["hardware_notes"]]:
        if note not in said:
            said.add(note)
            say(f"Note: {note}")
