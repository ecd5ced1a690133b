"""From the rows that the steps of evaluation return to predictions and metrics, over all ranks."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import torch
import torch.distributed as dist
from torchmetrics import Metric

from imsl.data.contrast import contrast_metrics, is_contrast
from imsl.data.runs import Prediction
from imsl.errors import InputError

__all__ = ["gather_predictions"]

Rows = Sequence[Mapping[str, Any]]  # what a step of evaluation returns
Metrics = Callable[[Sequence[Prediction]], dict[str, float]]  # the figures of some labelled predictions
ON_DIVERGENCE = "Lower optimizer.lr, or set trainer.precision=32-true."


def gather_predictions(batches: Iterable[Rows], across_ranks: bool = True) -> dict[str, list[Prediction]]:
    """The predictions of all ranks, by split and in the order of the data. Under DDP, every rank must call it.

    Args:
        batches: What `Trainer.predict` returns: for each batch, a row for each of its examples.
        across_ranks: False for a Trainer on one device, in a process that is also a rank of another.

    >>> import imsl
    >>> import lightning
    >>> from imsl.training.evaluation import gather_predictions
    >>> tiny = "backbone.name=google/bert_uncased_L-2_H-128_A-2"
    >>> module, data = imsl.build("scale=demo", tiny, "tuning.method=full")
    >>> trainer = lightning.Trainer(logger=False, enable_progress_bar=False)
    >>> gather_predictions(trainer.predict(module, datamodule=data))["dev"][0].id
    'dev-001'
    """
    shares = [[row for batch in batches for row in batch]]
    if across_ranks and dist.is_initialized():
        shares *= dist.get_world_size()
        with torch.inference_mode(False):
            dist.all_gather_object(shares, shares[0])
    by_split = defaultdict(list)
    for row in sorted(chain(*shares), key=lambda row: row["line"]):
        if not all(map(math.isfinite, row["scores"])):
            raise InputError(f"The model's scores are not finite. {ON_DIVERGENCE}")
        by_split[row["split"]].append(Prediction.of({k: v for k, v in row.items() if k not in ("split", "line")}))
    return dict(sorted(by_split.items()))


def metrics_of(by_split: Mapping[str, Sequence[Prediction]], measure: Metrics) -> dict[str, float]:
    """By `SPLIT/NAME`, over the labelled examples."""
    labelled = {split: [p for p in predictions if p.label is not None] for split, predictions in by_split.items()}
    return {
        f"{split}/{key}": value
        for split, some in labelled.items()
        if some
        for key, value in (measure(some) | (contrast_metrics(some) if is_contrast(split) else {})).items()
    }


class SplitMetrics(Metric):
    """Torchmetrics' own accuracy would count a tie as a win, and its AUROC rounds large scores into ties."""

    across_ranks = True
    fewest = 0  # a split with fewer predictions gets no figures

    def __init__(self, measure: Metrics) -> None:
        super().__init__(compute_with_cache=False)
        self.measure = measure
        self.batches: list[Rows] = []

    def update(self, rows: Rows) -> None:
        self.batches.append(rows)

    def compute(self) -> dict[str, float]:
        found = gather_predictions(self.batches, self.across_ranks)
        return metrics_of({split: some for split, some in found.items() if len(some) >= self.fewest}, self.measure)

    def reset(self) -> None:
        super().reset()
        self.batches = []
