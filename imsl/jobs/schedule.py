"""Running checked jobs in turn, or side by side, and telling the user how far the sweep has come."""

import queue
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from imsl.data.shown_prompts import prompt_in_words
from imsl.jobs import launch
from imsl.jobs.job import CheckedJob, JobResult
from imsl.jobs.remaining import Finished, seconds_left, work_by_job
from imsl.jobs.running import run_job, say


def run_all(jobs: Sequence[CheckedJob], group: str) -> list[JobResult]:
    """Runs the jobs one after another or, under `placement=per_device`, one on each device at a time."""
    if not jobs:
        return []
    schedule = _Schedule(jobs, group)
    indices = range(len(jobs))
    if schedule.width == 1:
        return [schedule.run(index) for index in indices]

    pool = ThreadPoolExecutor(schedule.width)
    try:
        return list(pool.map(schedule.run, indices))
    finally:
        launch.stopping.set()  # Ctrl-C reaches this thread alone, so it must tell the others
        pool.shutdown(cancel_futures=True)
        launch.stopping.clear()


class _Schedule:
    """Hands out the devices, and keeps track of the work that is done. Several threads may call `run` at once."""

    def __init__(self, jobs: Sequence[CheckedJob], group: str) -> None:
        self.jobs = jobs
        self.group = group
        are_placed_alike = all(job.environments == jobs[0].environments for job in jobs)
        self.width = len(jobs[0].environments) if are_placed_alike else 1  # how many jobs run at a time

        self._free_devices: queue.SimpleQueue[int] = queue.SimpleQueue()
        for device in range(self.width):
            self._free_devices.put(device)

        self._lock = threading.Lock()  # over the three below, and the terminal
        self._work_left = dict(enumerate(work_by_job(jobs)))
        self._finished: list[Finished] = []
        self._notes_said: set[str] = set()

    def run(self, index: int) -> JobResult:
        """Runs the job with that index, as soon as a device is free."""
        job = self.jobs[index]
        device = self._free_devices.get()
        with self._lock:
            self._introduce(index)

        started = time.monotonic()
        try:
            result = run_job(job, self.group, job.environments[device])
        finally:
            self._free_devices.put(device)

        with self._lock:
            work = self._work_left.pop(index)
            if result.status == "finished":  # a failure's time says nothing of the others'
                self._finished.append(Finished(work, time.monotonic() - started))
        return result

    def _introduce(self, index: int) -> None:
        """Prints the job's name and setting, and its prompt and notes unless an earlier job had them."""
        job = self.jobs[index]
        title = f"[{index + 1}/{len(self.jobs)}] {job.name}"
        if self._finished:
            seconds = seconds_left(self._finished, self._work_left.values()) / self.width
            title += f" (about {timedelta(seconds=round(seconds))} left in the sweep)"
        if sys.stdout.isatty():
            say("")  # after the bars of the job before
        say(f"{title}\n{_setting_of(job)}")

        facts = job.facts
        for note in [*facts["data"]["notes"], *facts["stand_ins"], *facts["hardware_notes"]]:
            if note not in self._notes_said:
                self._notes_said.add(note)
                say(f"Note: {note}")
        prompt = prompt_in_words(facts["prompt"]) if facts["prompt"] else None
        if prompt and prompt not in self._notes_said:
            self._notes_said.add(prompt)
            say(prompt)


def _setting_of(job: CheckedJob) -> str:
    """One line with the job's scale, data, model and hardware."""
    config = job.config
    facts = job.facts
    parts = []
    if not config.data.is_users:  # a user's data is never a demo
        parts.append(f"scale={facts['scale']}")
    parts.append(f"data: {facts['data']['label']}")

    has_model = bool(facts["execution"])
    if has_model:
        start = f" from {config.init}" if config.init else ""
        ranks = job.processes * config.trainer.num_nodes
        parts.append(facts["model"]["name"] + start)
        parts.append(f"execution={config.execution}")
        parts.append(f"{ranks} × {config.trainer.accelerator}, {config.trainer.precision}")
    return " | ".join(parts)
