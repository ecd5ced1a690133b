"""Where a sweep's jobs run: each on all devices in turn, or side by side with one device each."""

import os
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, TypeVar

from imsl.core.build import Config
from imsl.core.errors import InputError, require_choice
from imsl.entry import launch, torchrun
from imsl.entry.jobs import CheckedJob

Environment = Mapping[str, str]
Result = TypeVar("Result")


def place(placement: str, trainer: Config) -> tuple[dict[str, Any], list[Environment]]:
    """A job's own resolved `trainer`, and the environment of each place where such a job can run at one time."""
    require_choice("placement", placement, ("ddp", "per_device"))
    if trainer["num_nodes"] != torchrun.node_count():
        raise InputError("trainer.num_nodes follows from the launch. For several machines, start imsl with torchrun.")
    # Lightning would start CUDA even for a job on the CPU, and fail on a driver that the job does not need.
    hidden = {} if trainer["accelerator"] == "cuda" else {"CUDA_VISIBLE_DEVICES": ""}
    if placement == "ddp":
        return dict(trainer), [hidden]
    if torchrun.is_active():
        raise InputError("placement=per_device does not go with torchrun. Type the command on each machine instead.")
    indices = trainer["devices"] if isinstance(trainer["devices"], list) else range(trainer["devices"])
    if trainer["accelerator"] == "cuda":
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        places = [{"CUDA_VISIBLE_DEVICES": visible.split(",")[i] if visible else str(i)} for i in indices]
    else:
        places = [hidden for _ in indices]
    # Bars of jobs that run at once would overwrite each other.
    bars = trainer["enable_progress_bar"] and len(places) == 1
    return {**trainer, "devices": 1, "enable_progress_bar": bars}, [*places]


def run_all(
    jobs: Sequence[CheckedJob],
    run: Callable[[CheckedJob, Environment], Result],
    announce: Callable[[CheckedJob, str], None],
) -> list[Result]:
    """`announce` is told of each job as it starts, with its number and the sweep's time remaining."""
    places = jobs[0].places if jobs and all(job.places == jobs[0].places for job in jobs) else [{}]
    free: queue.SimpleQueue[Environment] = queue.SimpleQueue()
    for environment in places:
        free.put(environment)
    durations, speaking = list[float](), threading.Lock()

    def timed(number: int, job: CheckedJob) -> Result:
        environment = free.get()
        with speaking:
            left = (len(jobs) - len(durations)) * sum(durations) / max(1, len(durations)) / len(places)
            remaining = f" (about {timedelta(seconds=round(left))} left in the sweep)" if durations else ""
            announce(job, f"[{number}/{len(jobs)}] {job.name}{remaining}")
        started = time.monotonic()
        try:
            return run(job, environment if len(places) > 1 else job.places[0])
        finally:
            durations.append(time.monotonic() - started)
            free.put(environment)

    numbers = range(1, len(jobs) + 1)
    if len(places) == 1:
        return list(map(timed, numbers, jobs))
    pool = ThreadPoolExecutor(len(places))
    try:
        return list(pool.map(timed, numbers, jobs))
    finally:
        launch.stopping.set()  # signals reach this thread alone
        pool.shutdown(cancel_futures=True)
        launch.stopping.clear()
