"""Whether a model's answers beat chance, or fall below it. See docs/reference/statistics.md."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from imsl.data.metrics import Floats, above_chance, accuracy
from imsl.data.runs import Prediction
from imsl.report.baselines import Baselines
from imsl.report.clusters import Clusters
from imsl.report.estimates import LEVEL, Estimate
from imsl.report.statistics import Sample, estimate

SMALL_VARIANCE = 10  # of the number of right answers. Below it, the test of kappa needs a continuity correction


class Standing(Enum):
    """Where a model stands against chance, in the words that reports use."""

    ABOVE = "above chance"
    BORDERLINE = "too close to chance to call"  # its interval lies above chance, but the test is stricter
    UNCLEAR = "not shown to beat chance"
    BELOW = "below chance"


@dataclass(frozen=True)
class ChanceTest:
    """A model's accuracy against chance.

    Args:
        accuracy: With the interval that reports show.
        chance: The accuracy that it is tested against.
        p_value: Two-sided. It is about these trained models, so their seeds are averaged.
        guessing: What picking each answer at random gets.
        is_shuffled: Whether `chance` is what its own answers would get in a random order, and not `guessing`.
    """

    accuracy: Estimate
    chance: float
    p_value: float
    guessing: float
    is_shuffled: bool

    @cached_property
    def standing(self) -> Standing:
        low, high = self.accuracy.interval()
        if high < max(self.chance, self.guessing) - 1e-9:
            return Standing.BELOW
        if self.p_value < LEVEL:
            return Standing.ABOVE if self.accuracy.value > self.chance else Standing.BELOW
        return Standing.BORDERLINE if low > max(self.chance, self.guessing) else Standing.UNCLEAR

    @property
    def beats_chance(self) -> bool:
        return self.standing is Standing.ABOVE


def against_chance(
    runs: Iterable[Sequence[Prediction]], *, has_classes: bool, allows_for_places: bool = True
) -> ChanceTest | None:
    """Test a model on the labelled examples that all its runs have, if there are any.

    Args:
        runs: The predictions of each seed.
        has_classes: Whether the model names a class, or else chooses among each example's own candidates.
        allows_for_places: Whether a model that chooses must also beat what its liking for a candidate's place gets.
    """
    by_id = [{p.id: p for p in run if p.label is not None} for run in runs]
    ids = sorted(set.intersection(*map(set, by_id))) if by_id else []
    rows = [[run[id] for id in ids] for run in by_id]
    right = Sample.of(dict(enumerate(rows)), accuracy)
    if right is None:
        return None
    if has_classes:
        classes = len(rows[0][0].scores)
        labels = np.array([p.label for p in rows[0]])
        answers = [[classes if p.prediction is None else p.prediction for p in row] for row in rows]
        return classes_against_chance(right, labels, np.array(answers), classes)
    if not rows[0][0].scores:
        return choices_against_chance(right, Baselines.of_open_questions(rows[0]).chance / 100, shuffled=0)
    guessing = fmean(len(p.answers) / len(p.scores) for p in rows[0])
    shuffled = right.mean - fmean(above_chance(row).mean() for row in rows) if allows_for_places else 0
    return choices_against_chance(right, guessing, shuffled)


def choices_against_chance(right: Sample, guessing: float, shuffled: float) -> ChanceTest:
    """The binomial test against guessing.

    A liking for the position where the right candidate mostly stands beats guessing too. So the model must also beat
    `shuffled`, which is what its answers would get in a random order.
    """
    figure = estimate(right)
    test = ChanceTest(figure, guessing, _binomial_p(right, guessing), guessing, is_shuffled=False)
    if shuffled > guessing + 1e-9 and test.standing in (Standing.ABOVE, Standing.BORDERLINE):
        stricter = ChanceTest(figure, shuffled, _binomial_p(right, shuffled), guessing, is_shuffled=True)
        if not stricter.beats_chance:
            return stricter
    return test


def classes_against_chance(
    right: Sample, labels: NDArray[np.intp], answers: NDArray[np.intp], classes: int
) -> ChanceTest:
    """The test against the same answers in a random order: Fisher's for two classes, and else that of Cohen's kappa.

    `answers` is `[seeds, examples]`. An answer that is tied or could not be read has the number `classes`.
    """
    table = np.zeros((classes + 1, classes + 1))  # the mean seed's counts, by [label, answer]
    for row in answers:
        np.add.at(table, (labels, row), 1)
    table /= len(answers)
    label_shares, answer_shares = table.sum(axis=1) / len(labels), table.sum(axis=0) / len(labels)
    shuffled = float(label_shares @ answer_shares)

    # What is left of being right once a common label and a common answer are allowed for.
    residuals = right.values - answer_shares[labels] - label_shares[answers] + shuffled
    table /= _clusters(right).design_effect(residuals)
    if classes == 2 and not table[:, classes].any():
        p_value = float(stats.fisher_exact(np.rint(table[:2, :2]).astype(int)).pvalue)
    else:
        p_value = _kappa_p(table)
    return ChanceTest(estimate(right), shuffled, p_value, 1 / classes, is_shuffled=True)


def _clusters(sample: Sample) -> Clusters:
    return Clusters.of(sample.clusters, len(sample.ids))


def _binomial_p(right: Sample, chance: float) -> float:
    size = len(right.ids) / _clusters(right).design_effect(right.values - chance)
    hits, misses = round(size * right.mean), round(size * (1 - right.mean))
    if hits + misses == 0:
        return 1.0
    return float(stats.binomtest(hits, hits + misses, min(1.0, chance)).pvalue)


def _kappa_p(table: Floats) -> float:
    """The z-test of Fleiss, Cohen and Everitt (1969), written for the number of right answers."""
    size = table.sum()
    label_shares, answer_shares = table.sum(axis=1) / size, table.sum(axis=0) / size
    shuffled = label_shares @ answer_shares
    variance = size * (shuffled + shuffled**2 - (label_shares * answer_shares) @ (label_shares + answer_shares))
    if variance < 1e-9:  # one answer, or one label, for every example
        return 1.0
    surplus = abs(table.trace() - size * shuffled)
    if variance < SMALL_VARIANCE:
        surplus = max(0.0, surplus - 0.5)
    return float(2 * special.ndtr(-surplus / math.sqrt(variance)))
