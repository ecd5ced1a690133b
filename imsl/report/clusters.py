"""How much a set of examples can tell when some of them depend on each other. See docs/reference/statistics.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import signal, stats

from imsl.data.metrics import Floats

SIGN_PATTERNS = 4096  # all of them for up to 12 clusters, and else a seeded draw
ROUNDING = 1e-9  # a difference this small comes from floating point alone


@dataclass(frozen=True, eq=False)
class Clusters:
    """The examples' division into clusters. `codes` gives each example the number of its cluster, from 0."""

    codes: NDArray[np.intp]

    @classmethod
    def of(cls, names: Sequence[str] | None, examples: int) -> "Clusters":
        """Without names, each example is a cluster of its own."""
        if names is None:
            return cls(np.arange(examples))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        return cls(np.array([numbers[name] for name in names]))

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes)

    @property
    def count(self) -> int:
        return len(self.sizes)

    @cached_property
    def effective_count(self) -> float:
        """How many clusters of equal size these are worth (Kish)."""
        return float(len(self.codes) ** 2 / (self.sizes @ self.sizes))

    def totals(self, values: Floats) -> Floats:
        """Each cluster's sum of its examples' values."""
        return np.bincount(self.codes, values).astype(float)

    def variance_of_mean(self, values: Floats) -> float:
        """The usual cluster-robust estimate. One cluster shows no variance."""
        if self.count == 1:
            return 0.0
        residuals = self.totals(values - values.mean())
        return float(residuals @ residuals) / len(values) ** 2 * self.count / (self.count - 1)

    def effective_size(self, values: Floats, unit_variance: float) -> float:
        """How many independent answers, each with `unit_variance`, would give as exact a mean as `values` do.

        For answers that are right or wrong and have no clusters, that is their number.
        """
        if self.count == 1 or np.ptp(values) < ROUNDING:
            return self.effective_count  # nothing shows that a cluster tells more than one example does
        residuals = values - values.mean()
        # A large cluster pulls the mean towards itself, and so hides its own residual. The jackknife undoes that.
        leverage = (1 - 1 / self.count) / (1 - self.sizes / len(values))
        totals = self.totals(residuals) * leverage
        squares = max(totals @ totals, residuals @ residuals)  # clusters never add information
        return max(1.0, float(unit_variance * len(values) ** 2 / squares))

    def design_effect(self, residuals: Floats) -> float:
        """By how much the clusters multiply the variance of a sum, and at least 1.

        `residuals` is `[seeds, examples]`, and has a mean of zero if the tested hypothesis is true.
        """
        if np.abs(residuals).max() < ROUNDING:
            return 1.0
        totals = self.totals(residuals.mean(axis=0))
        if_independent = (residuals**2).sum(axis=1).mean()
        return max(1.0, float(totals @ totals / if_independent))

    def sign_flip_p(self, differences: Floats) -> float:
        """The two-sided p of flipping the signs of whole clusters. Without clusters it is McNemar's exact test."""
        totals = self.totals(differences)
        totals = totals[np.abs(totals) > ROUNDING]
        if len(totals) < 2:
            return 1.0
        whole = np.rint(totals)
        if np.abs(totals - whole).max() < ROUNDING:
            return _flip_whole_numbers(whole.astype(int))
        return _flip_fractions(totals)


def _flip_whole_numbers(totals: NDArray[np.int64]) -> float:
    """Exact for any number of totals: the sum of the positive ones is a sum of scaled binomials."""
    chances = np.ones(1)
    for size, count in zip(*np.unique(np.abs(totals), return_counts=True), strict=True):
        scaled = np.zeros(size * count + 1)
        scaled[::size] = _fair_binomial(int(count))
        chances = signal.convolve(chances, scaled)
    smaller_side = min(totals[totals > 0].sum(), -totals[totals < 0].sum())
    return float(np.clip(2 * chances[: smaller_side + 1].sum(), 0, 1))


@cache
def _fair_binomial(count: int) -> Floats:
    return stats.binom.pmf(np.arange(count + 1), count, 0.5)


def _flip_fractions(totals: Floats) -> float:
    patterns = _sign_patterns(len(totals))
    as_extreme = np.count_nonzero(np.abs(patterns @ totals) >= abs(totals.sum()) - ROUNDING)
    if len(patterns) == 2 ** len(totals):
        return float(as_extreme / len(patterns))
    return float((as_extreme + 1) / (len(patterns) + 1))  # the observed signs count as one more draw


@cache
def _sign_patterns(count: int) -> Floats:
    """[patterns, count]. Scipy's null distribution for the rows of an identity matrix is the signs themselves."""
    options = {"permutation_type": "samples", "n_resamples": SIGN_PATTERNS, "batch": 256, "rng": 0}
    return stats.permutation_test((np.eye(count),), np.sum, axis=1, vectorized=True, **options).null_distribution
