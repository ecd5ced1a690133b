"""The study's sections of the W&B workspace. Grids come from a sweep's summary run, bars from the runs themselves."""

from typing import Any

from context_probe.exhibits.corpus_runs import CORPUS_NAMES
from imsl.report.dashboard import bar_panel, figure_panel, table_panel

_FIGURES = {"impli": (2, 4, 6), "fnb": (3, 5), "flute": ()}
_CONDITIONS = ("", ".remove", ".shuffle", ".random", ".remove_random")


def sections() -> dict[str, list[Any]]:
    content: dict[str, list[Any]] = {
        f"Context: {title}": [
            table_panel(f"context-conditions-{corpus}"),
            table_panel(f"context-claims-{corpus}-verdicts"),
            *(figure_panel(f"Figure {number}", f"context-figure{number}") for number in _FIGURES[corpus]),
        ]
        for corpus, title in CORPUS_NAMES.items()
    }
    content["Context: training × test condition"] = [
        figure_panel("Accuracy on IMPLI", "context-grid-impli"),
        table_panel("context-grid-impli"),
        table_panel("context-grid-impli-gains"),
    ]
    content["Context: each run"] = [
        bar_panel(f"Accuracy on {split} by condition", [f"{split}{condition}/accuracy" for condition in _CONDITIONS])
        for split in ("test", "dev")
    ]
    return content
