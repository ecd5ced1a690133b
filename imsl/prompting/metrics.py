"""The figures of a language model's run, among them its bias towards an option's place."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from imsl.data.metrics import accuracy, macro_f1, multiclass_metrics
from imsl.data.runs import Prediction, winner


def language_model_metrics(predictions: Sequence[Prediction], has_classes: bool) -> dict[str, float]:
    details, figures = predictions[0].details, {"accuracy": float(accuracy(predictions).mean())}
    if "reply" in details:
        figures |= {"macro_f1": macro_f1(predictions)} if has_classes else {}
        figures["unparsable_rate"] = fmean(p.prediction is None for p in predictions)
        # An unreadable reply is no change of answer, and without it the other rotations do not cover the places evenly.
        predictions = [p for p in predictions if None not in p.details.get("rotated_predictions", ())]
        if not predictions:
            return figures
    else:
        figures = multiclass_metrics(predictions) if has_classes else figures
        for kind in ("plain", "normalised"):
            figures[f"{kind}_accuracy"] = fmean(winner(p.details[f"{kind}_scores"]) in p.answers for p in predictions)
    rotated = [prediction for prediction in predictions if "rotated_predictions" in prediction.details]
    return figures | (_place_metrics(rotated) if rotated else {})


def _place_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Over all rotations each option stands in each place once, so a model without bias picks all places alike."""
    width = max(len(p.scores) for p in predictions)
    picked, expected = np.zeros(width), np.zeros(width)
    for prediction in predictions:
        count = len(prediction.scores)
        for rotation, option in enumerate(prediction.details["rotated_predictions"]):
            if option is not None:
                picked[(option - rotation) % count] += 1
                expected[:count] += 1 / count
    figures = {"flip_rate": fmean(len(set(p.details["rotated_predictions"])) > 1 for p in predictions)}
    if total := picked.sum():
        figures["place_bias"] = float(np.abs(picked - expected).sum() / (2 * total))
        figures |= {f"place_{place}_rate": float(count / total) for place, count in enumerate(picked, 1)}
    return figures


def rotated_back(places: Sequence[int | None], count: int) -> dict[str, list[int | None]]:
    """A prediction's field that says which option was chosen in each rotation, if there were several."""
    options = [None if place is None else (place + rotation) % count for rotation, place in enumerate(places)]
    return {"rotated_predictions": options} if len(places) > 1 else {}
