"""Accuracy, AUC and the flip rate, from per-example predictions."""

from collections.abc import Sequence

import torch
from torchmetrics.functional.classification import binary_auroc

from imsl.core.runs import Prediction, winner


def accuracy(predictions: Sequence[Prediction]) -> float:
    return sum(prediction.correct for prediction in predictions) / len(predictions)


def auc(predictions: Sequence[Prediction], centred: bool = False) -> float:
    """ROC-AUC pooled over all hypotheses; if `centred`, after taking away each example's mean score."""
    scores, correct = [], []
    for prediction in predictions:
        mean = sum(prediction.scores) / len(prediction.scores) if centred else 0.0
        scores += [score - mean for score in prediction.scores]
        correct += [place in prediction.answers for place in range(len(prediction.scores))]
    # torchmetrics passes scores outside [0, 1] through a sigmoid, where large ones saturate into ties.
    ranks = torch.tensor(scores, dtype=torch.float64).unique(return_inverse=True)[1]
    return float(binary_auroc(ranks.double() / len(ranks), torch.tensor(correct).long()))


def flip_rate(predictions: Sequence[Prediction]) -> float:
    """How often the answer changes when the hypotheses are given in the opposite order."""
    return sum(winner(p.details["swapped_scores"]) != p.prediction for p in predictions) / len(predictions)


def ranking_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    return {
        "accuracy": accuracy(predictions),
        "auc": auc(predictions),
        "centred_auc": auc(predictions, centred=True),
        "flip_rate": flip_rate(predictions),
    }
