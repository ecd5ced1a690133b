"""This project's arm: the job that `imsl train` or `imsl probe` runs, with a clock attached."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightning as L

import imsl.entry.preload  # noqa: F401 (quietens the libraries, as in any job)
from benchmarks.turns import Clock
from benchmarks.works import Work, open_work
from imsl.core.training import build_trainer, fit_and_score


class Ticking(L.Callback):
    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def on_train_batch_end(self, *_: Any) -> None:
        self.clock.tick()


def run(work: Work, clock: Clock) -> None:
    task = open_work(work)
    module = task.build_module()
    assert module is not None
    with TemporaryDirectory() as folder:
        trainer = build_trainer(task, Path(folder), [])
        trainer.callbacks.append(Ticking(clock))  # type: ignore[attr-defined]
        while True:  # a probe's round is its whole grid; training is stopped from outside
            module.outputs = {}
            fit_and_score(task, module, trainer, Path(folder))
            clock.tick()
