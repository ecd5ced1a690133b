"""Paired differences whose uncertainty covers both the examples and the seeds. See docs/reference/statistics.md."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from imsl.data.contrast import GroupMetric, contrast_groups
from imsl.data.metrics import Floats, Metric
from imsl.data.runs import Prediction
from imsl.errors import InputError
from imsl.report.clusters import Clusters
from imsl.report.estimates import LEVEL, Estimate, Examples

__all__ = ["Sample", "compare"]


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
        """`metric` over the labelled examples, if there are any. `cluster` names another field than `cluster`."""
        seeds = tuple(sorted(by_seed))
        rows = [sorted((p for p in by_seed[seed] if p.label is not None), key=lambda p: p.id) for seed in seeds]
        if not any(rows):
            return None
        ids = tuple(p.id for p in rows[0])
        for seed, row in zip(seeds, rows, strict=True):
            if tuple(p.id for p in row) != ids:
                raise InputError(f"Seeds {seeds[0]} and {seed} have predictions for different examples.")
        clusters = tuple(str(p.details[cluster]) if cluster else p.cluster for p in rows[0])
        return cls(np.stack([metric(row) for row in rows]), seeds, ids, clusters)

    @classmethod
    def of_groups(cls, by_seed: Mapping[int, Sequence[Prediction]], metric: GroupMetric) -> "Sample | None":
        """`metric` over the groups of a contrast set, if there are any."""
        groups = {seed: contrast_groups(by_seed[seed]) for seed in sorted(by_seed)}
        if not any(groups.values()):
            return None
        values = np.array([list(map(metric, own.values())) for own in groups.values()])
        return cls(values, tuple(groups), tuple(next(iter(groups.values()))))

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def deviation(self) -> float | None:
        """The standard deviation over seeds; None for one seed."""
        return float(self.values.mean(axis=1).std(ddof=1)) if len(self.seeds) > 1 else None


def estimate(sample: Sample) -> Estimate:
    """The mean of one system."""
    return replace(_combine([sample.values], sample.clusters), is_share=True)


def t_interval(sample: Sample) -> tuple[float, float]:
    """For a figure without bounds, which `estimate` does not suit. It covers the examples and the seeds."""
    mean = _combine([sample.values], sample.clusters)
    variance, freedom = mean.sources[0]
    quantile = float(stats.t.ppf(1 - LEVEL / 2, freedom))
    margin = math.sqrt(variance * quantile**2 + mean.squared_margin_of_seeds(LEVEL / 2, quantile))
    return sample.mean - margin, sample.mean + margin


def compare(first: Sample, second: Sample) -> Estimate:
    """`first` minus `second`, paired by example, and by seed when both have the same seeds.

    Args:
        first: One system's metric.
        second: Another's, on the same examples.

    >>> import numpy as np
    >>> from imsl.report.statistics import Sample, compare
    >>> first, second = (Sample(np.array([row]), (0,), tuple("abcd")) for row in ([1.0, 1, 1, 0], [1.0, 0, 0, 0]))
    >>> compare(first, second).value
    0.5
    """
    _require_same_examples(first, second)
    arrays = [first.values - second.values] if first.seeds == second.seeds else [first.values, -second.values]
    return _combine(arrays, first.clusters or second.clusters)


def mcnemar_by_seed(first: Sample, second: Sample) -> dict[int, float]:
    """For each seed that two accuracy samples share, McNemar's exact p, or with clusters the sign-flip test's."""
    _require_same_examples(first, second)
    clusters = Clusters.of(first.clusters or second.clusters, len(first.ids))
    p_values = {}
    for seed in sorted({*first.seeds} & {*second.seeds}):
        differences = first.values[first.seeds.index(seed)] - second.values[second.seeds.index(seed)]
        p_values[seed] = clusters.sign_flip_p(differences)
    return p_values


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    # Not statsmodels' version, whose full garbage collection at each call took most of a report's time.
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)[np.argsort(order)].tolist()


def _combine(arrays: Sequence[Floats], names: tuple[str, ...] | None) -> Estimate:
    """The sum of the means of `arrays`, whose examples are shared and whose seeds are independent."""
    by_example = np.sum([array.mean(axis=0) for array in arrays], axis=0)
    clusters = Clusters.of(names, len(by_example))

    seed_sources = []
    interaction = 0.0  # of seeds and examples. It is in the variance of both, and must count once
    for array in arrays:
        if (seeds := len(array)) > 1:
            seed_sources.append((float(array.mean(axis=1).var(ddof=1)) / seeds, seeds - 1))
            deviations = array - array.mean(axis=0)
            interaction += sum(map(clusters.variance_of_mean, deviations)) / (seeds * (seeds - 1))

    example_source = (max(0.0, clusters.variance_of_mean(by_example) - interaction), clusters.count - 1)
    return Estimate(
        float(by_example.mean()),
        (example_source, *seed_sources),
        covers_seeds=len(seed_sources) == len(arrays),
        examples=Examples(by_example, clusters, interaction),
    )


def _require_same_examples(first: Sample, second: Sample) -> None:
    if first.ids != second.ids:
        raise InputError(
            f"Two systems were scored on different examples ({len(first.ids):,} and {len(second.ids):,}), "
            "so they cannot be compared. Report on each set of runs by itself."
        )
