import pytest

from imsl.report.claims import Claim, Comparison, judge
from imsl.report.estimates import Estimate


def claim(*points, error=0.5, size=0.0, seeds=True, **options):
    estimates = (Estimate(value / 100, (((error / 100) ** 2, 1000),), seeds) for value in points)
    comparisons = tuple(Comparison(f"pair {index}", found) for index, found in enumerate(estimates))
    return Claim("name", "A claim.", comparisons, size / 100, **options)


@pytest.mark.parametrize(
    ("points", "size", "outcome"),
    [
        ((2,), 0, "supported"),
        ((0.5,), 0, "undecided"),
        ((-0.5,), 0, "undecided"),
        ((-2,), 0, "contradicted"),
        ((4.5,), 5, "supported"),
        ((8,), 5, "supported"),
        ((3,), 5, "contradicted"),  # a real gain, but not the stated one
        ((0,), 5, "contradicted"),
        ((2, 3), 0, "supported"),
        ((3, 0.5), 0, "undecided"),
        ((3, -2), 0, "contradicted"),
        ((3, 3, 3, -1.1), 0, "undecided"),  # one of four may look this bad by chance
        ((), 0, "not tested"),
    ],
)
def test_rules(points, size, outcome):
    assert judge([claim(*points, size=size)])[0].outcome == outcome


def test_untested_claims_count_in_the_correction():
    [alone], [among, *_] = judge([claim(1.1)]), judge([claim(1.1), claim(), claim()])
    assert (alone.outcome, among.outcome) == ("supported", "undecided")
    assert among.p_value == pytest.approx(3 * alone.p_value)
    assert alone.detectable == pytest.approx(0.005 * (1.96 + 0.842), rel=0.01)
    assert among.detectable > alone.detectable


def test_a_size_outside_the_interval_is_never_supported():
    verdict, *_ = judge([claim(3.9, size=5), claim(), claim()])
    assert verdict.outcome == "undecided"
    assert "against 5 points" in verdict.evidence


def test_a_verdict_gives_its_weakest_comparison_and_its_limits():
    [verdict] = judge([claim(4, 2, seeds=False, stand_in=True)])
    assert verdict.headline == "supported, for the stand-in"
    assert verdict.evidence.startswith("pair 1: +2.00 points, 95% interval +1.02 to +2.98, Holm p < 0.001.")
    assert "seed variance is not covered" in verdict.evidence
