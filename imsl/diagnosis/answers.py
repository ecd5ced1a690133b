"""The three questions of a diagnosis, each answered with a figure and its interval. See docs/reference/diagnosis.md."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean, variance

import numpy as np

from imsl.data.metrics import accuracy
from imsl.diagnosis.cutting import cut_reason, cut_share
from imsl.diagnosis.evidence import Evidence
from imsl.report.chance import Standing
from imsl.report.changes import BySeed
from imsl.report.context_use.grades import (
    FEWEST_CLUSTERS,
    HARDLY,
    IN_PART,
    MOSTLY,
    NO,
    NO_FINDING,
    RELIABLE,
    UNDECIDED,
    WITHHELD,
    YES,
    grade,
)
from imsl.report.context_use.models import share_that_differs
from imsl.report.context_use.shortcut import PartialResult, ShortcutFinding, partial_input_test, plain_chance_test
from imsl.report.contrast_sets import OnContrast
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Interval
from imsl.report.statistics import Sample, compare, estimate, t_interval
from imsl.report.wording import chance_clause, percent_with_interval, points_with_interval

NOT_MEASURED = "not measured"
ON_CONTRAST = "yes, on its contrast set"
NEGLIGIBLE_GAIN = 0.02  # in accuracy


@dataclass(frozen=True)
class DiagnosisAnswer:
    question: str
    verdict: str
    reason: str
    figure: Estimate | None = None
    is_sure: bool = True  # whether both ends of the interval give this verdict
    is_below_chance: bool = False

    @property
    def headline(self) -> str:
        return self.verdict if self.is_sure else f"probably {self.verdict}"

    @property
    def sentence(self) -> str:
        return f"{self.headline.capitalize()}: {self.reason}."


def shortcut(evidence: Evidence) -> ShortcutFinding:
    """Whether the model of the partial input beats chance."""
    test = partial_input_test(evidence.pairs[1], has_classes=bool(evidence.whole.classes))
    assert test, "a diagnosis starts only with enough labelled examples"
    return ShortcutFinding(evidence.data["partial_input"], [PartialResult("a trained model", test)])


def needs_context(evidence: Evidence) -> DiagnosisAnswer:
    """By how much a model of the whole input beats one of the partial input."""
    question = "Does the data need its context?"
    whole, partial = accuracies(evidence)
    gain = compare(whole, partial)
    low, high = gain.interval()
    # Had it seen them whole, the model of the whole input might have got every cut example right.
    cut = cut_share(evidence.whole, evidence.pairs[0])
    if low <= 0 < low + cut or high < NEGLIGIBLE_GAIN <= high + cut:
        return DiagnosisAnswer(question, WITHHELD, cut_reason(evidence.whole, cut))
    no_finding = _at_chance(question, evidence, evidence.pairs[0], "a model that was trained on the whole input")
    if no_finding:
        return no_finding

    bits = usable_bits(evidence)
    reason = (
        f"training on the whole input gets {whole.mean:.1%} right, and training on {evidence.data['partial_input']} "
        f"alone gets {partial.mean:.1%}, so the context adds {points_with_interval(gain)} and "
        f"{bits.value:+z.2f} bits (95% interval {bits.low:+z.2f} to {bits.high:+z.2f})"
    )
    groups = len(evidence.groups_that_need_context)
    if low <= 0 and groups >= FEWEST_CLUSTERS:
        in_groups = f"in {groups:,} of its groups, only the context tells the examples apart"
        return DiagnosisAnswer(question, ON_CONTRAST, f"{in_groups}. But on {evidence.split}, {reason}", gain)
    if low > 0:
        return DiagnosisAnswer(question, YES, reason, gain)
    return DiagnosisAnswer(question, NO if high < NEGLIGIBLE_GAIN else UNDECIDED, reason, gain)


def reads_context(evidence: Evidence) -> DiagnosisAnswer:
    """By how often the model's answer changes when an example gets another's context."""
    return _unless_at_chance(_by_changes(evidence), evidence)


def _by_changes(evidence: Evidence) -> DiagnosisAnswer:
    question = "Does the model read it?"
    intact = evidence.model.predictions(evidence.split)

    # A foreign context rightly leads to the default class, so an answer that has it already need not change.
    default = evidence.data["default_class"]
    answers = "its answers" if default is None else f"its answers other than {evidence.answer_name(default)}"
    changes = list(chain(*evidence.changes.values()))
    clusters = tuple(prediction.cluster for prediction, _ in changes)
    if len(set(clusters)) < FEWEST_CLUSTERS:
        return DiagnosisAnswer(question, NO_FINDING, f"too few of {answers} can be given another context")

    # Seeds differ in which answers count, so they are pooled, and the variance between them is added.
    pooled = estimate(Sample(np.array([[share for _, share in changes]]), (0,), clusters, clusters))
    between = _seed_variance([fmean(share for _, share in own) for own in evidence.changes.values() if own])
    figure = replace(pooled, sources=(*pooled.sources, *between), covers_seeds=bool(between))
    most = 1.0 if default is not None else share_that_differs(intact, bool(evidence.whole.classes))
    expected = "all" if most == 1 else f"about {most:.0%}"
    reason = (
        f"another example's context changes {percent_with_interval(figure)} of {answers}, "
        f"where {expected} would change if they followed the context alone"
    )
    cut = cut_share(evidence.model, intact)
    bounds = HARDLY * most, MOSTLY * most
    if grade(figure.value + cut * most, *bounds) != grade(figure.value, *bounds):
        return DiagnosisAnswer(question, WITHHELD, cut_reason(evidence.model, cut))
    return _graded(question, reason, figure, *bounds)


def reads_rightly(evidence: Evidence) -> DiagnosisAnswer:
    """By the share of the contrast set's groups that the model gets wholly right."""
    question = "Does it read it rightly?"
    if not evidence.contrast:
        return DiagnosisAnswer(question, NOT_MEASURED, "no contrast set was scored")
    return _unless_at_chance(_by_groups(question, evidence), evidence)


