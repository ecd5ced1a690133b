"""Building, training and listing jobs from Python. See docs/reference/library.md."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from imsl.config.composition import key_of
from imsl.config.schema import PUBLIC_CORPORA, JobConfig
from imsl.data.files import cache_folder, forget_reads
from imsl.data.folds import pool_folds
from imsl.data.runs import Run, find_runs, flatten
from imsl.data.tables.storing import store
from imsl.errors import InputError, JobError
from imsl.jobs import launch, torchrun
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.job import Job, sweep_name
from imsl.jobs.overrides import merged, quoted
from imsl.jobs.running import run_earlier_jobs
from imsl.jobs.sweep import run_sweep

if TYPE_CHECKING:
    import pandas

    from imsl.training.datamodule import DataModule
    from imsl.training.module import SystemModule

ConfigDirs = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
TABLES = "tables"  # the folder for rows that were given in memory
# `build` leaves CUDA unstarted, since a notebook's Trainer forks. As a dry run, it is not held to the host's memory.
FOR_ANY_TRAINER = {"trainer.accelerator": "cpu", "trainer.precision": "32-true", "dry_run": True}


def build(*overrides: str, data: Any = None, config_dir: ConfigDirs = ()) -> "tuple[SystemModule, DataModule]":
    """The LightningModule and LightningDataModule of a job, for a Trainer of your own.

    The weights are seeded as the command seeds them, and are on the CPU, in float32.
    A system that starts from an earlier stage has that stage trained first, and so has a repair its partial model.

    Args:
        overrides: `key=value`, as on the command line.
        data: Rows in memory, in place of `data.path`, as `train` takes them. They are kept in the cache.
        config_dir: One or more folders with config groups of your own.

    >>> import lightning
    >>> from imsl import build
    >>> tiny = "backbone.name=google/bert_uncased_L-2_H-128_A-2"
    >>> module, data = build("scale=demo", tiny, "tuning.method=full")
    >>> trainer = lightning.Trainer(max_steps=2, logger=False, enable_progress_bar=False, enable_model_summary=False)
    >>> trainer.fit(module, datamodule=data)
    >>> "train/loss" in trainer.callback_metrics
    True
    """
    from imsl.jobs.checks import check, check_typed
    from imsl.systems.base import build_system
    from imsl.systems.model import ModelSystem
    from imsl.training.hardware import gpu_count

    forget_reads()
    if data is not None:
        job = _job_for_rows(data, overrides, config_dir)
        overrides = _with_stored_rows(data, overrides, job, cache_folder(TABLES))
    job, *folds = _jobs(overrides, config_dir, lambda: gpu_count() > 0)
    if folds:
        raise InputError("imsl.build makes one job. Choose its fold, such as data.fold=0.")
    if job.config.get("callbacks"):
        raise InputError("imsl.build makes no Trainer, so it takes no callbacks. Give them to your own Trainer.")
    check_typed([job])
    changes = {key: value for key, value in FOR_ANY_TRAINER.items() if key not in map(key_of, overrides)}
    with torchrun.hidden():
        config = check(replace(job, config=JobConfig.of(job.config).replace(changes).to_dict())).config
        if config.stage_path or config.partial.paths:
            checked = launch.call(check, job)  # on the devices that the command would use
            run_earlier_jobs(checked, "stage", checked.environments[0])
            config = config.replace(
                {"stage_path": checked.config.stage_path, "partial": checked.config.partial.to_dict()}
            )
    system = build_system(config.replace({"dry_run": False}))
    if not isinstance(system, ModelSystem):
        raise InputError(f"system={config.system} has no weights, and so no module. Run it with imsl.train.")
    return system.create_module(), system.datamodule


def train(*overrides: str, data: Any = None, config_dir: ConfigDirs = ()) -> Run:
    """Does what `imsl train` does, for one job: a finished job is reused, and an interrupted one resumes.

    With `data.folds`, it trains each fold and returns them as one run, whose `test` split has every example.
    Raises `InputError` for a mistake in the input, and `JobError` if the job fails.

    Args:
        overrides: `key=value`, as on the command line.
        data: Rows in memory, in place of `data.path`: a DataFrame, a `Dataset`, a list of dicts, or a dict of those by
            split. They are stored in `OUTPUT/tables`, where a later job or a probe finds them.
        config_dir: One or more folders with config groups of your own.
    """
    if data is not None:
        overrides = with_rows(data, overrides, config_dir)
    jobs = _jobs(overrides, config_dir, launch.has_gpu)
    finished = run_sweep(jobs, sweep_name(jobs))
    if error := next((result.error for result in finished if result.error), None):
        raise JobError(error)
    if not (runs := [run for result in finished if (run := result.run)]):
        raise InputError("dry_run=true makes no run. Leave it out.")
    return runs[0] if len(jobs) == 1 else pool_folds(runs)[0]


def results(runs: str | os.PathLike[str] = "runs") -> "pandas.DataFrame":
    """A row for each run: its `path`, `name`, `status` and `variant`, its config's dotted keys, and its metrics.

    Args:
        runs: A folder with run folders in it, at any depth.

    >>> import imsl
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> imsl.results("example")[["status", "system"]].to_dict("records")
    [{'status': 'finished', 'system': 'majority'}]
    """
    import pandas

    def row(run: Run) -> dict[str, Any]:
        about = {"path": str(run.path), "name": run.record.get("name"), "status": run.status}
        return {**about, "variant": run.record.get("variant"), **flatten(run.config), **run.metrics}

    return pandas.DataFrame(map(row, find_runs(runs)))


def with_rows(data: Any, overrides: Sequence[str], config_dir: ConfigDirs) -> tuple[str, ...]:
    """The overrides of a job that reads those rows in memory, which this stores in the job's `OUTPUT/tables`."""
    job = _job_for_rows(data, overrides, config_dir)
    return _with_stored_rows(data, overrides, job, job.output / TABLES)


