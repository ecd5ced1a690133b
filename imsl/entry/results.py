"""The table that ends a sweep."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from imsl.entry.sweep import Outcome

HEADLINES = (
    "validation/accuracy", "dev/accuracy", "dev/auc", "test/accuracy", "dev.remove/accuracy", "test.remove/accuracy",
)  # fmt: skip


def show(outcomes: Sequence[Outcome]) -> int:
    """Print the jobs and their results, and return the exit status."""
    metrics = [run.metrics if (run := outcome.run) else {} for outcome in outcomes]
    console = Console(width=None if sys.stdout.isatty() else 200, highlight=False, markup=False)
    table = Table(box=box.SIMPLE_HEAD)
    if len(outcomes) == 1 and metrics[0]:
        table.add_column("metric")
        table.add_column("%", justify="right")
        for key, value in metrics[0].items():
            table.add_row(key, f"{100 * value:.2f}")
    else:
        keys = [key for key in HEADLINES if any(key in found for found in metrics)]
        table.add_column("job", overflow="fold")
        table.add_column("status")
        for key in keys:
            table.add_column(f"{key} %", justify="right")
        shared = set.intersection(*(set(outcome.name.split(",")) for outcome in outcomes))
        for outcome, found in zip(outcomes, metrics, strict=True):
            status = Text(outcome.status, "red" if outcome.error else "")
            name = ",".join(part for part in outcome.name.split(",") if part not in shared) or outcome.name
            table.add_row(name, status, *(f"{100 * found[key]:.2f}" if key in found else "–" for key in keys))
    console.print(table)

    folders = [outcome.folder for outcome in outcomes if outcome.folder and outcome.folder.exists()]
    if any(outcome.status == "reused" for outcome in outcomes):
        print("Jobs that had finished before were reused. rerun=true trains them again.")
    if folders:
        print(f"Run folder: {folders[0]}" if len(outcomes) == 1 else f"Run folders: {folders[0].parent}")
    failures = [outcome for outcome in outcomes if outcome.error]
    for outcome in failures if len(outcomes) > 1 else []:
        print(f"Failed: {outcome.name}: {str(outcome.error).splitlines()[-1]}", file=sys.stderr)
    return 1 if failures else 0
