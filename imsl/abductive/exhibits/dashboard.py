"""The study's sections of the W&B workspace. Config keys are those of `AXES` in imsl/core/tracking.py."""

from typing import Any

from wandb_workspaces import workspaces
from wandb_workspaces.reports import v2 as panels


def sections() -> list[workspaces.Section]:
    content: dict[str, list[Any]] = {
        "Systems": [
            panels.WeavePanelSummaryTable(table_name="tables/table3"),
            *(_bars(metric) for metric in ("dev/accuracy", "test/accuracy", "dev/auc", "dev/centred_auc")),
        ],
        "Little training data": [
            panels.MediaBrowser(title="Accuracy by share of the training stories", media_keys=["figures/figure5"]),
            panels.ScatterPlot(
                title="Dev accuracy of each variant by share",
                x=panels.Config("data_fraction"),
                y=panels.SummaryMetric("dev/accuracy"),
                log_x=True,
            ),
            panels.WeavePanelSummaryTable(table_name="tables/figure5"),
        ],
        "Focal loss": [
            _parallel("γ and α", {"loss_gamma": "γ", "loss_alpha": "α"}),
            panels.MediaBrowser(title="Accuracy over γ and α", media_keys=["figures/figure7"]),
        ],
        "Head and loss": [
            _parallel("Head and loss", {"head_name": "head", "loss_name": "loss"}),
            panels.MediaBrowser(title="Scores by head", media_keys=["figures/figure6"]),
        ],
        "Training": [_curve(metric) for metric in ("train/loss", "dev/accuracy", "train/learning_rate")],
    }
    return [workspaces.Section(name=name, panels=members, is_open=True) for name, members in content.items()]


def _bars(metric: str) -> panels.BarPlot:
    return panels.BarPlot(
        title=metric,
        metrics=[metric],
        groupby=panels.Config("variant"),
        groupby_aggfunc="mean",
        groupby_rangefunc="stddev",
        max_runs_to_show=100,
    )


def _curve(metric: str) -> panels.LinePlot:
    return panels.LinePlot(
        title=metric,
        x="trainer/global_step",
        y=[metric],
        groupby=panels.Config("variant"),
        groupby_aggfunc="mean",
        groupby_rangefunc="stddev",
    )


def _parallel(title: str, keys: dict[str, str]) -> panels.ParallelCoordinatesPlot:
    column = panels.ParallelCoordinatesPlotColumn
    columns = [column(metric=panels.Config(key), display_name=name) for key, name in keys.items()]
    columns += [column(metric=panels.SummaryMetric(metric)) for metric in ("dev/auc", "dev/accuracy")]
    return panels.ParallelCoordinatesPlot(title=title, columns=columns)
