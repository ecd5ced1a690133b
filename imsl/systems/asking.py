"""Asking a user's function about examples, and checking what it returns."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from imsl.config.schema import Rule
from imsl.data.examples import Example
from imsl.errors import InputError

# Is given a list of inputs, and returns scores for each. docs/reference/library.md has the inputs of each shape.
Predictor = Callable[[list[Any]], Any]
Scores = tuple[float, ...]

SUM_TOLERANCE = 0.02  # half precision and rounded answers do not add up to exactly 1
_WANTED = "For each input, return the probability of label 1, or that of each class."


def no_and_yes(probabilities: Sequence[float], positive: int, rule: Rule) -> tuple[float, float]:
    """The two scores of a prediction, from the probabilities of any number of classes.

    Under the rule `argmax`, the class `positive` must beat each other one. Under `threshold`, it must beat their sum.
    """
    others = [*probabilities[:positive], *probabilities[positive + 1 :]]
    no = max(others) if rule == "argmax" else sum(others)
    return no, probabilities[positive]


@dataclass(frozen=True)
class Asker:
    """Gives a function each distinct input once.

    Args:
        predict: The function.
        batch_size: The most inputs in one call.
        classes: If they are given, the function must return the probability of each. If not, its classes are merged
            into no and yes.
        positive: Which of the function's classes means yes. It is needed where there are more than two.
        rule: How they are merged. See `no_and_yes`.
    """

    predict: Predictor
    batch_size: int
    classes: Sequence[str] = ()
    positive: int | None = None
    rule: Rule = "argmax"

    def scores(self, examples: Sequence[Example]) -> list[Scores]:
        """For each example, one for each of its candidates or classes."""
        inputs = [_input_of(example) for example in examples]
        distinct = list(dict.fromkeys(inputs))
        is_choice = any(example.candidates for example in examples)

        by_input: dict[Any, Scores] = {}
        for start in range(0, len(distinct), self.batch_size):
            batch = distinct[start : start + self.batch_size]
            returned = self.predict(list(batch))
            if is_choice:
                rows = _candidate_scores(returned, batch)
            else:
                rows = [self._class_scores(row) for row in _probabilities(returned, batch)]
            by_input.update(zip(batch, rows, strict=True))
        return [by_input[key] for key in inputs]

    def _class_scores(self, probabilities: Sequence[float]) -> Scores:
        count = len(probabilities)
        if self.classes:
            if count != len(self.classes):
                wanted = ", ".join(self.classes)
                raise InputError(f"predict returned {count} classes. Return these, in order: {wanted}.")
            return tuple(probabilities)

        positive = 1 if self.positive is None else self.positive
        if positive >= count or (self.positive is None and count > 2):
            raise InputError(f"predict returned {count} classes. Give positive_class: which means yes, from 0.")
        return no_and_yes(probabilities, positive, self.rule)


def _input_of(example: Example) -> tuple[Any, ...]:
    """Its texts. A choice always has two, of which either may be empty, and then its candidates."""
    if not example.candidates:
        return example.texts
    return *(*example.texts, "", "")[:2], example.candidates


def _candidate_scores(returned: Any, batch: Sequence[tuple[Any, ...]]) -> list[Scores]:
    try:
        rows = [tuple(map(float, row)) for row in returned]
    except (TypeError, ValueError):
        rows = []
    is_finite = all(math.isfinite(score) for row in rows for score in row)
    wanted_sizes = [len(candidates) for _, _, candidates in batch]
    if not is_finite or [len(row) for row in rows] != wanted_sizes:
        raise InputError(
            f"predict returned {repr(returned)[:100]}. For each input, return a number for each candidate."
        )
    return rows


def _probabilities(returned: Any, batch: Sequence[tuple[Any, ...]]) -> Iterator[list[float]]:
    """For each input, the probability of each class."""
    try:
        # `tolist` also reads a tensor that needs gradients or lies on a GPU.
        values = np.array([item.tolist() if hasattr(item, "tolist") else item for item in returned])
    except (TypeError, ValueError):
        values = np.array(None)
    if values.dtype.kind not in "biuf" or isinstance(returned, Mapping):
        raise InputError(f"predict returned {repr(returned)[:100]}, which is not a list of numbers. {_WANTED}")
    if values.ndim > 2 or len(values) != len(batch) or not values.size:
        raise InputError(f"predict returned the shape {values.shape} for {len(batch)} inputs. {_WANTED}")

    rows = values.astype(float).reshape(len(batch), -1).tolist()
    for texts, row in zip(batch, rows, strict=True):
        # A single number is the probability of label 1.
        probabilities = [1 - row[0], row[0]] if len(row) == 1 else row
        are_in_range = all(0 <= value <= 1 for value in probabilities)
        if not (are_in_range and abs(sum(probabilities) - 1) <= SUM_TOLERANCE):
            raise InputError(
                f"predict returned {row} for {repr(texts)[:200]}. Probabilities lie between 0 and 1, and those of all "
                "classes add up to 1. Apply a softmax or a sigmoid to logits."
            )
        yield probabilities
