"""The tables that commands print, such as the one that ends a sweep."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from imsl.data.doubts import attributed, doubts_of
from imsl.data.folds import PooledRun, pool_folds
from imsl.data.runs import Run, own_input_first
from imsl.jobs.job import JobResult

# The metrics that a table of several jobs has room for.
HEADLINE = re.compile(r"\w+(\.remove)?/(accuracy|auc)|\w+/macro_f1")
WITH_CONTRAST = re.compile(r"(dev|test|contrast)/accuracy|\w+/pair_accuracy")


def show(results: Sequence[JobResult]) -> int:
    """Print the jobs and their results, and return the exit status."""
    runs = [result.run for result in results]
    if len(results) == 1 and runs[0] and runs[0].metrics:
        _console().print(_table_of_one(runs[0]))
    else:
        _console().print(_table_of_several(results, runs))
    for sentence in _doubts(results, runs):
        print(sentence)

    folders = [result.folder for result in results if result.folder and result.folder.exists()]
    if any(result.status == "reused" for result in results):
        print("Jobs that had finished before were reused. rerun=true trains them again.")
    if folders:
        print(f"Run folder: {folders[0]}" if len(results) == 1 else f"Run folders: {folders[0].parent}")
    failures = [result for result in results if result.error]
    for result in failures if len(results) > 1 else []:
        print(f"Failed: {result.name}: {str(result.error).splitlines()[-1]}", file=sys.stderr)
    return 1 if failures else 0


def _condition(run: Run) -> str | None:
    """The one that it was trained under, if its input was not intact."""
    return run.record.get("data", {}).get("condition")


def _table_of_one(run: Run) -> Table:
    table = Table("metric", Column("%", justify="right"), box=box.SIMPLE_HEAD)
    for key, value in own_input_first(run.metrics, _condition(run)).items():
        table.add_row(key, f"{100 * value:.2f}")
    return table


def _table_of_several(results: Sequence[JobResult], runs: Sequence[Run | None]) -> Table:
    present = [run for run in runs if run]
    keys = _headline_keys(present)
    columns = [Column(f"{key} %", justify="right") for key in keys]
    table = Table(Column("job", overflow="fold"), "status", *columns, box=box.SIMPLE_HEAD)

    def figures(run: Run | None) -> list[str]:
        return [f"{100 * run.metrics[key]:.2f}" if run and key in run.metrics else "–" for key in keys]

    shared = _shared_parts(results)
    for result, run in zip(results, runs, strict=True):
        status = Text(result.status, "red" if result.error else "")
        table.add_row(_short_name(result.name, shared) or result.name, status, *figures(run))
    for pooled in pool_folds(present):
        if isinstance(pooled, PooledRun) and pooled.metrics:
            name = _short_name(re.sub(r",?data\.fold=\d+", "", pooled.record["name"]), shared)
            table.add_row(name or "mean", f"all {len(pooled.folds)} folds", *figures(pooled), style="bold")
    return table


def _headline_keys(runs: Sequence[Run]) -> list[str]:
    """The accuracies under the conditions that the models were trained under, and then the usual metrics."""
    every = list(dict.fromkeys(key for run in runs for key in run.metrics))
    endings = tuple(f".{_condition(run)}/accuracy" for run in runs if _condition(run))
    usual = WITH_CONTRAST if any(key.endswith("/pair_accuracy") for key in every) else HEADLINE
    on_own_input = [key for key in every if key.endswith(endings)]
    return list(dict.fromkeys([*on_own_input, *filter(usual.fullmatch, every)]))


def _shared_parts(results: Sequence[JobResult]) -> set[str]:
    """The overrides that are in every job's name."""
    return set.intersection(*(set(result.name.split(",")) for result in results))


def _short_name(name: str, shared: set[str]) -> str:
    return ",".join(part for part in name.split(",") if part not in shared)


def _doubts(results: Sequence[JobResult], runs: Sequence[Run | None]) -> list[str]:
    """Each names its jobs, unless it holds for all of them."""
    shared = _shared_parts(results)
    jobs_by_doubt = defaultdict(list)
    for result, run in zip(results, runs, strict=True):
        if run is None:
            continue
        sentences = doubts_of([run])
        if run.metrics and (condition := _condition(run)):
            sentences.append(
                f"The model was trained on input that was changed by the condition {condition}. "
                "Its other figures are for input that it never saw."
            )
        for sentence in sentences:
            jobs_by_doubt[sentence].append(_short_name(result.name, shared) or result.name)
    return [attributed(sentence, names, len(results)) for sentence, names in jobs_by_doubt.items()]


def print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*(Column(title, overflow="fold") for title in titles), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    _console().print(table)


def _console() -> Console:
    # In a log, a folded name could not be searched for.
    return Console(width=None if sys.stdout.isatty() else 10_000, highlight=False, markup=False)
