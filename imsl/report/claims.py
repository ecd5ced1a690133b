"""Verdicts on a family of claims, corrected for testing them together. See docs/reports.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from imsl.report.statistics import LEVEL, Estimate, holm

Outcome = Literal["supported", "contradicted", "undecided", "not tested"]


@dataclass(frozen=True)
class Comparison:
    """A difference that a claim says is positive. `description` names both sides and the metric."""

    description: str
    difference: Estimate


@dataclass(frozen=True)
class Claim:
    """A statement that holds if every one of its comparisons is positive and no smaller than `size`."""

    name: str
    statement: str
    comparisons: tuple[Comparison, ...] = ()
    size: float = 0.0  # as a fraction, like the differences
    needs: str = ""  # the runs that would test it, for when there are no comparisons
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
    """Give the whole family, tested or not: a claim without runs still counts in the correction."""
    above = [[_p_beyond(c.difference, 0.0, +1) for c in claim.comparisons] for claim in claims]
    below = [[_p_beyond(c.difference, claim.size, -1) for c in claim.comparisons] for claim in claims]
    # Support needs every comparison, so it pays nothing for their number. Any one can contradict, so that does.
    support = holm([max(p_values, default=1.0) for p_values in above])
    against = holm([min(1.0, len(p_values) * min(p_values)) if p_values else 1.0 for p_values in below])

    verdicts = []
    for index, claim in enumerate(claims):
        if not claim.comparisons:
            verdicts.append(Verdict(claim, "not tested"))
            continue
        positions = range(len(claim.comparisons))
        differences = [comparison.difference for comparison in claim.comparisons]
        outcome: Outcome
        if against[index] < LEVEL:
            outcome, p_value, null = "contradicted", against[index], claim.size
            deciding = min(positions, key=below[index].__getitem__)
        else:
            reaches_size = all(difference.interval()[1] >= claim.size for difference in differences)
            outcome = "supported" if support[index] < LEVEL and reaches_size else "undecided"
            p_value, null = (against[index], claim.size)
            if reaches_size:
                p_value, null = min((support[index], 0.0), (p_value, null))
            _, deciding = min(((-above[index][i], differences[i].value), i) for i in positions)
        detectable = differences[deciding].detectable(LEVEL / len(claims))
        verdicts.append(Verdict(claim, outcome, claim.comparisons[deciding], p_value, detectable, null))
    return verdicts


def _p_beyond(difference: Estimate, bound: float, sign: int) -> float:
    """The two-sided p if the estimate lies on that side of `bound`, else 1."""
    return difference.p_value(bound) if sign * (difference.value - bound) > 0 else 1.0
