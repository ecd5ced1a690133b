"""This project's arm: the job that `imsl train` or `imsl probe` runs, with a clock attached."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightning as L
import torch

import imsl.jobs.preload  # noqa: F401 (quietens the libraries, as in any job)
from benchmarks.turns import Clock
from benchmarks.works import Work, open_work
from imsl.jobs.worker import ModelRun

OPERATORS_SHOWN = 22


class Ticking(L.Callback):
    def __init__(self, tick: Callable[[], None]) -> None:
        self.tick = tick

    def on_train_batch_end(self, *_: Any) -> None:
        self.tick()


def run(work: Work, clock: Clock) -> None:
    _repeat(work, clock.tick)


def profile(work: Work, clock: Clock) -> None:
    """Prints where the round after the warm-up goes."""
    schedule = torch.profiler.schedule(wait=0, warmup=work.steps, active=work.steps, repeat=1)
    with torch.profiler.profile(schedule=schedule, on_trace_ready=_show) as profiler:

        def tick() -> None:
            profiler.step()
            clock.tick()

        _repeat(work, tick)


def _show(profiler: torch.profiler.profile) -> None:
    on_gpu, times = torch.cuda.is_available(), Counter[str]()
    for event in profiler.key_averages():
        if not on_gpu:
            times["between the operators" if event.is_user_annotation else event.key] += event.self_cpu_time_total
        elif event.device_type == torch.profiler.DeviceType.CUDA and not event.is_user_annotation:
            times[event.key] += event.self_device_time_total
    for name, spent in times.most_common(OPERATORS_SHOWN):
        print(f"{spent / times.total():>7.1%}  {name[:100]}", flush=True)


def _repeat(work: Work, tick: Callable[[], None]) -> None:
    with TemporaryDirectory() as folder:
        training = ModelRun(open_work(work), Path(folder), [Ticking(tick)])
        # Lightning moves the model back to the CPU after each `predict`, which a job pays once and not every round.
        training.trainer.strategy.teardown = lambda: None  # type: ignore[method-assign]
        while True:  # a probe's round is its whole grid; training is stopped from outside
            training.run(loggers=[])
            tick()