def _by_groups(question: str, evidence: Evidence) -> DiagnosisAnswer:
    assert evidence.contrast
    by_seed = evidence.model.predictions(evidence.contrast)
    on_contrast = OnContrast.of(by_seed)
    if not on_contrast or len(on_contrast.groups.ids) < FEWEST_CLUSTERS:
        return DiagnosisAnswer(question, NO_FINDING, f"the contrast set needs {FEWEST_CLUSTERS} groups or more")
    groups = evidence.groups
    chance = on_contrast.baselines.chance / 100
    figure = estimate(on_contrast.groups)
    reason = (
        f"it gets {percent_with_interval(figure)} of {len(groups):,} contrast groups wholly right, where guessing "
        f"gets {chance:.1%}, and puts {on_contrast.ordered.mean:.1%} of their pairs in the right order"
    )
    cut = cut_share(evidence.model, by_seed)
    cut_groups = cut * len(next(iter(by_seed.values()))) / len(groups)  # at most, as each may spoil another group
    if grade(figure.value + cut_groups, chance, RELIABLE) != grade(figure.value, chance, RELIABLE):
        return DiagnosisAnswer(question, WITHHELD, cut_reason(evidence.model, cut))
    if figure.interval()[1] < chance:
        return DiagnosisAnswer(question, NO, f"it is {Standing.BELOW.value}, as {reason}", figure, is_below_chance=True)
    return _graded(question, reason, figure, chance, RELIABLE)


def conclusion(needs: DiagnosisAnswer, reads: DiagnosisAnswer, rightly: DiagnosisAnswer) -> str:
    """The three answers in a sentence or two."""
    data = {
        YES: "The data needs its context",
        ON_CONTRAST: "Only the contrast set is shown to need its context",
        NO: "The data does not need its context",
        UNDECIDED: "It is undecided whether the data needs its context",
        WITHHELD: "Too many inputs were cut to tell whether the data needs its context",
        NO_FINDING: "The model of the whole input is not shown to beat chance",
    }[needs.verdict]
    if needs.is_below_chance:
        data = "The model of the whole input is below chance"
    if not reads.figure:
        return f"{data}, and there is no finding on whether the model reads it."
    does = {YES: "reads the context", IN_PART: "reads the context in part", NO: "ignores the context"}[reads.verdict]
    sentence = f"{data}. The model {'probably ' * (not reads.is_sure)}{does}"
    if not rightly.figure:
        return f"{sentence}."
    if rightly.is_below_chance:
        return f"{sentence}. On the contrast set it is below chance."
    fares = {YES: "is reliable", IN_PART: "beats guessing but is not reliable", NO: "does not beat guessing"}
    return f"{sentence}. On the contrast set it {'probably ' * (not rightly.is_sure)}{fares[rightly.verdict]}."


def accuracies(evidence: Evidence) -> tuple[Sample, Sample]:
    """The accuracy of the model of the whole input, and that of the model of the partial input."""
    whole, partial = (Sample.of(by_seed, accuracy) for by_seed in evidence.pairs)
    assert whole and partial, "a diagnosis starts only with enough labelled examples"
    return whole, partial


def usable_bits(evidence: Evidence) -> Interval:
    """The mean of `log2 p_whole(y) − log2 p_partial(y)`."""
    return Interval(evidence.bits.mean, *t_interval(evidence.bits))


def _seed_variance(figures: Sequence[float]) -> list[tuple[float, int]]:
    """The variance of the mean of the seeds' figures, with its degrees of freedom. One seed shows none."""
    return [(variance(figures) / len(figures), len(figures) - 1)] if len(figures) > 1 else []


def _unless_at_chance(answer: DiagnosisAnswer, evidence: Evidence) -> DiagnosisAnswer:
    """A model that guesses changes its answers too, so one at chance gets no finding.

    But a no stands. On a balanced set, a model is at chance for the very reason that it ignores the context.
    """
    intact = evidence.model.predictions(evidence.split)
    is_constant = share_that_differs(intact, bool(evidence.whole.classes)) == 0
    # One class for every example is also the answer of a model that has failed to learn. Only a contrast set can tell.
    if answer.verdict == NO and (evidence.groups or not is_constant):
        return answer
    return _at_chance(answer.question, evidence, intact, "the model") or answer


def _at_chance(question: str, evidence: Evidence, by_seed: BySeed, subject: str) -> DiagnosisAnswer | None:
    """No finding, unless these predictions beat chance."""
    test = plain_chance_test(by_seed, has_classes=bool(evidence.whole.classes))
    if not test:
        return DiagnosisAnswer(question, NO_FINDING, f"{subject} was trained on every example of {evidence.split}")
    if test.beats_chance:
        return None
    reason = f"{subject} gets {percent_with_interval(test.accuracy)} right, which is {chance_clause(test)}"
    return DiagnosisAnswer(question, NO_FINDING, reason, is_below_chance=test.standing is Standing.BELOW)


def _graded(question: str, reason: str, figure: Estimate, lower: float, upper: float) -> DiagnosisAnswer:
    at_the_ends = {grade(end, lower, upper) for end in figure.interval()}
    return DiagnosisAnswer(question, grade(figure.value, lower, upper), reason, figure, len(at_the_ends) == 1)
