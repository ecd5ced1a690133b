"""Finds out what kind of predictions a file or folder holds, and has them read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from imsl.data.runs import NAMING_KEYS, STAGES, Run, find_runs
from imsl.data.tables.folders import SUFFIXES
from imsl.errors import InputError
from imsl.report.sources import harness
from imsl.report.sources.inspect_logs import UnfinishedLogError, is_inspect_log, read_inspect_log
from imsl.report.sources.plain_tables import TableOptions, read_table
from imsl.report.sources.sheets import AnswerSheet, some_of
from imsl.report.sources.tasks import is_wanted, sheets_of_logs
from imsl.report.variants import LEFT_OUT

WITHOUT_SAMPLES = "has no file of samples beside it. Run lm_eval again with --log_samples."


@dataclass(frozen=True)
class FoundPredictions:
    """What one argument of a comparison holds. Our own runs are read later, when all their seeds are known."""

    runs: Sequence[Run] = ()
    sheets: Sequence[AnswerSheet] = ()
    notes: Sequence[str] = field(default_factory=list)


def find_predictions(path: Path, tasks: Sequence[str], options: TableOptions) -> FoundPredictions:
    """Those of a file, or all those at any depth in a folder. `tasks` are patterns for the logs to keep."""
    if path.is_dir():
        return _in_folder(path, tasks, options)
    if not path.exists():
        raise InputError(f"runs: {path} does not exist. A model that has not been run goes into `models`.")

    if harness.RESULTS_NAME.fullmatch(path.name):
        samples = _samples_beside(path)
        if not samples:
            raise InputError(f"{path} {WITHOUT_SAMPLES}")
        return _in_logs(path, samples, tasks)
    if is_inspect_log(path) or harness.is_samples_file(path):
        return _in_logs(path, [path], tasks)
    return FoundPredictions(sheets=[read_table(path, path.stem, options)])


def _in_folder(folder: Path, tasks: Sequence[str], options: TableOptions) -> FoundPredictions:
    runs = [run for run in find_runs(folder) if run.config.keys() >= NAMING_KEYS]
    files = list(_files_outside(folder, {run.path for run in runs}))
    runs = [run for run in runs if run.path.parent.name != STAGES]

    logs = [file for file in files if is_inspect_log(file) or harness.is_samples_file(file)]
    results = [file for file in files if harness.RESULTS_NAME.fullmatch(file.name)]
    without_samples = [f"{file} {WITHOUT_SAMPLES}" for file in results if not _samples_beside(file)]
    if runs or logs:
        found = _in_logs(folder, logs, tasks) if logs else FoundPredictions()
        notes = [*found.notes, *(LEFT_OUT + sentence for sentence in without_samples)]
        return FoundPredictions(runs, found.sheets, notes)
    if without_samples:
        raise InputError(without_samples[0])

    # Beside runs or logs, a table is more likely to be data or a summary than another system.
    tables = [file for file in files if file.parent == folder and file.suffix.lower() in SUFFIXES]
    if not tables:
        raise InputError(
            f"runs: there is no run folder in {folder}, and no log or table of predictions. "
            "A model that has not been run goes into `models`."
        )
    return FoundPredictions(sheets=[read_table(file, file.stem, options) for file in tables])


def _files_outside(folder: Path, run_folders: set[Path]) -> Iterator[Path]:
    """The files at any depth, without hidden ones and those of our own runs."""
    if folder in run_folders:
        return
    for child in sorted(folder.iterdir()):
        if child.name.startswith("."):
            continue
        if child.is_dir():
            yield from _files_outside(child, run_folders)
        elif child.is_file():
            yield child


def _samples_beside(results: Path) -> list[Path]:
    time = results.stem.removeprefix("results_")
    return sorted(results.parent.glob(f"samples_*_{time}.jsonl"))


def _in_logs(path: Path, files: Sequence[Path], tasks: Sequence[str]) -> FoundPredictions:
    """The systems in the log `files` that the argument `path` leads to."""
    logs = []
    unfinished = []
    seen_tasks = []
    for file in files:
        if is_inspect_log(file):
            try:
                logs.append(read_inspect_log(file))
                seen_tasks.append(logs[-1].task)
            except UnfinishedLogError as error:  # a folder keeps the failed attempts beside their retries
                unfinished.append(str(error))
        else:
            seen_tasks.append(harness.task_of(file))
            if is_wanted(seen_tasks[-1], tasks):
                logs.append(harness.read_samples(file))

    if not seen_tasks:
        raise InputError(unfinished[0])
    wanted = [log for log in logs if is_wanted(log.task, tasks)]
    if not wanted:
        raise InputError(f"task={','.join(tasks)} fits no log in {path}. It has: {some_of(sorted(set(seen_tasks)))}.")
    return FoundPredictions(sheets=sheets_of_logs(wanted), notes=[LEFT_OUT + sentence for sentence in unfinished])
