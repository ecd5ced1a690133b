"""The study's sections of the W&B workspace."""

from typing import Any

from wandb_workspaces.reports import v2 as panels

from imsl.report.dashboard import OVER_SEEDS, bar_panel, figure_panel, table_panel

BARS = ("dev/accuracy", "test/accuracy", "dev/auc", "dev/centred_auc")


def sections() -> dict[str, list[Any]]:
    share: Any = {"x": panels.Config("data_fraction"), "y": panels.SummaryMetric("dev/accuracy"), "log_x": True}
    return {
        "Systems": [table_panel("table3"), *(bar_panel(metric, [metric]) for metric in BARS)],
        "Little training data": [
            figure_panel("Accuracy by share of the training stories", "figure5"),
            panels.ScatterPlot(title="Dev accuracy of each variant by share", **share),
            table_panel("figure5"),
        ],
        "Focal loss": [_parallel("γ and α", loss_gamma="γ", loss_alpha="α"), figure_panel("Accuracy", "figure7")],
        "Head and loss": [
            _parallel("Head × loss", head_name="head", loss_name="loss"),
            figure_panel("Scores", "figure6"),
        ],
        "Training": [_curve(metric) for metric in ("train/loss", "dev/accuracy", "train/learning_rate")],
    }


def _curve(metric: str) -> panels.LinePlot:
    return panels.LinePlot(title=metric, x="trainer/global_step", y=[metric], **OVER_SEEDS)


def _parallel(title: str, **keys: str) -> panels.ParallelCoordinatesPlot:
    column = panels.ParallelCoordinatesPlotColumn
    columns = [column(metric=panels.Config(key), display_name=name) for key, name in keys.items()]
    columns += [column(metric=panels.SummaryMetric(metric)) for metric in ("dev/auc", "dev/accuracy")]
    return panels.ParallelCoordinatesPlot(title=title, columns=columns)
