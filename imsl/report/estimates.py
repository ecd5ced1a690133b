"""A measured figure with its test and its interval, which agree with each other. See docs/reference/statistics.md.

Both come from a score test. With one seed and no clusters, an accuracy thus gets Wilson's interval, and a difference
gets McNemar's test and Tango's interval.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import optimize, special

from imsl.data.metrics import Floats
from imsl.report.clusters import Clusters

LEVEL = 0.05
POWER = 0.8
FEW_CLUSTERS = 40  # below this, a difference must pass the exact test too
SMALLEST_TAIL, LARGEST_TAIL = 1e-50, 0.5 - 1e-7  # between which a p-value is searched for
PRECISION = 1e-9  # of an interval's ends


@dataclass(frozen=True, eq=False)
class Examples:
    """The examples behind a figure.

    Args:
        values: One for each example, as the mean over the seeds.
        clusters: Which of them depend on each other.
        counted_with_seeds: The part of their mean's variance that the variance between seeds holds too.
    """

    values: Floats
    clusters: Clusters
    counted_with_seeds: float = 0.0

    @cached_property
    def gained(self) -> float:
        """Of a difference, the share of the examples that only the first system gets right."""
        return float(np.maximum(self.values, 0).mean())

    @cached_property
    def lost(self) -> float:
        """Of a difference, the share of the examples that only the second system gets right."""
        return float(np.maximum(-self.values, 0).mean())

    @property
    def are_plain(self) -> bool:
        """Whether they are independent, and each is simply right or wrong."""
        return self.clusters.count == len(self.values) and bool(np.isin(self.values, (-1, 0, 1)).all())


@dataclass(frozen=True)
class Estimate:
    """A mean or a difference of means.

    Args:
        value: As a fraction.
        sources: Of its error, each as (variance, degrees of freedom): the examples, and then the seeds.
        covers_seeds: Whether every side has several seeds.
        examples: With these, the examples' variance is that at the tested value, and not the one in `sources`.
        is_share: Whether it lies from 0 to 1, as an accuracy does, and not from -1 to 1.

    >>> round(Estimate(0.05, ((1e-4, 99),), covers_seeds=True).interval()[0], 2)
    0.03
    """

    value: float
    sources: tuple[tuple[float, int], ...]
    covers_seeds: bool
    examples: Examples | None = field(default=None, compare=False, repr=False)
    is_share: bool = False

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided, against the true value `null`."""
        if null != 0 or self._exact_p is None:
            return self._score_p(null)
        if self.examples and self.examples.are_plain and len(self.sources) == 1:
            return self._exact_p
        return max(self._exact_p, self._score_p(null))

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        """The range of the possible values that the test at `level` does not reject."""
        margin = self._margin(level / 2)
        low = self._end(0.0 if self.is_share else -1.0, margin)
        high = self._end(1.0, margin)
        if self._exact_p is not None and self._exact_p >= level:
            return min(low, 0.0), max(high, 0.0)
        return low, high

    def detectable(self, level: float = LEVEL) -> float | None:
        """The smallest true difference that a test at `level` would find four times in five, if there is one."""
        if self.examples and 2.0 ** (1 - self.examples.clusters.count) >= level:
            return None
        smallest = self._margin(level / 2)(self.value) + self._margin(1 - POWER)(self.value)
        if smallest <= 1e-6:  # two systems that always agree show no variance
            return None
        if self.examples:
            # Systems that truly differ by d disagree on a share of at least d, however seldom these two did.
            quantiles = self._example_quantile(level / 2) + self._example_quantile(1 - POWER)
            smallest = max(smallest, quantiles**2 / self._effective_size)
        return smallest if smallest <= 1 else None

    @cached_property
    def _exact_p(self) -> float | None:
        """Of no difference, where there are too few clusters to trust the score test alone."""
        if self.is_share or self.examples is None or self.examples.clusters.count >= FEW_CLUSTERS:
            return None
        return self.examples.clusters.sign_flip_p(self.examples.values)

    def _score_p(self, null: float) -> float:
        def slack(log_tail: float) -> float:
            return self._margin(math.exp(log_tail))(null) - abs(self.value - null)

        smallest, largest = math.log(SMALLEST_TAIL), math.log(LARGEST_TAIL)
        if slack(largest) >= -PRECISION:
            return 1.0
        if slack(smallest) <= 0:
            return 2 * SMALLEST_TAIL
        return 2 * math.exp(optimize.brentq(slack, smallest, largest))

    def _end(self, bound: float, margin: Callable[[float], float]) -> float:
        """The value nearest to `bound` that is not rejected."""

        def is_rejected(null: float) -> bool:
            return abs(self.value - null) > margin(null)

        if not is_rejected(bound):
            return bound
        inside, outside = self.value, bound
        while abs(outside - inside) > PRECISION:
            middle = (inside + outside) / 2
            if is_rejected(middle):
                outside = middle
            else:
                inside = middle
        return inside

    def _margin(self, tail: float) -> Callable[[float], float]:
        """For each true value, the distance that the measured one exceeds on one side with the probability `tail`."""
        # Banerjee's rule, a quantile for each source. Pooled degrees of freedom reject too often with few seeds.
        quantile = self._example_quantile(tail)
        of_seeds = self.squared_margin_of_seeds(tail, quantile)
        return lambda null: math.sqrt(self._example_variance(null) * quantile**2 + of_seeds)

    def squared_margin_of_seeds(self, tail: float, example_quantile: float) -> float:
        """What the seeds add to the squared margin of the examples."""
        measured = sum(variance * _t_quantile(freedom, tail) ** 2 for variance, freedom in self.sources[1:])
        # A few seeds may have equal means by luck. They must still give back what was taken from the examples for them.
        taken = self.examples.counted_with_seeds * example_quantile**2 if self.examples else 0.0
        return max(measured, taken)

    def _example_quantile(self, tail: float) -> float:
        """The normal one, widened as far as the effective size is itself an estimate (after Korn and Graubard)."""
        if self.examples is None:
            return _t_quantile(self.sources[0][1], tail)
        normal = -float(special.ndtri(tail))
        clusters = self.examples.clusters.effective_count
        if self._effective_size <= clusters + 1e-6:  # it counts no cluster for more than one example
            return normal
        return normal * _t_margin(clusters, tail) / _t_margin(self._effective_size, tail)

    def _example_variance(self, null: float) -> float:
        """The variance that the examples would give the figure if its true value were `null`."""
        if self.examples is None:
            return self.sources[0][0]
        return max(0.0, self._unit_variance(null) / self._effective_size - self.examples.counted_with_seeds)

    @cached_property
    def _effective_size(self) -> float:
        assert self.examples is not None
        return self.examples.clusters.effective_size(self.examples.values, self._unit_variance(self.value))

    def _unit_variance(self, null: float) -> float:
        """Of one answer, or of one difference between two answers, if the true mean were `null`."""
        assert self.examples is not None
        if self.is_share:
            return null * (1 - null)
        # Tango (1998): the likeliest share of lost examples at that mean is the larger root of a quadratic.
        gained, lost = self.examples.gained, self.examples.lost
        linear = (2 - gained + lost) * null - gained - lost
        discriminant = max(0.0, linear**2 + 8 * lost * null * (1 - null))
        likeliest_lost = (math.sqrt(discriminant) - linear) / 4
        return 2 * likeliest_lost + null * (1 - null)


def _t_margin(size: float, tail: float) -> float:
    """That of a t-test on `size` values, in standard errors that lack Bessel's correction."""
    size = max(2.0, size)
    return _t_quantile(size - 1, tail) * math.sqrt(size / (size - 1))


def _t_quantile(freedom: float, tail: float) -> float:
    return -float(special.stdtrit(freedom, tail))
