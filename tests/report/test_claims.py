import pytest

from imsl.report.claims import Claim, Comparison, judge
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Exhibit
from imsl.report.tables import plain_values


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
        ((3,), 5, "supported"),  # its size is another finding
        ((0,), 5, "undecided"),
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
    assert alone.detectable == pytest.approx(0.005 * (1.962 + 0.842), rel=0.01)
    assert among.detectable > alone.detectable


@pytest.mark.parametrize(
    ("points", "error", "size"),
    [(20, 1, "larger than stated"), (4.5, 0.15, "as stated"), (3, 1.2, "undecided"), (3, 0.15, "smaller than stated")],
)
def test_direction_and_size_are_two_findings(points, error, size):
    [verdict] = judge([claim(points, error=error, size=5)])
    assert verdict.headline == f"direction supported, size {size}"


@pytest.mark.parametrize("points", [(9, 3.9), (3, -0.4), (0.6, -3), (-1.5, -3)])
def test_the_p_belongs_to_the_difference_beside_it_and_the_table_says_what_it_tests(points):
    [verdict] = judge([claim(*points, size=5)])
    difference = verdict.deciding.difference
    assert difference.value == points[1] / 100
    assert verdict.p_value == pytest.approx(min(1, difference.p_value() * (2 if points[1] < 0 else 1)))
    header, [row] = plain_values(Exhibit("name", "Title", "", verdicts=(verdict,)).verdict_table)
    assert {"Difference": points[1], "Stated size": 5}.items() <= dict(zip(header, row, strict=True)).items()


def test_a_verdict_gives_its_weakest_comparison_and_its_limits():
    [verdict] = judge([claim(4, 2, seeds=False, stand_in=True)])
    assert verdict.headline == "supported, for the stand-in"
    assert verdict.evidence.startswith(
        "pair 1: +2.00 points, 95% interval +1.02 to +2.98. Corrected over the claims, p < 0.001."
    )
    assert "seed variance is not covered" in verdict.evidence


def test_systems_that_always_agree_give_no_detectable_difference_and_favour_no_side():
    [verdict] = judge([claim(0, error=0)])
    assert verdict.detectable is None and "Smallest detectable" not in verdict.evidence
    assert verdict.point[1].endswith("the difference is 0.0 points.")


def test_a_size_is_given_with_the_interval_that_it_was_judged_by():
    # The 95% interval ends at 3.68, below the 3.75 that "about 5" allows. The corrected one does not.
    [alone], [among, _] = judge([claim(2.7, size=5)]), judge([claim(2.7, size=5), claim(size=5)])
    assert (alone.size, among.size) == ("smaller than stated", "undecided")
    assert "judged by the wider 97.5% interval: +1.58 to +3.82." in among.evidence
    assert "wider" not in alone.evidence