def composer_for(verb: str, overrides: Sequence[str], config_dir: ConfigDirs, has_gpu: Callable[[], bool]) -> Composer:
    """That of the command which a call from Python stands for."""
    folders = [config_dir] if isinstance(config_dir, str | os.PathLike) else config_dir
    if not all(isinstance(line, str) for line in overrides):
        raise InputError('Give each override as a text of its own, such as "loss.gamma=3". Unpack a list with *.')
    command = shlex.join(["imsl", verb, *(f"--config-dir={folder}" for folder in folders), *overrides])
    return Composer(Invocation(overrides, config_dirs=list(map(str, folders)), command=command), verb, has_gpu)


def _job_for_rows(data: Any, overrides: Sequence[str], config_dir: ConfigDirs) -> Job:
    """The job that is to read rows in memory, before they have a path."""
    if isinstance(data, str | os.PathLike):
        raise InputError(f'data takes a table in memory. Give a kind or a file as an override: "data.path={data}".')
    keys = {key_of(str(line)) for line in overrides}
    if "data.path" in keys:
        raise InputError("data.path and the argument data both give the rows. Leave one out.")

    about_rows = [line for line in overrides if key_of(str(line)).partition(".")[0] in ("data", "system", "output")]
    composer = composer_for("train", [*about_rows, "++data.path=rows"], config_dir, lambda: False)
    (lines,) = composer.expand(composer.invocation.overrides, multirun=False)
    job = composer.job(lines, complete=False)
    if job.config["data"].get("name") in PUBLIC_CORPORA:
        raise InputError(
            'Say which kind of rows data holds, as in imsl.train("data=choices", data=frame). '
            "The kinds are choices, texts, questions, stories, pairs and narratives."
        )
    return job


def _with_stored_rows(data: Any, overrides: Sequence[str], job: Job, folder: Path) -> tuple[str, ...]:
    """Stores the rows in the `folder`, and returns the overrides that read them from there."""
    lines = []
    for key, value in store(data, job.config["data"].get("splits") or {}, folder).items():
        typed = f"[{','.join(map(quoted, value))}]" if isinstance(value, list) else quoted(value)
        lines.append(f"data.{key}={typed}")
    return tuple(merged(overrides, lines))


def _jobs(overrides: Sequence[str], config_dir: ConfigDirs, has_gpu: Callable[[], bool]) -> list[Job]:
    return composer_for("train", overrides, config_dir, has_gpu).jobs()
