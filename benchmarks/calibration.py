"""`python -m benchmarks.calibration`: how often the reports' tests and intervals err on simulated answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import stats

from imsl.data.metrics import auc
from imsl.data.runs import Prediction
from imsl.report.changes import z_test
from imsl.report.estimates import LEVEL
from imsl.report.statistics import Sample, compare, estimate, mcnemar_by_seed

TRIALS = 2000
CLUSTER_COUNTS = (3, 5, 6, 10, 20, 39, 40, 80, 200)


@dataclass(frozen=True)
class Design:
    """Two systems share each example's ease. Each has its own liking for each cluster, and its own noise."""

    name: str
    size: int = 1  # of a cluster
    skew: float = 0.0  # of the clusters' sizes, as the deviation of their logarithms
    seeds: int = 1
    seed_spread: float = 0.0  # in the seeds' quality
    skill: float = 0.9
    ease: float = 1.0  # the larger, the more the systems agree
    copies: int = 1  # of each example, in its cluster

    @property
    def deviation(self) -> float:
        return float(np.linalg.norm([self.ease, 0.8, 0.5, self.seed_spread]))

    def accuracy(self, lead: float = 0.0) -> float:
        return float(stats.norm.cdf((self.skill + lead) / self.deviation))

    def margins(self, rng: np.random.Generator, count: int, lead: float = 0.0) -> tuple[list[np.ndarray], np.ndarray]:
        """Each system's [seeds, examples], positive where it is right, and each example's cluster."""
        sizes = np.ceil(self.size * rng.lognormal(0, self.skew, count)).astype(int)
        cluster = np.repeat(np.arange(count), sizes)
        shared = self.skill + self.ease * rng.normal(size=len(cluster))

        def own() -> np.ndarray:
            noise = self.seed_spread * rng.normal(size=(self.seeds, 1)) + 0.5 * rng.normal(
                size=(self.seeds, len(cluster))
            )
            return 0.8 * rng.normal(size=count)[cluster] + noise

        margins = (shared + lead + own(), shared + own())
        return [margin.repeat(self.copies, axis=1) for margin in margins], cluster.repeat(self.copies)

    def answers(self, rng: np.random.Generator, count: int, lead: float = 0.0) -> list[Sample]:
        margins, cluster = self.margins(rng, count, lead)
        return [_sample((margin > 0).astype(float), cluster) for margin in margins]


DESIGNS = (
    Design("single examples"),
    Design("single examples, 95% right", skill=2.26),
    Design("single examples, 95% agreement", skill=4.0, ease=10.0),
    Design("clusters of 8", size=8),
    Design("clusters of 8 equal examples, 95% right", skill=2.26, copies=8),
    Design("clusters of unequal size", size=5, skew=1.0),
    Design("3 seeds of equal quality", size=4, seeds=3),
    Design("3 seeds that differ", size=4, seeds=3, seed_spread=0.3),
)


def errors(design: Design, count: int, trials: int = TRIALS) -> dict[str, float]:
    """With no true difference: the share of trials in which each test rejects, or each interval misses."""
    rng, found = np.random.default_rng(count), []
    for _ in range(trials):
        (first, second), cluster = design.margins(rng, count)
        ours, theirs = (_sample((margin > 0).astype(float), cluster) for margin in (first, second))
        difference, aucs = compare(ours, theirs), compare(_auc(first, cluster), _auc(second, cluster))
        opposite = compare(ours, _sample(1 - theirs.values, cluster))
        found.append({
            "test": difference.p_value() < LEVEL,
            "AUC test": aucs.p_value() < LEVEL,
            # It is about two trained models, which truly differ if their seeds do.
            "McNemar": not design.seed_spread and mcnemar_by_seed(ours, theirs)[0] < LEVEL,
            "difference": _misses(difference.interval(), 0.0),
            "large difference": _misses(opposite.interval(), 2 * design.accuracy() - 1),
            "accuracy": _misses(estimate(ours).interval(), design.accuracy()),
            "z-test": z_test(ours.mean, theirs.mean, len(cluster)) < LEVEL,
        })  # fmt: skip
    return {key: float(np.mean([trial[key] for trial in found])) for key in found[0]}


def power(design: Design, count: int, trials: int = TRIALS) -> dict[str, float]:
    """With a true difference that is found about half of the time, where two tests' powers differ most."""
    rng, found = np.random.default_rng(count), []
    noise = np.std([ours.mean - theirs.mean for ours, theirs in (design.answers(rng, count) for _ in range(200))])
    lead = stats.norm.ppf(min(0.999, design.accuracy() + 2 * noise)) * design.deviation - design.skill
    for _ in range(trials):
        ours, theirs = design.answers(rng, count, lead)
        totals = [np.bincount(np.array(side.clusters), side.values.mean(axis=0)) for side in (ours, theirs)]
        difference = compare(ours, theirs)
        found.append({
            "power": difference.p_value() < LEVEL,
            "t-test's": np.ptp(totals[0] - totals[1]) > 0 and stats.ttest_rel(*totals).pvalue < LEVEL,
            "gain": _misses(difference.interval(), design.accuracy(lead) - design.accuracy()),
        })  # fmt: skip
    return {key: float(np.mean([trial[key] for trial in found])) for key in found[0]}


def _sample(values: np.ndarray, cluster: np.ndarray) -> Sample:
    return Sample(values, tuple(range(len(values))), tuple(map(str, range(len(cluster)))), tuple(cluster))


def _auc(margins: np.ndarray, cluster: np.ndarray) -> Sample:
    level = np.sin(np.arange(len(cluster)))  # what an example adds to both of its scores
    rows = (
        [Prediction("", (at + by / 2, at - by / 2), None, 0) for at, by in zip(level, row, strict=True)]
        for row in margins
    )
    return _sample(np.stack(list(map(auc, rows))), cluster)


def _misses(interval: tuple[float, float], truth: float) -> bool:
    return not interval[0] <= truth <= interval[1]


def lines() -> Iterator[str]:
    for design, count in product(DESIGNS, CLUSTER_COUNTS):
        shares = errors(design, count) | (power(design, count) if count >= 40 else {})
        yield f"{design.name}, {count} clusters: " + ", ".join(f"{key} {share:.1%}" for key, share in shares.items())


if __name__ == "__main__":
    for line in lines():
        print(line, flush=True)
