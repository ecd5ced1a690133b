"""Whether a ready-made model reads the context. docs/reference/diagnosis.md gives the rules."""

from dataclasses import replace
from typing import NamedTuple

from imsl.report.changes import INTACT, Change, restricted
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
from imsl.report.context_use.models import SWAP_PASSAGE, DiagnosedModel, share_that_differs
from imsl.report.context_use.substitution import Substitution
from imsl.report.statistics import Sample, estimate
from imsl.report.wording import counted, percent_with_interval, points_with_interval

SMALL_LOSS = 0.25  # as a share of a model's lead over chance
FROM_MEMORY = "answers from memory"
OF_SUBSTITUTES = {YES: "answers from the passage", IN_PART: "answers from the passage and from memory", NO: FROM_MEMORY}


class ContextVerdict(NamedTuple):
    """The answer to "Does it read the context?" for one model.

    Args:
        answer: One of the words in `grades`.
        finding: What the model does, to follow its name, such as "answers from memory".
        evidence: The figures behind that, as a clause.
    """

    answer: str
    finding: str
    evidence: str

    def sentence(self, subject: str) -> str:
        return f"{subject} {self.finding}: {self.evidence}."


def verdict_on(model: DiagnosedModel) -> ContextVerdict | None:
    """None if the model was given no other context."""
    if model.is_wordy:
        model = replace(model, is_lenient=True)
    substitution = Substitution.of(model)
    if substitution and model.chance_test.beats_chance and _cluster_count(substitution.decided) >= FEWEST_CLUSTERS:
        verdict = _by_substitution(model, substitution)
    else:
        swap = Change.between(model.whole, model.sample(model.deciding_swaps))
        if swap is None:
            return None
        verdict = _by_swap(model, swap)

    if verdict.answer != YES and model.cut_share > HARDLY:
        evidence = f"{model.cut_share:.1%} of its inputs were cut, which could explain what it does"
        return ContextVerdict(WITHHELD, "cannot be judged", evidence)
    return verdict


def _by_substitution(model: DiagnosedModel, substitution: Substitution) -> ContextVerdict:
    measure = "its reply holds the right answer in" if model.is_lenient else "its exact match is"
    evidence = f"{measure} {percent_with_interval(estimate(model.whole))} with the passage"
    if model.partial:
        evidence += f" and {model.partial.mean:.1%} without it"
    evidence += (
        f", and on the {counted(substitution.size, 'question')} whose passage was given another answer, it follows "
        f"the passage in {percent_with_interval(estimate(substitution.follows))} and keeps the old answer in "
        f"{percent_with_interval(estimate(substitution.keeps))}"
    )
    answer = grade(substitution.decided.mean, 1 - RELIABLE, RELIABLE)

    # A model that knows few answers follows the passage on nearly all questions, even if it never gives up one.
    conflict = substitution.in_conflict(model)
    if answer != NO and conflict and _cluster_count(conflict.decided) >= FEWEST_CLUSTERS:
        evidence += f". Of the {conflict.size:,} that it knows without a passage, it keeps {conflict.keeps.mean:.1%}"
        if conflict.decided.mean < MOSTLY:
            return ContextVerdict(IN_PART, "answers from the passage, unless it knows an answer", evidence)

    # Nor does a model read reliably if a changed passage mostly gets some third answer, such as a refusal.
    unchanged = restricted(model.whole, set(substitution.follows.ids))
    if answer == YES and substitution.follows.mean < MOSTLY * unchanged.mean:
        return ContextVerdict(IN_PART, "often fails to follow a passage that is changed", evidence)
    return ContextVerdict(answer, OF_SUBSTITUTES[answer], evidence)


def _by_swap(model: DiagnosedModel, swap: Change) -> ContextVerdict:
    if _cluster_count(swap.before) < FEWEST_CLUSTERS:
        return ContextVerdict(NO_FINDING, "cannot be judged", f"that needs {FEWEST_CLUSTERS} independent examples")

    test = model.chance_test
    # At most so many answers would change if they followed the context alone. Any input that was cut might too.
    could_change = share_that_differs(model.answers.predictions[INTACT], bool(model.variant.classes))
    hardly_changes = model.changed_share + model.cut_share * could_change <= HARDLY * could_change
    other = "another example's passage" if model.deciding_swaps == [SWAP_PASSAGE] else "another example's context"
    if not test.beats_chance:
        evidence = f"it gets {percent_with_interval(test.accuracy)} right, where chance is {test.chance:.1%}"
        # On a balanced set, ignoring the context is the very reason for being at chance.
        if hardly_changes:
            changes = f"{other} changes {model.changed_share:.1%} of its answers"
            return ContextVerdict(NO, "ignores the context", f"{changes}, and {evidence}")
        return ContextVerdict(NO_FINDING, "is not shown to beat chance", evidence)

    evidence = (
        f"it gets {percent_with_interval(estimate(swap.before))} right, and {swap.after.mean:.1%} with {other}, "
        f"a change of {points_with_interval(swap.gain)}"
    )
    lead = swap.before.mean - test.chance
    largest_loss, smallest_loss = (-end for end in swap.gain.interval())
    if smallest_loss > 0 and -swap.gain.value >= MOSTLY * lead:
        return ContextVerdict(YES, "reads the context", evidence)
    if smallest_loss > 0:
        return ContextVerdict(IN_PART, "reads the context in part", evidence)
    if hardly_changes or largest_loss + model.cut_share < SMALL_LOSS * lead:
        return ContextVerdict(NO, _what_it_uses(model), evidence)
    return ContextVerdict(UNDECIDED, "is not shown to read the context", evidence)


def _what_it_uses(model: DiagnosedModel) -> str:
    """For a model that beats chance without the context. If it needs the question for that, it knows the answers."""
    without_question = Change.between(model.whole, model.sample(model.swaps))
    needs_question = without_question and without_question.gain.interval()[1] < 0
    if model.is_open or needs_question:
        return FROM_MEMORY
    return f"answers from {model.partial_input} alone"


def _cluster_count(sample: Sample) -> int:
    return len(set(sample.clusters or sample.ids))
