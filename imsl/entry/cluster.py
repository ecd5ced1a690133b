"""Handing a sweep to a Hydra launcher, such as submitit's for Slurm.

The launcher sweeps over job numbers. Each of its tasks checks one job on the machine that it landed on, since only
there is the hardware known, and starts that job's ranks itself.
"""

import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException

from imsl.core.errors import InputError, Stopped
from imsl.core.files import remove, shipped, write_json
from imsl.core.runs import read_versioned
from imsl.entry.compose import quoted
from imsl.entry.jobs import Job
from imsl.entry.sweep import Outcome, run_sweep, say


@dataclass(frozen=True)
class RunOneJob:
    jobs: Sequence[Job]
    group: str
    folder: Path

    def __call__(self, number: int) -> None:
        job = self.jobs[number]
        try:
            (outcome,) = run_sweep([job], self.group)
        except Stopped:
            sys.exit(128 + signal.SIGTERM)  # an exception would be taken for the result of a job that is requeued
        except InputError as error:
            outcome = Outcome(job.name, "refused", error=str(error))
        write_json(self.outcome_file(number), {**vars(outcome), "folder": outcome.folder and str(outcome.folder)})

    def outcome_file(self, number: int) -> Path:
        return self.folder / f"outcome-{number}.json"

    def outcome(self, number: int) -> Outcome:
        if found := read_versioned(self.outcome_file(number)):
            return Outcome(**{**found, "folder": found["folder"] and Path(found["folder"])})
        return Outcome(self.jobs[number].name, "failed", error=f"The launcher lost it. Its logs are in {self.folder}.")


def submit(jobs: Sequence[Job], group: str, launcher: Sequence[str]) -> list[Outcome]:
    """`launcher` holds the `hydra/launcher=…` and `hydra.launcher.…` overrides."""
    folder = (jobs[0].output / ".launcher" / Path(group).name).absolute()
    task = RunOneJob(jobs, group, folder)
    for number in range(len(jobs)):
        remove(task.outcome_file(number))

    def launched(config: Any) -> None:
        task(config.job)

    say(f"Handing {len(jobs)} jobs to the launcher. Its logs go to {folder}.")
    sweep = ["-m", f"job=range({len(jobs)})", f"hydra.sweep.dir={quoted(folder)}", *launcher]
    try:
        with patch.object(sys, "argv", ["imsl", *sweep]), patch.dict("os.environ", HYDRA_FULL_ERROR="1"):
            hydra.main(str(shipped("conf")), "launch", version_base="1.3")(launched)()
    except HydraException as error:
        raise InputError(
            f"{str(error).strip()}\nSlurm's launcher comes with `pip install hydra-submitit-launcher`."
        ) from error
    except (RuntimeError, ValueError) as error:  # such as a job that Slurm turned down, or that was cancelled
        print(f"Error from the launcher: {error}", file=sys.stderr)
    finally:
        GlobalHydra.instance().clear()
    return [task.outcome(number) for number in range(len(jobs))]
