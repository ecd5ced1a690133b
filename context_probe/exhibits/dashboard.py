"""The study's sections of the W&B workspace. Grids come from a sweep's summary run, bars from the runs themselves."""

from typing import Any

from wandb_workspaces import workspaces
from wandb_workspaces.reports import v2 as panels

from context_probe.exhibits.study import CORPUS_NAMES

_FIGURES = {"impli": (2, 4, 6), "fnb": (3, 5), "flute": ()}
_CONDITIONS = ("", ".remove", ".shuffle", ".random", ".remove_random")


def sections() -> list[workspaces.Section]:
    content: dict[str, list[Any]] = {
        f"Context: {title}": [
            _table(f"context-conditions-{corpus}"),
            _table(f"context-claims-{corpus}-verdicts"),
            *(_figure(f"Figure {number}", f"context-figure{number}") for number in _FIGURES[corpus]),
        ]
        for corpus, title in CORPUS_NAMES.items()
    }
    content["Context: training × test condition"] = [
        _figure("Accuracy on IMPLI", "context-grid-impli"),
        _table("context-grid-impli"),
        _table("context-grid-impli-gains"),
    ]
    content["Context: each run"] = [_bars("test"), _bars("dev")]
    return [workspaces.Section(name=name, panels=members, is_open=True) for name, members in content.items()]


def _table(stem: str) -> panels.WeavePanelSummaryTable:
    return panels.WeavePanelSummaryTable(table_name=f"tables/{stem}")


def _figure(title: str, stem: str) -> panels.MediaBrowser:
    return panels.MediaBrowser(title=title, media_keys=[f"figures/{stem}"])


def _bars(split: str) -> panels.BarPlot:
    return panels.BarPlot(
        title=f"Accuracy on {split} by condition",
        metrics=[f"{split}{condition}/accuracy" for condition in _CONDITIONS],
        groupby=panels.Config("variant"),
        groupby_aggfunc="mean",
        groupby_rangefunc="stddev",
        max_runs_to_show=100,
    )
