"""`python -m benchmarks.calibration`: how often the reports' tests and intervals err on simulated answers.

It prints the tables of docs/reference/statistics.md, and ends with status 1 if a figure misses its target.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from benchmarks.simulation import Layout, NoSkill, TwoClassifiers, TwoSystems
from imsl.report.chance import Standing
from imsl.report.changes import z_test
from imsl.report.estimates import LEVEL, Estimate
from imsl.report.statistics import Sample, compare, estimate

BATCH, MOST_TRIALS = 500, 8000
SURE = 2.5  # standard errors from its target, at which a rate needs no more trials
MOST_FALSE_ALARMS, MOST_MISSES = 0.06, 0.07

COMPARISON_SIZES = (3, 6, 12, 39, 40, 200)  # in clusters
COMPARISONS = (
    TwoSystems("single examples"),
    TwoSystems("single examples, 95% right", skill=2.26),
    TwoSystems("single examples, 95% agreement", skill=4.0, ease=10.0),
    TwoSystems("clusters of 8", size=8),
    TwoSystems("clusters of 8 equal examples, 95% right", skill=2.26, copies=8),
    TwoSystems("clusters of unequal size", size=5, skew=1.0),
    TwoSystems("3 seeds of equal quality", size=4, seeds=3),
    TwoSystems("3 seeds that differ", size=4, seeds=3, seed_spread=0.3),
)

RARE, SOME, RARE_TWO, EVEN_FOUR = (0.98, 0.02), (0.9, 0.1), (0.9, 0.07, 0.03), (0.25,) * 4
CHANCE_SIZES = (6, 16, 40, 200, 1000)
WITHOUT_SKILL = (
    NoSkill("two even classes"),
    NoSkill("a class of 2%", labels=RARE, answers=RARE),
    NoSkill("a class of 5% that is answered for 35%", labels=(0.95, 0.05), answers=(0.65, 0.35)),
    NoSkill("a class of 10%, clusters of 8", size=8, labels=SOME, answers=SOME),
    NoSkill("a class of 10%, clusters of 8 equal examples", copies=8, labels=SOME, answers=SOME),
    NoSkill("a class of 10%, clusters of unequal size", size=5, skew=1.0, labels=SOME, answers=SOME),
    NoSkill("a class of 10%, 3 seeds", seeds=3, labels=SOME, answers=SOME),
    NoSkill("three even classes", labels=(1 / 3,) * 3, answers=(1 / 3,) * 3),
    NoSkill("classes of 90, 7 and 3%", labels=RARE_TWO, answers=RARE_TWO),
    NoSkill("classes of 90, 7 and 3%, clusters of 8", size=8, labels=RARE_TWO, answers=RARE_TWO),
    NoSkill("two candidates", has_classes=False),
    NoSkill("four candidates, clusters of 8", size=8, labels=EVEN_FOUR, answers=EVEN_FOUR, has_classes=False),
    NoSkill("two candidates, the first mostly right and chosen", labels=(0.7, 0.3), answers=SOME, has_classes=False),
)

MACRO_F1_SIZES = (12, 40, 200, 1000)
CLASSIFIERS = (
    TwoClassifiers("three even classes"),
    TwoClassifiers("a class of 10%", labels=SOME),
    TwoClassifiers("classes of 90, 7 and 3%", labels=RARE_TWO),
    TwoClassifiers("classes of 90, 7 and 3%, 95% right", labels=RARE_TWO, skill=2.26),
    TwoClassifiers("ten even classes", labels=(0.1,) * 10),
    TwoClassifiers("three even classes, clusters of 8", size=8),
    TwoClassifiers("classes of 90, 7 and 3%, clusters of unequal size", labels=RARE_TWO, size=5, skew=1.0),
    TwoClassifiers("three even classes, 3 seeds that differ", size=4, seeds=3, seed_spread=0.3),
)

Trial = Callable[[Any, np.random.Generator, int], float]
"""Given a design, a generator and a number of clusters, it simulates one study and says whether that erred."""


def accuracy_alarm(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    return compare(*design.accuracies(rng, count)).p_value() < LEVEL


def auc_alarm(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    return compare(*design.aucs(rng, count)).p_value() < LEVEL


def macro_f1_alarm(design: TwoClassifiers, rng: np.random.Generator, count: int) -> bool:
    return compare(*design.macro_f1s(rng, count)).p_value() < LEVEL


def z_test_alarm(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    first, second = design.accuracies(rng, count)
    return z_test(first.mean, second.mean, len(first.ids)) < LEVEL


def chance_alarm(design: NoSkill, rng: np.random.Generator, count: int) -> bool:
    return design.chance_test(rng, count).standing in (Standing.ABOVE, Standing.BELOW)


def accuracy_miss(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    first, _ = design.accuracies(rng, count)
    return _misses(estimate(first), design.accuracy())


def gain_miss(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    lead = _modest_lead(design, count)
    return _misses(compare(*design.accuracies(rng, count, lead)), design.accuracy(lead) - design.accuracy())


def large_gain_miss(design: TwoSystems, rng: np.random.Generator, count: int) -> bool:
    lead = -2 * design.skill  # the first system is wrong as often as the second is right
    return _misses(compare(*design.accuracies(rng, count, lead)), design.accuracy(lead) - design.accuracy())


def macro_f1_miss(design: TwoClassifiers, rng: np.random.Generator, count: int) -> bool:
    first, _ = design.macro_f1s(rng, count)
    return _misses(estimate(first), design.macro_f1())


def macro_f1_gain_miss(design: TwoClassifiers, rng: np.random.Generator, count: int) -> bool:
    lead = _modest_lead(design, count)
    return _misses(compare(*design.macro_f1s(rng, count, lead)), design.macro_f1(lead) - design.macro_f1())


def power_lost(design: TwoSystems, rng: np.random.Generator, count: int) -> float:
    """1 if only a paired t-test on the clusters' totals finds a true gain, and -1 if only the reports' test does."""
    first, second = design.accuracies(rng, count, _modest_lead(design, count))
    return float(_t_test_rejects(first, second)) - float(compare(first, second).p_value() < LEVEL)


def _misses(figure: Estimate, truth: float) -> bool:
    low, high = figure.interval()
    return not low <= truth <= high


@cache
def _modest_lead(design: TwoSystems, count: int) -> float:
    """One that is found about half of the time, where two tests differ most in their power."""
    rng = np.random.default_rng(0)
    pairs = (design.accuracies(rng, count) for _ in range(200))
    return design.lead_for(2 * float(np.std([first.mean - second.mean for first, second in pairs])))


def _t_test_rejects(first: Sample, second: Sample) -> bool:
    totals = np.bincount(np.array(first.clusters, dtype=int), (first.values - second.values).mean(axis=0))
    error = totals.std(ddof=1) / math.sqrt(len(totals))
    return bool(abs(totals.mean()) > error * special.stdtrit(len(totals) - 1, 1 - LEVEL / 2))


@dataclass(frozen=True)
class Check:
    """A column of a table: one kind of error, and the highest rate of it that is allowed, if there is a target."""

    title: str
    trial: Trial
    target: float | None = None
    fewest_clusters: int = 0

    def rate(self, design: Layout, count: int, most_trials: int = MOST_TRIALS) -> float:
        """Over batches of seeded trials, until it is clear on which side of the target the rate lies."""
        rng = np.random.default_rng(count)
        errors: list[float] = []
        while len(errors) < most_trials:
            errors += [self.trial(design, rng, count) for _ in range(min(BATCH, most_trials))]
            if self.target is None:
                break
            standard_error = math.sqrt(self.target * (1 - self.target) / len(errors))
            if abs(np.mean(errors) - self.target) > SURE * standard_error:
                break
        return float(np.mean(errors))


COMPARISON_CHECKS = (
    Check("False alarms: accuracy", accuracy_alarm, MOST_FALSE_ALARMS),
    Check("AUC", auc_alarm, MOST_FALSE_ALARMS),
    # Wilson's own interval for 2 of 3 ends at 94%, so on three examples it misses a true 95% in 14% of the trials.
    Check("Misses: an accuracy", accuracy_miss, MOST_MISSES, fewest_clusters=6),
    Check("A modest difference", gain_miss, MOST_MISSES),
    Check("A large difference", large_gain_miss, MOST_MISSES),
    Check("Power lost", power_lost, fewest_clusters=40),
    Check("The z-test's false alarms", z_test_alarm, fewest_clusters=40),
)
MACRO_F1_CHECKS = (
    Check("False alarms", macro_f1_alarm, MOST_FALSE_ALARMS),
    Check("Misses: a modest difference", macro_f1_gain_miss, MOST_MISSES, fewest_clusters=200),
    # These have no target. A macro-F1 is biased where a class has only a few examples, and the report says so then.
    Check("A macro-F1", macro_f1_miss, fewest_clusters=200),
    Check("A macro-F1, from 12 clusters", macro_f1_miss),
)
CHANCE_CHECKS = (Check("False alarms", chance_alarm, MOST_FALSE_ALARMS),)


def print_table(designs: Sequence[Layout], checks: Sequence[Check], sizes: Sequence[int]) -> list[str]:
    """Print each design's worst rates over the sizes, in percent. Return a line for each target that is missed."""
    failures = []
    _print_row("Design", [check.title for check in checks])
    print("|---|" + "--:|" * len(checks))
    for design in designs:
        cells = []
        for check in checks:
            rates = {count: check.rate(design, count) for count in sizes if count >= check.fewest_clusters}
            cells.append(f"{100 * max(rates.values()):z.1f}")
            for count, rate in rates.items():
                if check.target is not None and rate > check.target:
                    failures.append(f"{design.name}, {count} clusters, {check.title}: {rate:.1%}")
        _print_row(design.name, cells)
    _print_row("**target**", ["" if check.target is None else f"at most {100 * check.target:g}" for check in checks])
    print()
    return failures


def _print_row(name: str, cells: Sequence[str]) -> None:
    print(f"| {' | '.join([name, *cells])} |", flush=True)


def main() -> int:
    failures = print_table(COMPARISONS, COMPARISON_CHECKS, COMPARISON_SIZES)
    failures += print_table(WITHOUT_SKILL, CHANCE_CHECKS, CHANCE_SIZES)
    failures += print_table(CLASSIFIERS, MACRO_F1_CHECKS, MACRO_F1_SIZES)
    for failure in failures:
        print(f"Above its target: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
