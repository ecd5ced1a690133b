"""From a model's probabilities to a yes or a no, by the same rule for `imsl probe` and `context_probe.probe`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from context_probe.records import IdiomPair
from imsl.data.protocols import Predictor
from imsl.data.runs import Prediction
from imsl.errors import InputError

Rule = Literal["argmax", "threshold"]
Texts = tuple[str, ...]

SUM_TOLERANCE = 0.02  # half precision and rounded answers do not add up to exactly 1
_WANTED = "For each input, return the probability of label 1, or that of each class."


def no_and_yes(probabilities: Sequence[float], positive: int, rule: Rule) -> tuple[float, float]:
    """The two scores of a prediction. Under `argmax` yes must beat each other class, under `threshold` their sum."""
    others = [*probabilities[:positive], *probabilities[positive + 1 :]]
    return max(others) if rule == "argmax" else sum(others), probabilities[positive]


def ask(
    predict: Predictor,
    examples: Mapping[str, Sequence[IdiomPair]],
    batch_size: int,
    positive: int | None,
    rule: Rule,
    classes: Sequence[str] = (),
) -> dict[str, list[Prediction]]:
    """The predictions for each list of `examples`. `predict` sees each distinct input once.

    With `classes`, it must give the probability of each, and they are not merged into yes and no.
    """
    distinct = list(dict.fromkeys(example.texts for members in examples.values() for example in members))
    scores: dict[Texts, tuple[float, ...]] = {}
    for start in range(0, len(distinct), batch_size):
        batch = distinct[start : start + batch_size]
        for texts, row in zip(batch, _probabilities(predict(list(batch)), batch), strict=True):
            if classes and len(row) != len(classes):
                raise InputError(f"predict returned {len(row)} classes. Return these, in order: {', '.join(classes)}.")
            if not classes and ((positive is None and len(row) > 2) or (positive or 0) >= len(row)):
                raise InputError(f"predict returned {len(row)} classes. Give positive_class: which means yes, from 0.")
            scores[texts] = tuple(row) if classes else no_and_yes(row, 1 if positive is None else positive, rule)
    return {name: [e.prediction(scores[e.texts]) for e in members] for name, members in examples.items()}


def _probabilities(returned: Any, batch: Sequence[Texts]) -> Iterator[list[float]]:
    """Of each class, for each input."""
    try:
        # `tolist` also reads a tensor that needs gradients or lies on a GPU.
        values = np.array([item.tolist() if hasattr(item, "tolist") else item for item in returned])
    except (TypeError, ValueError):
        values = np.array(None)
    if values.dtype.kind not in "biuf" or isinstance(returned, Mapping):
        raise InputError(f"predict returned {repr(returned)[:100]}, which is not a list of numbers. {_WANTED}")
    if values.ndim > 2 or len(values) != len(batch) or not values.size:
        raise InputError(f"predict returned the shape {values.shape} for {len(batch)} inputs. {_WANTED}")
    for texts, row in zip(batch, values.astype(float).reshape(len(batch), -1).tolist(), strict=True):
        classes = [1 - row[0], row[0]] if len(row) == 1 else row
        if not (all(0 <= value <= 1 for value in classes) and abs(sum(classes) - 1) <= SUM_TOLERANCE):
            raise InputError(
                f"predict returned {row} for {repr(texts)[:200]}. Probabilities lie between 0 and 1, and those of all "
                "classes add up to 1. Apply a softmax or a sigmoid to logits."
            )
        yield classes
