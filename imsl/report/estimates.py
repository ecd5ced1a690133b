"""A measured figure with its test and its interval, which agree with each other. See docs/statistics.md."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from scipy import optimize, special, stats

from imsl.data.metrics import Floats

LEVEL = 0.05
POWER = 0.8
FEW_CLUSTERS = 40  # below this, a permutation test must reject too
SIGN_PATTERNS = 4096  # all of them for up to 12 clusters, and else a seeded draw
SAFETY = 0.9  # of the level, since on answers that are right or wrong a t-test rejects in up to 5.3%
SMALLEST_TAIL = 1e-12


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each cluster's sum of the examples' values, and its number of examples."""

    totals: Floats
    sizes: Floats

    def variance(self, mean: float) -> float:
        """Of the measured mean, if the true one is `mean`. Testing with it is a t-test on the clusters' totals."""
        (of_totals, shared), (_, of_sizes) = self._covariance
        return max(0.0, of_totals - 2 * mean * shared + mean**2 * of_sizes)

    @cached_property
    def typical_total(self) -> float:
        """How many examples differ together in a cluster that differs. If none does, whole clusters might."""
        magnitude = np.abs(self.totals).sum()
        return float(max(1.0, (self.totals**2).sum() / magnitude if magnitude > 1e-9 else self.sizes.mean()))

    def permutation_p(self, mean: float) -> float:
        """The two-sided p of flipping the signs of whole clusters."""
        residuals, patterns = self.totals - mean * self.sizes, _sign_patterns(len(self.sizes))
        as_extreme = np.count_nonzero(np.abs(patterns @ residuals) >= abs(residuals.sum()) - 1e-9)
        is_drawn = len(patterns) < 2 ** len(self.sizes)  # the observed pattern then counts as one more draw
        exact_least = 2.0 ** (1 - np.count_nonzero(np.abs(residuals) > 1e-9))
        return float(min(1.0, max(exact_least, (as_extreme + is_drawn) / (len(patterns) + is_drawn))))

    @cached_property
    def _covariance(self) -> list[list[float]]:
        return (np.cov(self.totals, self.sizes) * len(self.sizes) / self.sizes.sum() ** 2).tolist()


@cache
def _sign_patterns(count: int) -> Floats:
    """[patterns, count]. Scipy's null distribution for the rows of an identity matrix is the signs themselves."""
    if count == 1:
        return np.array([[1.0], [-1.0]])
    options = {"permutation_type": "samples", "n_resamples": SIGN_PATTERNS, "batch": 256, "rng": 0}
    return stats.permutation_test((np.eye(count),), np.sum, axis=1, vectorized=True, **options).null_distribution


@dataclass(frozen=True)
class Estimate:
    """A mean or a difference of means.

    Args:
        value: As a fraction.
        sources: Of its error, each as (variance, degrees of freedom): the examples, and then the seeds.
        covers_seeds: Whether every side has several seeds.
        clusters: What the examples' variance comes from.
        is_share: Whether it lies from 0 to 1, as an accuracy does, and not from -1 to 1.

    >>> round(Estimate(0.05, ((1e-4, 99),), covers_seeds=True).interval()[0], 2)
    0.03
    """

    value: float
    sources: tuple[tuple[float, int], ...]
    covers_seeds: bool
    clusters: Clusters | None = field(default=None, compare=False, repr=False)
    is_share: bool = False

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided, against the true value `null`."""
        exact, distance = self._permutation_p(null), abs(self.value - null)
        if exact == 1 or distance <= self._margin(0.5, null):
            return 1.0
        if distance >= self._margin(SMALLEST_TAIL, null):
            return max(exact, 2 * SMALLEST_TAIL)
        bounds = math.log(SMALLEST_TAIL), math.log(0.5)
        log_tail = optimize.brentq(lambda tail: self._margin(math.exp(tail), null) - distance, *bounds, xtol=1e-14)
        return max(exact, 2 * math.exp(log_tail))

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        """The possible values that the test at `level` does not reject."""
        return self._end(0.0 if self.is_share else -1.0, level), self._end(1.0, level)

    def detectable(self, level: float = LEVEL) -> float | None:
        """The smallest true difference that a test at `level` would find four times in five, if there is one."""
        if self.clusters and 2.0 ** (1 - len(self.clusters.sizes)) >= level:
            return None
        smallest = self._margin(level / 2, self.value) + self._margin((1 - POWER) / SAFETY, self.value)
        return smallest if 1e-9 < smallest <= 1 else None  # two systems that always agree show no variance

    def _end(self, bound: float, level: float) -> float:
        def is_rejected(null: float) -> bool:
            return self._permutation_p(null) < level and abs(self.value - null) > self._margin(level / 2, null)

        if not is_rejected(bound):
            return bound
        # Where few clusters differ at all, zero can stand although its neighbours are rejected.
        inside, outside = 0.0 if self.value * bound < 0 and not is_rejected(0.0) else self.value, bound
        while abs(outside - inside) > 1e-7:
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if is_rejected(middle) else (middle, outside)
        return inside

    def _permutation_p(self, null: float) -> float:
        is_few = self.clusters and len(self.clusters.sizes) < FEW_CLUSTERS
        return self.clusters.permutation_p(null) if self.clusters and is_few else 0.0

    def _margin(self, tail: float, null: float) -> float:
        (variance, freedom), *seeds = self.sources
        sources = [(self._example_variance(variance, null), freedom), *seeds]
        # Banerjee's rule, a t quantile for each source. Pooled degrees of freedom reject too often with few seeds.
        return math.sqrt(sum(variance * special.stdtrit(freedom, SAFETY * tail) ** 2 for variance, freedom in sources))

    def _example_variance(self, measured: float, null: float) -> float:
        """As in a score test, the variance that the examples would give if the true value were `null`."""
        if self.clusters is None:
            return measured
        size, at_value = self.clusters.sizes.sum(), self.clusters.variance(self.value)
        variance = max(0.0, measured + self.clusters.variance(null) - at_value)
        if self.is_share:  # Wilson's variance, for the effective number of examples
            effective = self.value * (1 - self.value) / at_value if at_value > 1e-12 else len(self.clusters.sizes)
            return variance + max(0.0, null * (1 - null) / max(1.0, effective) - at_value)
        # A difference d has a variance of at least |d|(1 - |d|). So a few clusters that behave alike are no certainty.
        floor_at_null, floor_at_value = (abs(d) * (1 - abs(d)) for d in (null, self.value))
        return variance + max(0.0, floor_at_null - floor_at_value) * self.clusters.typical_total / size
