"""Every metric, for training and for reports. Each gives a value for each example, so that runs compare in pairs."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from imsl.data.runs import Prediction, winner

__all__ = ["accuracy", "auc", "centred_auc"]

CALIBRATION_BINS = 10
Floats = NDArray[np.float64]
Metric = Callable[[Sequence[Prediction]], Floats]
"""One value for each labelled example, whose mean is the metric."""


def accuracy(predictions: Sequence[Prediction]) -> Floats:
    """1 for each example whose best score is the right one, and else 0. A tie is wrong.

    Args:
        predictions: Those of labelled examples.

    >>> from imsl.data.metrics import accuracy
    >>> from imsl.data.runs import Prediction
    >>> accuracy([Prediction("a", (2, 1), 0, 0), Prediction("b", (1, 1), None, 0)]).tolist()
    [1.0, 0.0]
    """
    return np.array([p.correct for p in predictions], dtype=float)


def auc(predictions: Sequence[Prediction]) -> Floats:
    """ROC-AUC over all candidates of all examples.

    Args:
        predictions: Those of labelled examples.

    >>> from imsl.data.metrics import auc
    >>> from imsl.data.runs import Prediction
    >>> predictions = [Prediction("a", (2, 1), 0, 0), Prediction("b", (4, 3), 0, 0)]
    >>> float(auc(predictions).mean())
    0.75
    """
    return _auc_shares(predictions, centre=False)


def centred_auc(predictions: Sequence[Prediction]) -> Floats:
    """ROC-AUC after taking each example's mean score from its candidates.

    Args:
        predictions: Those of labelled examples.

    >>> from imsl.data.metrics import centred_auc
    >>> from imsl.data.runs import Prediction
    >>> predictions = [Prediction("a", (2, 1), 0, 0), Prediction("b", (4, 3), 0, 0)]
    >>> float(centred_auc(predictions).mean())
    1.0
    """
    return _auc_shares(predictions, centre=True)


def flips(predictions: Sequence[Prediction]) -> Floats:
    """Whether the answer changes when the hypotheses are given in reverse. `swapped_scores` keep the file's order."""
    return np.array([winner(p.details["swapped_scores"]) != p.prediction for p in predictions], dtype=float)


def above_chance(predictions: Sequence[Prediction]) -> Floats:
    """Accuracy less what the same answers would get if they were dealt out at random, as in Cohen's kappa.

    A constant answer is at chance, however common its class. Only the mean is of use: the values vary more than
    it does, so `imsl.report.chance` has the test.
    """
    sizes = Counter(len(p.scores) for p in predictions)
    answers = Counter((len(p.scores), p.prediction) for p in predictions)
    chance = [sum(answers[len(p.scores), right] for right in p.answers) / sizes[len(p.scores)] for p in predictions]
    return accuracy(predictions) - chance


def class_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Accuracy, and that within each `subset` if the predictions name one."""
    groups = {"accuracy": list(predictions)}
    for prediction in sorted((p for p in predictions if "subset" in p.details), key=lambda p: p.details["subset"]):
        groups.setdefault(f"{prediction.details['subset']}_accuracy", []).append(prediction)
    return {key: float(accuracy(members).mean()) for key, members in groups.items()}


def confusion_matrix(predictions: Sequence[Prediction]) -> NDArray[np.int64]:
    """Counts by [label, prediction]. A last column counts the ties and the answers that could not be read."""
    classes = len(predictions[0].scores)
    counts = np.zeros((classes, classes + 1), np.int64)
    answers = [classes if p.prediction is None else p.prediction for p in predictions]
    np.add.at(counts, (np.array([p.label for p in predictions]), np.array(answers)), 1)
    return counts


def macro_f1(predictions: Sequence[Prediction]) -> float:
    """The mean F1 of the classes that occur as a label or as a prediction, as in scikit-learn."""
    counts = confusion_matrix(predictions)
    sizes = counts.sum(1) + counts.sum(0)[:-1]
    return float((2 * counts.diagonal()[sizes > 0] / sizes[sizes > 0]).mean())


def calibration_bins(predictions: Sequence[Prediction]) -> tuple[Floats, Floats, Floats]:
    """For each bin of confidence that has examples: their share of all, their mean confidence and their accuracy."""
    confidence = np.array([max(p.scores) for p in predictions])
    bins = np.clip(np.ceil(confidence * CALIBRATION_BINS).astype(int) - 1, 0, CALIBRATION_BINS - 1)
    sizes, sure, right = (np.bincount(bins, values) for values in (None, confidence, accuracy(predictions)))
    filled = sizes > 0
    return sizes[filled] / len(predictions), sure[filled] / sizes[filled], right[filled] / sizes[filled]


def calibration_error(predictions: Sequence[Prediction]) -> float:
    """The expected calibration error (ECE) of the top class, over bins of equal width (Guo et al. 2017)."""
    shares, confidence, right = calibration_bins(predictions)
    return float(shares @ np.abs(confidence - right))


def multiclass_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Of predictions whose scores are the probabilities of the classes."""
    figures = {"accuracy": float(accuracy(predictions).mean()), "macro_f1": macro_f1(predictions)}
    return figures | {"calibration_error": calibration_error(predictions)}


def ranking_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    metrics = {"accuracy": accuracy, "auc": auc, "centred_auc": centred_auc, "flip_rate": flips}
    return {key: float(metric(predictions).mean()) for key, metric in metrics.items()}


def _auc_shares(predictions: Sequence[Prediction], *, centre: bool) -> Floats:
    sizes = np.array([len(p.scores) for p in predictions])
    example = np.repeat(np.arange(len(sizes)), sizes)
    scores = np.array([score for p in predictions for score in p.scores], dtype=float)
    if centre:
        scores -= (np.bincount(example, scores) / sizes)[example]
    right = np.array([index in p.answers for p in predictions for index in range(len(p.scores))])
    return auc_by_example(scores, right, example)


def auc_by_example(scores: Floats, right: NDArray[np.bool_], example: NDArray[np.intp]) -> Floats:
    """The AUC plus each example's influence on it, from DeLong's placement values.

    Each argument has an entry for every candidate: its score, whether it is right, and the number of its example.
    """
    examples = example.max() + 1
    ranks = rankdata(scores)
    wrong_below = (ranks[right] - rankdata(scores[right])) / (~right).sum()
    right_above = 1 - (ranks[~right] - rankdata(scores[~right])) / right.sum()
    area = wrong_below.mean()
    sides = ((right, wrong_below), (~right, right_above))
    influence = sum(np.bincount(example[side], placed - area, examples) / side.sum() for side, placed in sides)
    return area + examples * influence
