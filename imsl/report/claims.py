"""Verdicts on a family of claims, corrected for testing them together. See docs/reference/statistics.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from imsl.report.chance import ChanceTest, Standing
from imsl.report.estimates import LEVEL, Estimate
from imsl.report.statistics import holm
from imsl.report.wording import describe_p

Outcome = Literal["supported", "contradicted", "undecided", "withheld", "not tested"]
SizeFinding = Literal["as stated", "smaller than stated", "larger than stated", "undecided"]
ABOUT = 0.25  # "about 4 points" is read as 3 to 5


@dataclass(frozen=True)
class Comparison:
    """A difference that a claim says is positive.

    Args:
        description: Names both sides and the metric.
        difference: From `imsl.report.statistics.compare`.
        at_chance: The names of those of its two sides that are not shown to beat chance.
        below_chance: Those of `at_chance` that are shown to be below it.

    >>> gain = Comparison("Ours minus theirs", Estimate(0.05, ((1e-4, 99),), covers_seeds=True))
    >>> round(gain.difference.interval()[0], 2)
    0.03
    """

    description: str
    difference: Estimate
    at_chance: tuple[str, ...] = ()
    below_chance: tuple[str, ...] = ()

    @classmethod
    def of(cls, description: str, difference: Estimate, sides: Mapping[str, ChanceTest | None]) -> "Comparison":
        """`sides` has each side's test against chance, by the side's name."""
        standings = {name: test.standing for name, test in sides.items() if test}
        at_chance = tuple(name for name, standing in standings.items() if standing is not Standing.ABOVE)
        below_chance = tuple(name for name in at_chance if standings[name] is Standing.BELOW)
        return cls(description, difference, at_chance, below_chance)


@dataclass(frozen=True)
class Claim:
    """A statement that holds if every one of its comparisons is positive.

    Args:
        name: A short key.
        statement: The sentence that the report prints.
        comparisons: None if it cannot be tested.
        size: How large it says that they are, as a fraction. This is judged apart from their direction.
        needs: The runs that would test it, for when there are no comparisons.
        stand_in: Whether the runs fall short of the paper's models or data.
        departures: A sentence for each way in which the runs differ from the paper's.
        is_published: Whether it is a paper's claim, which the report then says.

    >>> judge([Claim("ours", "Ours is better.", needs="runs of both")])[0].evidence
    'Needs runs of both.'
    """

    name: str
    statement: str
    comparisons: tuple[Comparison, ...] = ()
    size: float = 0.0
    needs: str = ""
    stand_in: bool = False
    departures: tuple[str, ...] = ()
    is_published: bool = False

    @property
    def quoted(self) -> str:
        """So that it cannot be taken for a finding."""
        return f"{'The paper claims' if self.is_published else 'Claim'}: “{self.statement}”"


@dataclass(frozen=True)
class Verdict:
    """`outcome` is about the claim's direction, and `size` about its stated size.

    `deciding` is the comparison least favourable to the claim, and `p_value` its own, against zero, corrected by Holm.
    `size` goes by intervals at the error rate `size_level`, which is corrected too.
    """

    claim: Claim
    outcome: Outcome
    deciding: Comparison | None = None
    p_value: float | None = None
    detectable: float | None = None
    size: SizeFinding | None = None
    size_level: float = LEVEL

    @property
    def headline(self) -> str:
        if self.outcome in ("withheld", "not tested"):
            return self.outcome
        finding = f"direction {self.outcome}, size {self.size}" if self.size else self.outcome
        if self.claim.stand_in:
            return f"{finding}, for the stand-in"
        return f"{finding}, with departures from the paper" if self.claim.departures else finding

    @property
    def point(self) -> tuple[str, str]:
        """For a summary: the claim, and the verdict in a few words."""
        if self.deciding is None:
            return self.claim.quoted, "These runs cannot test it."
        verb = {"supported": "support", "contradicted": "contradict"}.get(self.outcome, "cannot settle")
        runs = "These stand-in runs" if self.claim.stand_in else "These runs"
        value = 100 * self.deciding.difference.value
        subject = "the least favourable difference" if len(self.claim.comparisons) > 1 else "the difference"
        side = "" if round(value, 1) == 0 else " against it" if value < 0 else " for it"
        finding = f"{runs} {verb} it: {subject} is {abs(value):.1f} points{side}."
        return self.claim.quoted, finding + f" Any gain is {self.size}." * (self.size not in (None, "undecided"))

    @property
    def evidence(self) -> str:
        comparisons = self.claim.comparisons
        if not comparisons:
            return f"Needs {self.claim.needs}."
        sentences = _chance_sentences(comparisons)
        if self.deciding is None or self.p_value is None:
            return " ".join([*sentences, "So these runs cannot test the claim."])
        difference = self.deciding.difference
        low, high = difference.interval()
        figures = (
            f"{self.deciding.description}: {100 * difference.value:+.2f} points, "
            f"95% interval {100 * low:+z.2f} to {100 * high:+z.2f}. "
            f"Corrected over the claims, p {describe_p(self.p_value, '= ')}."
        )
        if len(comparisons) > 1:
            sentences.insert(0, f"This is the least favourable of {len(comparisons)} comparisons.")
        if self.size:
            low, high = (100 * edge for edge in _about(self.claim.size))
            sentences.append(f"The stated size is read as {low:g} to {high:g} points.")
            if self.size_level < LEVEL:
                sentences.append(self._on_wider_intervals())
        if self.detectable is None:
            sentences.append("There are too few examples, seeds or disagreements to say what could be detected.")
        else:
            sentences.append(f"Smallest detectable difference: {100 * self.detectable:.2f} points.")
        if not all(comparison.difference.covers_seeds for comparison in comparisons):
            sentences.append("With one seed, seed variance is not covered.")
        return " ".join([figures, *sentences])

    def _on_wider_intervals(self) -> str:
        """Or a reader would hold the stated size against the 95% interval, and might come to another finding."""
        spans = []
        for comparison in self.claim.comparisons:
            low, high = comparison.difference.interval(self.size_level)
            spans.append(f"{100 * low:+z.2f} to {100 * high:+z.2f}")
        which = "interval" if len(spans) == 1 else "intervals of its comparisons"
        confidence = f"{100 * (1 - self.size_level):.4g}%"
        return f"To allow for several tests, it is judged by the wider {confidence} {which}: {', '.join(spans)}."


def _chance_sentences(comparisons: Sequence[Comparison]) -> list[str]:
    below, unclear = [], []
    for comparison in comparisons:
        below += list(comparison.below_chance)
        unclear += [name for name in comparison.at_chance if name not in comparison.below_chance]
    lists = {"Below chance": below, "Not shown to beat chance": unclear}
    return [f"{heading}: {', '.join(dict.fromkeys(names))}." for heading, names in lists.items() if names]


def judge(claims: Sequence[Claim]) -> list[Verdict]:
    """A verdict on each claim.

    Args:
        claims: The whole family, tested or not: a claim without runs still counts in the correction.

    >>> gain = Comparison("Ours minus theirs", Estimate(0.05, ((1e-4, 99),), covers_seeds=True))
    >>> [verdict.headline for verdict in judge([Claim("a", "Better.", (gain,)), Claim("b", "By 20.", (gain,), 0.2)])]
    ['supported', 'direction supported, size smaller than stated']
    """
    tests = list(map(_direction_test, claims))
    level, verdicts = LEVEL / max(1, len(claims)), []
    size_level = LEVEL / max(1, sum(bool(claim.size) for claim in claims))
    for claim, (deciding, _), p_value in zip(claims, tests, holm([p_value for _, p_value in tests]), strict=True):
        if deciding is None:
            verdicts.append(Verdict(claim, "withheld" if claim.comparisons else "not tested"))
            continue
        outcome: Outcome = "supported" if deciding.difference.value > 0 else "contradicted"
        outcome = outcome if p_value < LEVEL else "undecided"
        own_level = size_level / len(claim.comparisons)
        size = _size_finding(claim, own_level) if claim.size else None
        detectable = deciding.difference.detectable(level)
        verdicts.append(Verdict(claim, outcome, deciding, p_value, detectable, size, own_level))
    return verdicts


def _direction_test(claim: Claim) -> tuple[Comparison | None, float]:
    """Support needs every comparison, so it pays nothing for their number. Any one can contradict, so that does."""
    if not claim.comparisons or any(len(comparison.at_chance) > 1 for comparison in claim.comparisons):
        return None, 1.0
    if against := [comparison for comparison in claim.comparisons if comparison.difference.value < 0]:
        deciding = min(against, key=lambda comparison: comparison.difference.p_value())
        return deciding, min(1.0, len(claim.comparisons) * deciding.difference.p_value())
    deciding = max(claim.comparisons, key=lambda c: (c.difference.p_value(), -c.difference.value))
    return deciding, deciding.difference.p_value()


def _size_finding(claim: Claim, level: float) -> SizeFinding:
    least, most = _about(claim.size)
    lows, highs = zip(*(c.difference.interval(level) for c in claim.comparisons), strict=True)
    if min(highs) < least:
        return "smaller than stated"
    if min(lows) > most:
        return "larger than stated"
    return "as stated" if least <= min(lows) and max(highs) <= most else "undecided"


def _about(size: float) -> tuple[float, float]:
    return (1 - ABOUT) * size, (1 + ABOUT) * size
