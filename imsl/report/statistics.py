"""Paired differences whose uncertainty covers both the examples and the seeds. See docs/reports.md."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from statsmodels.stats.contingency_tables import mcnemar

from imsl.data.metrics import Floats, Metric
from imsl.data.runs import Prediction
from imsl.errors import InputError

LEVEL = 0.05
POWER = 0.8
SMALLEST_TAIL = 1e-12


@dataclass(frozen=True, eq=False)
class Sample:
    """One system's metric, as a `[seeds, examples]` array in which the mean of a row is that seed's figure.

    Examples with the same entry in `clusters` may depend on each other, as pairs that share a premise do.
    """

    values: Floats
    seeds: tuple[int, ...]
    ids: tuple[str, ...]
    clusters: tuple[str, ...] | None = None

    @classmethod
    def of(
        cls, by_seed: Mapping[int, Sequence[Prediction]], metric: Metric, cluster: str | None = None
    ) -> "Sample | None":
        """`metric` over the labelled examples, if there are any. `cluster` names a field of the predictions."""
        seeds = tuple(sorted(by_seed))
        rows = [sorted((p for p in by_seed[seed] if p.label is not None), key=lambda p: p.id) for seed in seeds]
        if not any(rows):
            return None
        ids = tuple(p.id for p in rows[0])
        for seed, row in zip(seeds, rows, strict=True):
            if tuple(p.id for p in row) != ids:
                raise InputError(f"Seeds {seeds[0]} and {seed} have predictions for different examples.")
        clusters = tuple(str(p.details[cluster]) for p in rows[0]) if cluster else None
        return cls(np.stack([metric(row) for row in rows]), seeds, ids, clusters)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def deviation(self) -> float | None:
        """The standard deviation over seeds; None for one seed."""
        return float(self.values.mean(axis=1).std(ddof=1)) if len(self.seeds) > 1 else None


@dataclass(frozen=True)
class Estimate:
    """A mean or a difference of means, with its sources of error as (variance, degrees of freedom)."""

    value: float
    sources: tuple[tuple[float, int], ...]
    covers_seeds: bool

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        margin = self._margin(level / 2)
        return self.value - margin, self.value + margin

    def p_value(self, null: float = 0.0) -> float:
        """Two-sided: the level at which the interval just reaches `null`."""
        distance = abs(self.value - null)
        if distance <= self._margin(0.5 - SMALLEST_TAIL):
            return 1.0
        if distance >= self._margin(SMALLEST_TAIL):
            return 2 * SMALLEST_TAIL
        bounds = math.log(SMALLEST_TAIL), math.log(0.5)
        return 2 * math.exp(optimize.brentq(lambda tail: self._margin(math.exp(tail)) - distance, *bounds, xtol=1e-14))

    def detectable(self, level: float = LEVEL) -> float:
        """The smallest true difference that a test at `level` would find four times in five."""
        return self._margin(level / 2) + self._margin(1 - POWER)

    def _margin(self, tail: float) -> float:
        # Banerjee's rule, a t quantile for each source. Pooled degrees of freedom reject too often with few seeds.
        return math.sqrt(sum(variance * special.stdtrit(freedom, tail) ** 2 for variance, freedom in self.sources))


def estimate(sample: Sample) -> Estimate:
    """The mean of one system."""
    return _combine([sample.values], sample.clusters)


def compare(first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`, paired by example, and by seed when both have the same seeds.

    Args:
        first: One system's metric.
        second: Another's, on the same examples.

    >>> first, second = (Sample(np.array([row]), (0,), tuple("abcd")) for row in ([1.0, 1, 1, 0], [1.0, 0, 0, 0]))
    >>> compare(first, second).value
    0.5
    """
    _require_same_examples(first, second)
    arrays = [first.values - second.values] if first.seeds == second.seeds else [first.values, -second.values]
    return _combine(arrays, first.clusters or second.clusters)


def mcnemar_by_seed(first: Sample, second: Sample) -> dict[int, float]:
    """McNemar's exact p for each seed that two accuracy samples share. It takes examples as independent."""
    _require_same_examples(first, second)
    p_values = {}
    for seed in sorted({*first.seeds} & {*second.seeds}):
        gap = first.values[first.seeds.index(seed)] - second.values[second.seeds.index(seed)]
        p_values[seed] = float(mcnemar([[0, (gap > 0).sum()], [(gap < 0).sum(), 0]], exact=True).pvalue)
    return p_values


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    # Not statsmodels' version, whose full garbage collection at each call took most of a report's time.
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)[np.argsort(order)].tolist()


def _combine(arrays: Sequence[Floats], clusters: tuple[str, ...] | None) -> Estimate:
    """The sum of the means of `arrays`, whose examples are shared and whose seeds are independent."""
    by_example = np.sum([array.mean(axis=0) for array in arrays], axis=0)
    size = len(by_example)
    codes = np.arange(size) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    groups = int(codes.max()) + 1
    if groups < 2:
        # A variance cannot be estimated from one cluster, so the interval is made wider than any difference.
        return Estimate(float(by_example.mean()), ((1.0, 1),), covers_seeds=False)

    def variance_of_mean(values: Floats) -> float:
        totals = np.bincount(codes, values - values.mean())
        return float(totals @ totals) * groups / (groups - 1) / size**2

    repeated = [array for array in arrays if len(array) > 1]
    seed_sources = [(float(array.mean(axis=1).var(ddof=1)) / len(array), len(array) - 1) for array in repeated]
    # The seed × example interaction is in the variance between seeds and in that between examples. Count it once.
    interaction = sum(sum(map(variance_of_mean, a - a.mean(axis=0))) / (len(a) * (len(a) - 1)) for a in repeated)
    # One example's worth of variance is added, or systems that agree on a small set would be equal beyond doubt.
    example_source = (max(0.0, variance_of_mean(by_example) - interaction) + 1 / size**2, groups - 1)
    return Estimate(float(by_example.mean()), (example_source, *seed_sources), len(repeated) == len(arrays))


def _require_same_examples(first: Sample, second: Sample) -> None:
    if first.ids != second.ids:
        raise InputError(
            f"Two systems were scored on different examples ({len(first.ids):,} and {len(second.ids):,}), "
            "so they cannot be compared. Report on each set of runs by itself."
        )
