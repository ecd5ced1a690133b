"""Macro-F1 as one value for each example, so that it is tested like an accuracy. See docs/reference/statistics.md."""

import numpy as np
from numpy.typing import NDArray

from imsl.data.metrics import Floats

Codes = NDArray[np.intp]


def macro_f1_by_example(labels: Codes, answers: Codes, classes: int) -> Floats:
    """Values whose mean is the macro-F1, and whose variance is that of the jackknife.

    Macro-F1 is no mean over examples. But each example's jackknife pseudo-value says how much the figure would move
    without it, and those can be paired, clustered and averaged over seeds like any other values.

    Args:
        labels: Each example's class, from 0.
        answers: The class that was answered. A tie or an unreadable reply has the number `classes`.
        classes: How many there are.

    >>> float(macro_f1_by_example(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]), 2).mean().round(3))
    0.733
    """
    is_right = labels == answers
    hits = np.bincount(labels[is_right], minlength=classes)
    sizes = np.bincount(labels, minlength=classes) + np.bincount(answers, minlength=classes + 1)[:classes]
    figure = _macro_f1(hits, sizes)
    if len(labels) == 1:
        return np.array([figure])

    # Examples with the same label and answer have the same effect, so each such cell is left out only once.
    cells, cell_of_example = np.unique(labels * (classes + 1) + answers, return_inverse=True)
    without_cell = np.empty(len(cells))
    for number, cell in enumerate(cells):
        label, answer = divmod(cell, classes + 1)
        fewer_hits, fewer_sizes = hits.copy(), sizes.copy()
        fewer_sizes[label] -= 1
        if answer < classes:
            fewer_sizes[answer] -= 1
        if answer == label:
            fewer_hits[label] -= 1
        without_cell[number] = _macro_f1(fewer_hits, fewer_sizes)

    without_example = without_cell[cell_of_example]
    return figure + (len(labels) - 1) * (without_example.mean() - without_example)


def _macro_f1(hits: Codes, sizes: Codes) -> float:
    """Over the classes that occur. A class's size is how often it is the label, plus how often it is the answer."""
    occurs = sizes > 0
    return float((2 * hits[occurs] / sizes[occurs]).mean())
