"""Hydra's launcher and sweeper plugins, such as submitit's for Slurm and Optuna's.

Each of Hydra's tasks is a sweep of one job, which it checks on the machine that it landed on, and whose ranks it starts
afresh. So no DDP rank ever runs Hydra's sweep again.
"""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import IntervalSweep
from hydra.errors import HydraException
from omegaconf import DictConfig

from imsl.config.composition import hydra_in
from imsl.config.targets import deferred
from imsl.data.files import write_json
from imsl.data.runs import read_versioned
from imsl.errors import InputError, JobError, Stopped
from imsl.jobs import launch, plugins
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.job import Job, JobResult, sweep_name
from imsl.jobs.overrides import for_hydra, merged, quoted, with_plus

RunSweep = Callable[[Sequence[Job], str], list[JobResult]]
# Optuna would minimise, and with no seed the same command could not reuse its finished trials.
OPTUNA_DEFAULTS = ("hydra.sweeper.direction=maximize", "hydra.sweeper.sampler.seed=0")
QUIET = ("hydra/hydra_logging=none", "hydra/job_logging=none")


@dataclass(frozen=True)
class HydraTask:
    """Runs one of `jobs` by its number or, for a sweeper, the job that its overrides compose."""

    run: RunSweep
    group: str
    folder: Path  # for the results, since a launcher may run this on another machine
    jobs: Sequence[Job] | Composer

    def __call__(self, _: Any) -> float | None:
        own = HydraConfig.get()
        job = self.jobs.job(list(own.overrides.task)) if isinstance(self.jobs, Composer) else self.jobs[own.job.num]
        try:
            (result,) = self.run([job], self.group)
        except Stopped:
            sys.exit(128 + signal.SIGTERM)  # an exception would be taken for the result of a job that is requeued
        except InputError as error:
            result = JobResult(job.name, "refused", error=str(error))
        stored = {**vars(result), "folder": result.folder and str(result.folder)}
        write_json(self.folder / f"result-{own.job.num}.json", stored)
        return objective_of(result, job.config["objective"]) if isinstance(self.jobs, Composer) else None

    def launch(self, config: Invocation, name: str, overrides: Sequence[str]) -> dict[int, JobResult]:
        for file in self.folder.glob("result-*.json"):
            file.unlink()
        folder, ending = quoted(self.folder), {}
        try:
            with _waiting_for_every_job():
                run_multirun(self, config, name, [*overrides, f"hydra.sweep.dir={folder}"])
        except (JobError, RuntimeError, ValueError) as error:  # such as a job that Slurm turned down, or a failed trial
            if not any(self.folder.glob("result-*.json")) and isinstance(error, InputError):
                raise
            print(f"Error: {error}", file=sys.stderr)
            ending[-1] = JobResult("the sweep", "failed", error=str(error))
        found = {int(file.stem.partition("-")[2]): read_versioned(file) for file in self.folder.glob("result-*.json")}
        results = {n: JobResult(**{**r, "folder": r["folder"] and Path(r["folder"])}) for n, r in sorted(found.items())}
        return results if any(result.error for result in results.values()) else results | ending


@contextmanager
def _waiting_for_every_job() -> Iterator[None]:
    """Makes submitit hand over its jobs only when all have ended.

    Hydra's launcher collects their results in order, and gives up at the first job that died, while others still run.
    """
    if find_spec("submitit") is None:
        yield
        return
    from submitit import Executor

    map_array = Executor.map_array

    def map_array_and_wait(*arguments: Any) -> list[Any]:
        submitted = map_array(*arguments)
        for job in submitted:
            job.wait()
        return submitted

    with patch.object(Executor, "map_array", map_array_and_wait):
        yield


def submit(run: RunSweep, jobs: Sequence[Job], group: str, composer: Composer) -> list[JobResult]:
    task = HydraTask(run, group, _folder(jobs[0], group), jobs)
    print(f"Handing {len(jobs)} jobs to the launcher. Its logs go to {task.folder}.", flush=True)
    # Hydra composes the first job's config, which may choose the launcher, and sweeps over nothing but the numbers.
    overrides = [*map(with_plus, jobs[0].overrides), *composer.invocation.launcher, "++hydra.sweeper.params=null"]
    found = task.launch(composer.invocation, composer.config_name, [*overrides, *QUIET, f"+job=range({len(jobs)})"])
    lost = f"The launcher lost it. Its logs are in {task.folder}."
    return [found.get(number) or JobResult(job.name, "failed", error=lost) for number, job in enumerate(jobs)]


