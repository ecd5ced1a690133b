"""Moving a classifier's threshold after training, by an offset for the log-probability of each class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imsl.data.contrast import contrast_groups
from imsl.data.metrics import Floats
from imsl.data.probabilities import log_probabilities
from imsl.data.runs import Prediction, winner

MOST_CLASSES = 20
ROUNDS = 3
OFFSETS = sorted(np.linspace(-12, 12, 241), key=abs)  # so the smallest of equally good ones wins


def best_offsets(contrast: Sequence[Prediction]) -> Floats:
    """Those that get the most groups wholly right. With several classes, each is tried in turn."""
    groups = list(contrast_groups(contrast).values())
    scores = np.array([log_probabilities(p.scores, is_choice=False) for group in groups for p in group])
    labels = np.array([p.label for group in groups for p in group])
    members = np.repeat(np.arange(len(groups)), [len(group) for group in groups])

    def groups_right(offsets: Floats) -> int:
        return len(groups) - len(np.unique(members[(scores + offsets).argmax(1) != labels]))

    best = np.zeros(scores.shape[1])
    for _ in range(ROUNDS):
        for index in range(len(best)):
            best = max((best + offset * np.eye(len(best))[index] for offset in OFFSETS), key=groups_right)
    return best


def shifted(predictions: Sequence[Prediction], offsets: Floats) -> list[Prediction]:
    """Only the answers change. The scores keep their order anyway."""
    return [replace(p, prediction=winner(log_probabilities(p.scores, is_choice=False) + offsets)) for p in predictions]
