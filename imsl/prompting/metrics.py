"""The figures of a language model's run, among them its bias towards an option's place."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from imsl.data.metrics import accuracy, macro_f1, multiclass_metrics
from imsl.data.runs import Prediction, winner
from imsl.prompting.scores import STORED_NAMES


def language_model_metrics(predictions: Sequence[Prediction], has_classes: bool) -> dict[str, float]:
    """Those of one predictions file, whether the model replied in words or was scored by likelihood."""
    figures = {"accuracy": float(accuracy(predictions).mean())}
    if "reply" in predictions[0].details:
        figures |= _reply_metrics(predictions, has_classes)
    else:
        figures |= _likelihood_metrics(predictions, has_classes)

    rotated = [prediction for prediction in predictions if "rotated_predictions" in prediction.details]
    if "reply" in predictions[0].details:
        # An unreadable reply is no change of answer, and without it the other rotations do not cover the places evenly.
        rotated = [prediction for prediction in rotated if None not in prediction.details["rotated_predictions"]]
    return figures | (_place_metrics(rotated) if rotated else {})


def _reply_metrics(predictions: Sequence[Prediction], has_classes: bool) -> dict[str, float]:
    figures = {"macro_f1": macro_f1(predictions)} if has_classes else {}
    figures["unparsable_rate"] = fmean(prediction.prediction is None for prediction in predictions)
    return figures


def _likelihood_metrics(predictions: Sequence[Prediction], has_classes: bool) -> dict[str, float]:
    figures = multiclass_metrics(predictions) if has_classes else {}
    for name in STORED_NAMES.values():
        field = f"{name}_scores"
        if field in predictions[0].details:
            figures[f"{name}_accuracy"] = fmean(winner(p.details[field]) in p.answers for p in predictions)
    return figures


def _place_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Over all rotations each option stands in each place once, so a model without bias picks all places alike."""
    width = max(len(prediction.scores) for prediction in predictions)
    picked = np.zeros(width)
    expected = np.zeros(width)
    for prediction in predictions:
        count = len(prediction.scores)
        for rotation, option in enumerate(prediction.details["rotated_predictions"]):
            if option is not None:
                picked[(option - rotation) % count] += 1
                expected[:count] += 1 / count

    figures = {"flip_rate": fmean(len(set(p.details["rotated_predictions"])) > 1 for p in predictions)}
    total = picked.sum()
    if total:
        figures["place_bias"] = float(np.abs(picked - expected).sum() / (2 * total))
        for place, times in enumerate(picked, 1):
            figures[f"place_{place}_rate"] = float(times / total)
    return figures