def search(run: RunSweep, composer: Composer, settings: DictConfig) -> tuple[list[JobResult], str, bool]:
    """The trials of the sweeper in Hydra's `settings`, the metric that it was given, and whether it maximised it."""
    invocation = composer.invocation
    overrides = [for_hydra(line) for line in invocation.overrides]
    values = [_some_values(composer, line) for line in overrides]
    first = [some[0] for some in values]
    examples = composer.jobs_of([first, *(merged(first, [other]) for some in values for other in some[1:])])
    example, objective = examples[0], examples[0].config["objective"] or "validation/accuracy"
    if not invocation.multirun or example.config["dry_run"]:
        raise InputError("A sweeper needs -m, and results to go by. Add -m, and leave out dry_run.")
    defaults = OPTUNA_DEFAULTS if "hydra/sweeper=optuna" in invocation.sweeper else ()
    sweeper = merged(defaults, invocation.sweeper)
    direction = str(settings.sweeper.get("direction"))
    maximises = "hydra.sweeper.direction=maximize" in sweeper or not direction.endswith("minimize")
    if not (maximises or defaults) and objective.endswith(("accuracy", "auc")):
        raise InputError(f"The sweeper would minimise {objective}. Set hydra.sweeper.direction=maximize.")
    group, overrides = sweep_name([example], "search"), merged(overrides, [f"objective={objective}"])
    launch.call(deferred("imsl.jobs.checks.check_typed"), examples)
    if not example.has_launcher:  # a mistake is then one message, and not one failed trial after another
        run([replace(example, config={**example.config, "dry_run": True, "objective": objective})], group)
    task = HydraTask(run, group, _folder(example, group), composer)
    try:
        trials = task.launch(
            invocation, composer.config_name, [*overrides, *merged(QUIET, sweeper, invocation.launcher)]
        )
    except SystemExit:
        raise Stopped from None
    return list(trials.values()), objective, maximises


def _some_values(composer: Composer, line: str) -> list[str]:
    """The first few of a list, or the start of an interval."""
    if (override := composer.parse(line)).is_interval_sweep():
        return [f"{override.get_key_element()}={cast(IntervalSweep, override.value()).start}"]
    return [single for (single,) in composer.expand([line], multirun=True)[:5]]


def objective_of(result: JobResult, key: str) -> float:
    """Raises for a trial that has none, which a sweeper counts as a failure."""
    if result.error or not (run := result.run):
        raise JobError(f"The trial {result.name} failed.")
    if key not in run.metrics:
        raise InputError(f"objective={key} is not measured. Choose one of: {', '.join(run.metrics)}.")
    return run.metrics[key]


def run_multirun(task: Callable[[Any], Any], invocation: Invocation, name: str, overrides: Sequence[str]) -> None:
    """Hydra's own sweep over the config `name`, through the launcher and the sweeper that the overrides choose."""
    with _hydra_for(invocation) as hydra:
        hydra.multirun(name, task, [*overrides, *invocation.search_path])


def show_info(topic: str, invocation: Invocation, name: str, overrides: Sequence[str]) -> None:
    """What Hydra's own `--info` prints."""
    with _hydra_for(invocation) as hydra:
        hydra.show_info(topic, name, [*overrides, *invocation.search_path])


@contextmanager
def _hydra_for(invocation: Invocation) -> Iterator[Any]:
    try:
        with hydra_in(invocation.primary_folder) as hydra:
            yield hydra
    except HydraException as error:
        advice = plugins.EXTRAS if "hydra/" in str(error) else ""
        raise InputError(f"{str(error).strip()}\n{advice}".strip()) from error


def _folder(job: Job, group: str) -> Path:
    return (job.output / ".launcher" / Path(group).name).absolute()
