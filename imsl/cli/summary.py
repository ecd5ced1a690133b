"""The tables that commands print, such as the one that ends a sweep."""

import re
import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from imsl.data.folds import PooledRun, pool_folds
from imsl.jobs.job import JobResult

# The metrics that a table of several jobs has room for.
HEADLINE = re.compile(r"\w+(\.remove)?/(accuracy|auc)|\w+/macro_f1")
WITH_CONTRAST = re.compile(r"(dev|test|contrast)/accuracy|\w+/pair_accuracy")


def show(results: Sequence[JobResult]) -> int:
    """Print the jobs and their results, and return the exit status."""
    found_runs = [result.run for result in results]
    runs, metrics = list(filter(None, found_runs)), [run.metrics if run else {} for run in found_runs]
    table = Table(box=box.SIMPLE_HEAD)
    if len(results) == 1 and metrics[0]:
        table.add_column("metric")
        table.add_column("%", justify="right")
        for key, value in metrics[0].items():
            table.add_row(key, f"{100 * value:.2f}")
    else:
        trained = tuple(f".{run.record.get('data', {}).get('condition')}/accuracy" for run in runs)
        every = dict.fromkeys(key for found in metrics for key in found)
        shown = WITH_CONTRAST if any(key.endswith("/pair_accuracy") for key in every) else HEADLINE
        keys = [key for key in every if shown.fullmatch(key) or key.endswith(trained)]
        table.add_column("job", overflow="fold")
        table.add_column("status")
        for key in keys:
            table.add_column(f"{key} %", justify="right")
        shared = set.intersection(*(set(result.name.split(",")) for result in results))
        for result, found in zip(results, metrics, strict=True):
            status = Text(result.status, "red" if result.error else "")
            name = ",".join(part for part in result.name.split(",") if part not in shared) or result.name
            table.add_row(name, status, *(f"{100 * found[key]:.2f}" if key in found else "–" for key in keys))
        for run in (run for run in pool_folds(runs) if isinstance(run, PooledRun) and run.metrics):
            parts = (part for part in run.record["name"].split(",") if part not in shared and "data.fold=" not in part)
            figures = (f"{100 * run.metrics[key]:.2f}" if key in run.metrics else "–" for key in keys)
            table.add_row(",".join(parts) or "mean", f"all {len(run.folds)} folds", *figures, style="bold")
    _console().print(table)

    folders = [result.folder for result in results if result.folder and result.folder.exists()]
    if any(result.status == "reused" for result in results):
        print("Jobs that had finished before were reused. rerun=true trains them again.")
    if folders:
        print(f"Run folder: {folders[0]}" if len(results) == 1 else f"Run folders: {folders[0].parent}")
    failures = [result for result in results if result.error]
    for result in failures if len(results) > 1 else []:
        print(f"Failed: {result.name}: {str(result.error).splitlines()[-1]}", file=sys.stderr)
    return 1 if failures else 0


def print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*(Column(title, overflow="fold") for title in titles), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    _console().print(table)


def _console() -> Console:
    # In a log, a folded name could not be searched for.
    return Console(width=None if sys.stdout.isatty() else 10_000, highlight=False, markup=False)
