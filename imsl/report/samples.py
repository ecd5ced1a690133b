"""Metrics rebuilt from predictions, example by example, so that they can be compared in pairs."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.stats import rankdata

from imsl.core.errors import InputError
from imsl.core.runs import Prediction
from imsl.report.statistics import Floats, Sample

Metric = Callable[[Sequence[Prediction]], Floats]
"""One value for each labelled example, whose mean is the metric."""


def sample(by_seed: Mapping[int, Sequence[Prediction]], metric: Metric, cluster: str | None = None) -> Sample | None:
    """`metric` over the labelled examples, or None if there are none. `cluster` names a field of the predictions."""
    seeds = tuple(sorted(by_seed))
    rows = [sorted((p for p in by_seed[seed] if p.label is not None), key=lambda p: p.id) for seed in seeds]
    if not any(rows):
        return None
    ids = tuple(p.id for p in rows[0])
    for seed, row in zip(seeds, rows, strict=True):
        if tuple(p.id for p in row) != ids:
            raise InputError(f"Seeds {seeds[0]} and {seed} have predictions for different examples.")
    clusters = tuple(str(p.details[cluster]) for p in rows[0]) if cluster else None
    return Sample(np.stack([metric(row) for row in rows]), seeds, ids, clusters)


def accuracy(predictions: Sequence[Prediction]) -> Floats:
    return np.array([p.correct for p in predictions], dtype=float)


def auc(predictions: Sequence[Prediction]) -> Floats:
    """ROC-AUC over all candidates of all examples."""
    return _auc_shares(predictions, centre=False)


def centred_auc(predictions: Sequence[Prediction]) -> Floats:
    """ROC-AUC after taking each example's mean score from its candidates."""
    return _auc_shares(predictions, centre=True)


def _auc_shares(predictions: Sequence[Prediction], *, centre: bool) -> Floats:
    """The AUC plus each example's influence on it, from DeLong's placement values."""
    sizes = np.array([len(p.scores) for p in predictions])
    owner = np.repeat(np.arange(len(sizes)), sizes)
    scores = np.array([score for p in predictions for score in p.scores], dtype=float)
    if centre:
        scores -= (np.bincount(owner, scores) / sizes)[owner]
    right = np.array([place in p.answers for p in predictions for place in range(len(p.scores))])

    ranks = rankdata(scores)
    wrong_below = (ranks[right] - rankdata(scores[right])) / (~right).sum()
    right_above = 1 - (ranks[~right] - rankdata(scores[~right])) / right.sum()
    area = wrong_below.mean()
    sides = ((right, wrong_below), (~right, right_above))
    influence = sum(np.bincount(owner[side], placed - area, len(sizes)) / side.sum() for side, placed in sides)
    return area + len(sizes) * influence
