"""Simulated answers whose truth is known, for the calibration of the reports' statistics."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from imsl.data.metrics import Floats, auc_by_example
from imsl.report.chance import ChanceTest, choices_against_chance, classes_against_chance
from imsl.report.paired.macro_f1 import macro_f1_by_example
from imsl.report.statistics import Sample

Integers = NDArray[np.intp]
CLUSTER_SPREAD = 0.8  # of a system's liking for a cluster
NOISE = 0.5  # in each answer of each seed


@dataclass(frozen=True)
class Layout:
    """The examples and seeds of a design."""

    name: str
    size: int = 1  # of a cluster
    skew: float = 0.0  # of the clusters' sizes, as the deviation of their logarithms
    copies: int = 1  # of each example, in its cluster
    seeds: int = 1

    def draw_clusters(self, rng: np.random.Generator, count: int) -> Integers:
        """Each example's cluster, before it is copied."""
        sizes = np.ceil(self.size * rng.lognormal(0, self.skew, count)).astype(int)
        return np.repeat(np.arange(count), sizes)

    def sample(self, values: np.ndarray, cluster: Integers) -> Sample:
        """Of `[seeds, examples]`, with the copies."""
        names = tuple(map(str, cluster.repeat(self.copies).tolist()))
        copied = values.repeat(self.copies, axis=1).astype(float)
        return Sample(copied, tuple(range(self.seeds)), _ids(len(names)), names)


@dataclass(frozen=True)
class Margins:
    """Two systems' `[seeds, examples]`, positive where the answer is right, and each example's cluster."""

    first: Floats
    second: Floats
    cluster: Integers


@dataclass(frozen=True)
class TwoSystems(Layout):
    """Two systems share each example's ease. Each has its own liking for each cluster, and its own noise."""

    seed_spread: float = 0.0  # in the seeds' quality
    skill: float = 0.9
    ease: float = 1.0  # the larger, the more the systems agree

    @cached_property
    def deviation(self) -> float:
        return float(np.linalg.norm([self.ease, CLUSTER_SPREAD, NOISE, self.seed_spread]))

    def accuracy(self, lead: float = 0.0) -> float:
        """The true accuracy of a system whose skill is greater by `lead`."""
        return float(special.ndtr((self.skill + lead) / self.deviation))

    def lead_for(self, gain: float) -> float:
        """The lead in skill that raises the true accuracy by `gain`, as far as there is room."""
        return float(special.ndtri(min(0.999, self.accuracy() + gain))) * self.deviation - self.skill

    def margins(self, rng: np.random.Generator, count: int, lead: float = 0.0) -> Margins:
        cluster = self.draw_clusters(rng, count)
        shared = self.skill + self.ease * rng.normal(size=len(cluster))

        def own() -> Floats:
            liking = CLUSTER_SPREAD * rng.normal(size=count)[cluster]
            quality = self.seed_spread * rng.normal(size=(self.seeds, 1))
            return liking + quality + NOISE * rng.normal(size=(self.seeds, len(cluster)))

        return Margins(shared + lead + own(), shared + own(), cluster)

    def accuracies(self, rng: np.random.Generator, count: int, lead: float = 0.0) -> list[Sample]:
        """Of both systems, on `count` clusters."""
        margins = self.margins(rng, count, lead)
        return [self.sample(side > 0, margins.cluster) for side in (margins.first, margins.second)]

    def aucs(self, rng: np.random.Generator, count: int) -> list[Sample]:
        """Of two equally good systems, where each example has a right and a wrong candidate."""
        margins = self.margins(rng, count)
        size = len(margins.cluster)
        level = np.sin(np.arange(size))  # what an example adds to both of its scores
        right, example = np.arange(2 * size) < size, np.tile(np.arange(size), 2)
        samples = []
        for side in (margins.first, margins.second):
            rows = [auc_by_example(np.concatenate([level + row / 2, level - row / 2]), right, example) for row in side]
            samples.append(self.sample(np.stack(rows), margins.cluster))
        return samples


@dataclass(frozen=True)
class TwoClassifiers(TwoSystems):
    """Two systems that name classes. A wrong answer is one of the other classes, and mostly a common one."""

    labels: tuple[float, ...] = (1 / 3,) * 3  # the share of each class

    def macro_f1s(self, rng: np.random.Generator, count: int, lead: float = 0.0) -> list[Sample]:
        """Of both systems, on `count` clusters."""
        margins = self.margins(rng, count, lead)
        [labels] = _draw_classes(rng, self.labels, margins.cluster, rows=1)
        thresholds = self._mistakes.cumsum(axis=1)[labels, :-1]

        samples = []
        for side in (margins.first, margins.second):
            wrong_answers = (rng.random((*side.shape, 1)) > thresholds).sum(axis=2)
            answers = np.where(side > 0, labels, wrong_answers)
            rows = [macro_f1_by_example(labels, row, len(self.labels)) for row in answers]
            samples.append(self.sample(np.stack(rows), margins.cluster))
        return samples

    def macro_f1(self, lead: float = 0.0) -> float:
        """The true one of a system whose skill is greater by `lead`."""
        shares, right = np.array(self.labels), self.accuracy(lead)
        answered = right * shares + (1 - right) * shares @ self._mistakes
        return float(np.mean(2 * right * shares / (shares + answered)))

    @cached_property
    def _mistakes(self) -> Floats:
        """By [label, answer], the share of a class's mistakes that go to each other class."""
        weights = np.array(self.labels) * (1 - np.eye(len(self.labels)))
        return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class NoSkill(Layout):
    """A model whose answers have nothing to do with the labels."""

    labels: tuple[float, ...] = (0.5, 0.5)  # the share of each class, or of each position of the right candidate
    answers: tuple[float, ...] = (0.5, 0.5)
    has_classes: bool = True

    def chance_test(self, rng: np.random.Generator, count: int) -> ChanceTest:
        cluster = self.draw_clusters(rng, count)
        [labels] = _draw_classes(rng, self.labels, cluster, rows=1)
        answers = _draw_classes(rng, self.answers, cluster, rows=self.seeds)
        right, classes = self.sample(answers == labels, cluster), len(self.labels)
        if self.has_classes:
            copied = labels.repeat(self.copies), answers.repeat(self.copies, axis=1)
            return classes_against_chance(right, *copied, classes)
        answer_shares = np.bincount(answers.ravel(), minlength=classes) / answers.size
        return choices_against_chance(right, 1 / classes, float(answer_shares[labels].mean()))


def _draw_classes(rng: np.random.Generator, shares: tuple[float, ...], cluster: Integers, rows: int) -> Integers:
    """`[rows, examples]`. The examples of one cluster tend to get the same class, and so do the rows."""
    liking = CLUSTER_SPREAD * rng.normal(size=cluster.max() + 1)[cluster]
    normal = (liking + NOISE * rng.normal(size=(rows, len(cluster)))) / np.hypot(CLUSTER_SPREAD, NOISE)
    return np.searchsorted(np.cumsum(shares)[:-1], special.ndtr(normal))


@cache
def _ids(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
