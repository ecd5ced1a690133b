"""Contrast sets (Kaushik et al. 2020): groups of examples that differ a little, and in their labels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from imsl.data.probabilities import log_probabilities
from imsl.data.runs import Prediction
from imsl.data.splits import CONTRAST_SPLITS

Group = Sequence[Prediction]
GroupMetric = Callable[[Group], float]


def is_contrast(name: str) -> bool:
    """Of a split or a predictions file, such as `contrast_dev.swap`."""
    return name.partition(".")[0] in CONTRAST_SPLITS


def contrast_groups(predictions: Sequence[Prediction]) -> dict[str, Group]:
    """The groups whose examples differ in their label. In a contrast split, a cluster is a group."""
    groups = defaultdict(list)
    for prediction in predictions:
        if prediction.label is not None:
            groups[prediction.cluster].append(prediction)
    return {key: group for key, group in sorted(groups.items()) if len(set(map(_right_option, group))) > 1}


def all_right(group: Group) -> float:
    return float(all(prediction.correct for prediction in group))


def ordered_share(group: Group) -> float:
    """Of the pairs with two labels: are the odds of one label against the other higher where it is right?

    No threshold can change that. A tie is the wrong order.
    """
    rated = [_Rated(_right_option(one), _log_probability_by_option(one), one.correct) for one in group]
    pairs = [(one, other) for one, other in combinations(rated, 2) if one.right != other.right]
    return float(np.mean([_is_in_order(one, other) for one, other in pairs]))


class _Rated(NamedTuple):
    right: object  # the right option
    log_probabilities: dict[object, float]  # by option
    is_correct: bool | None


def _is_in_order(one: _Rated, other: _Rated) -> bool:
    ours = one.log_probabilities
    theirs = other.log_probabilities
    if one.right not in theirs or other.right not in ours:
        # Rows that a column links may have other candidates. Without odds to compare, both must be right.
        return bool(one.is_correct and other.is_correct)
    return ours[one.right] - ours[other.right] > theirs[one.right] - theirs[other.right]


GROUP_METRICS: dict[str, GroupMetric] = {"pair_accuracy": all_right, "ordered_share": ordered_share}


def contrast_metrics(predictions: Sequence[Prediction]) -> dict[str, float]:
    """Each group counts once."""
    groups = contrast_groups(predictions).values()
    return {name: float(np.mean(list(map(metric, groups)))) for name, metric in GROUP_METRICS.items() if groups}


def _options(prediction: Prediction) -> Sequence[object]:
    """What each score stands for. The rows of one group may list their candidates in different orders."""
    return prediction.details.get("candidates") or range(len(prediction.scores))


def _right_option(prediction: Prediction) -> object:
    return _options(prediction)[prediction.label or 0]


def _log_probability_by_option(prediction: Prediction) -> dict[object, float]:
    values = log_probabilities(prediction.scores, is_choice="candidates" in prediction.details)
    return dict(zip(_options(prediction), values.tolist(), strict=True))
