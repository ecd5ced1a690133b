"""What a command costs besides its training, timed from outside as a user would."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from imsl.data.runs import find_runs
from imsl.jobs.overrides import quoted

REPEATS = 3
SEEDS = 4
SMALL_JOB = ("scale=demo", "backbone.name=google/bert_uncased_L-2_H-128_A-2", "trainer.devices=1")


def measure() -> dict[str, float]:
    """A job's overhead is all but its training steps: imports, checks, loading, W&B, evaluation and writing."""
    found = {
        "help_seconds": median(_seconds(0, "--help") for _ in range(REPEATS)),
        "mistyped_key_seconds": median(_seconds(2, "loss.gama=1") for _ in range(REPEATS)),
    }
    with TemporaryDirectory() as folder:
        seeds = f"seed={','.join(map(str, range(SEEDS)))}"
        sweep = ("-m", *SMALL_JOB, seeds, "logger.mode=offline", f"output={quoted(folder)}")
        total = _seconds(0, *sweep)
        training = sum(run.record["time"]["train_seconds"] for run in find_runs(Path(folder)))
        return found | {
            "seconds_per_sweep_job": (total - training) / SEEDS,
            "finished_sweep_seconds": _seconds(0, *sweep),
        }


def _seconds(status: int, *arguments: str) -> float:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "imsl", "train", *arguments], capture_output=True, text=True)
    if done.returncode != status:
        raise RuntimeError(f"imsl train {' '.join(arguments)} ended with status {done.returncode}:\n{done.stderr}")
    return time.perf_counter() - started
