"""Verdicts on a family of claims, corrected for testing them together. See docs/reports.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from imsl.report.statistics import LEVEL, Estimate, holm

Outcome = Literal["supported", "contradicted", "undecided", "not tested"]


@dataclass(frozen=True)
class Comparison:
    """A difference that a claim says is positive.

    Args:
        description: Names both sides and the metric.
        difference: From `imsl.report.statistics.compare`.

    >>> gain = Comparison("Ours minus theirs", Estimate(0.05, ((1e-4, 99),), covers_seeds=True))
    >>> round(gain.difference.interval()[0], 2)
    0.03
    """

    description: str
    difference: Estimate


@dataclass(frozen=True)
class Claim:
    """A statement that holds if every one of its comparisons is positive and no smaller than `size`.

    Args:
        name: A short key.
        statement: The sentence that the report prints.
        comparisons: None if it cannot be tested.
        size: As a fraction, like the differences.
        needs: The runs that would test it, for when there are no comparisons.
        stand_in: Whether the runs fall short of the paper's setting.

    >>> judge([Claim("ours", "Ours is better.", needs="runs of both")])[0].evidence
    'Needs runs of both.'
    """

    name: str
    statement: str
    comparisons: tuple[Comparison, ...] = ()
    size: float = 0.0
    needs: str = ""
    stand_in: bool = False


@dataclass(frozen=True)
class Verdict:
    """`deciding` is the comparison least favourable to the claim; `p_value` tests `null`, corrected by Holm."""

    claim: Claim
    outcome: Outcome
    deciding: Comparison | None = None
    p_value: float | None = None
    detectable: float | None = None
    null: float = 0.0

    @property
    def headline(self) -> str:
        about_stand_in = self.claim.stand_in and self.deciding is not None
        return self.outcome + (", for the stand-in" if about_stand_in else "")

    @property
    def evidence(self) -> str:
        if self.deciding is None or self.p_value is None or self.detectable is None:
            return f"Needs {self.claim.needs}."
        difference, count = self.deciding.difference, len(self.claim.comparisons)
        low, high = difference.interval()
        against = f" against {100 * self.null:g} points" if self.claim.size else ""
        sentences = [
            f"{self.deciding.description}: {100 * difference.value:+.2f} points, "
            f"95% interval {100 * low:+.2f} to {100 * high:+.2f}, Holm p {describe_p(self.p_value, '= ')}{against}.",
            f"Smallest detectable difference: {100 * self.detectable:.2f} points.",
        ]
        if count > 1:
            sentences.insert(1, f"This is the least favourable of {count} comparisons.")
        if not all(comparison.difference.covers_seeds for comparison in self.claim.comparisons):
            sentences.append("With one seed, seed variance is not covered.")
        return " ".join(sentences)


def describe_p(p_value: float, prefix: str = "") -> str:
    return "< 0.001" if p_value < 0.001 else f"{prefix}{p_value:.3f}"


def judge(claims: Sequence[Claim]) -> list[Verdict]:
    """A verdict on each claim.

    Args:
        claims: The whole family, tested or not: a claim without runs still counts in the correction.

    >>> gain = Comparison("Ours minus theirs", Estimate(0.05, ((1e-4, 99),), covers_seeds=True))
    >>> [verdict.outcome for verdict in judge([Claim("a", "Better.", (gain,)), Claim("b", "By 10.", (gain,), 0.1)])]
    ['supported', 'contradicted']
    """
    # Support needs every comparison, so it pays nothing for their number. Any one can contradict, so that does.
    support = holm([max((_p_above(c) for c in claim.comparisons), default=1.0) for claim in claims])
    smallest = (min((_p_below(c, claim.size) for c in claim.comparisons), default=1.0) for claim in claims)
    against = holm([min(1.0, max(1, len(claim.comparisons)) * p) for claim, p in zip(claims, smallest, strict=True)])
    return [_verdict(*tests, LEVEL / len(claims)) for tests in zip(claims, support, against, strict=True)]


def _verdict(claim: Claim, p_support: float, p_against: float, level: float) -> Verdict:
    if not claim.comparisons:
        return Verdict(claim, "not tested")
    if p_against < LEVEL:
        deciding = min(claim.comparisons, key=lambda c: _p_below(c, claim.size))
        return Verdict(claim, "contradicted", deciding, p_against, deciding.difference.detectable(level), claim.size)
    deciding = max(claim.comparisons, key=lambda c: (_p_above(c), -c.difference.value))
    reaches_size = all(c.difference.interval()[1] >= claim.size for c in claim.comparisons)
    outcome: Outcome = "supported" if p_support < LEVEL and reaches_size else "undecided"
    # The test that is shown is the one that came nearer to deciding.
    p_value, null = (p_support, 0.0) if reaches_size and p_support <= p_against else (p_against, claim.size)
    return Verdict(claim, outcome, deciding, p_value, deciding.difference.detectable(level), null)


def _p_above(comparison: Comparison) -> float:
    """The two-sided p against zero if the difference is positive, else 1."""
    return comparison.difference.p_value() if comparison.difference.value > 0 else 1.0


def _p_below(comparison: Comparison, size: float) -> float:
    """The two-sided p against `size` if the difference is smaller, else 1."""
    return comparison.difference.p_value(size) if comparison.difference.value < size else 1.0
