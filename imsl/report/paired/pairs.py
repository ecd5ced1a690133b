"""Paired differences between systems, corrected for their number, and the ranks that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from imsl.report.estimates import LEVEL
from imsl.report.exhibit import Interval
from imsl.report.statistics import Sample, compare, holm

BETTER, WORSE, UNCLEAR = "better", "worse", "no clear difference"
ON_VERDICTS = "It decides the verdict, and is stricter than the interval where several differences are tested."


class Pairing(NamedTuple):
    """Two systems to compare, by their names, with their values on the same examples."""

    system: str
    against: str
    first: Sample
    second: Sample


@dataclass(frozen=True)
class PairedDifference:
    """One system's figure less another's.

    Args:
        system: The name of the first.
        against: The name of the second.
        points: The difference with its 95% interval, which is not corrected.
        p_value: Two-sided, and not corrected.
        holm_p: Corrected over all the differences that were tested with it.
        detectable: In points, the smallest true difference that would be found four times in five.
        verdict: On the first system.
    """

    system: str
    against: str
    points: Interval
    p_value: float
    holm_p: float
    detectable: float | None
    verdict: str

    def turned(self) -> Self:
        """The same from the second system's side."""
        points = Interval(-self.points.value, -self.points.high, -self.points.low)
        verdict = {BETTER: WORSE, WORSE: BETTER, UNCLEAR: UNCLEAR}[self.verdict]
        return replace(self, system=self.against, against=self.system, points=points, verdict=verdict)


class RankRange(NamedTuple):
    """The places that a system could hold, counted from 1."""

    best: int
    worst: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


def paired_differences(pairings: Sequence[Pairing], higher_is_better: bool) -> list[PairedDifference]:
    """Tests them as one family: with 95% confidence, none of the verdicts is a false alarm."""
    estimates = [compare(pairing.first, pairing.second) for pairing in pairings]
    p_values = [estimate.p_value() for estimate in estimates]

    differences = []
    for pairing, estimate, p_value, holm_p in zip(pairings, estimates, p_values, holm(p_values), strict=True):
        if holm_p >= LEVEL:
            verdict = UNCLEAR
        elif (estimate.value > 0) == higher_is_better:
            verdict = BETTER
        else:
            verdict = WORSE
        detectable = estimate.detectable(LEVEL / len(pairings))
        difference = PairedDifference(
            pairing.system,
            pairing.against,
            Interval.of(estimate),
            p_value,
            holm_p,
            None if detectable is None else 100 * detectable,
            verdict,
        )
        differences.append(difference)
    return differences


def from_the_side_of(system: str, differences: Sequence[PairedDifference]) -> dict[str, PairedDifference]:
    """That system less each other one that it was tested against, by the other's name."""
    own = {}
    for difference in differences:
        if difference.system == system:
            own[difference.against] = difference
        elif difference.against == system:
            own[difference.system] = difference.turned()
    return own


def rank_ranges(systems: Sequence[str], differences: Sequence[PairedDifference]) -> Mapping[str, RankRange]:
    """A system stands behind all those that clearly beat it, and before all those that it clearly beats.

    `differences` must have every pair.
    """
    ranges = {}
    for system in systems:
        verdicts = [difference.verdict for difference in from_the_side_of(system, differences).values()]
        ranges[system] = RankRange(1 + verdicts.count(WORSE), len(systems) - verdicts.count(BETTER))
    return ranges
