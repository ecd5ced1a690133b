"""Conditions, figures and lists as they stand in a sentence."""

import re
from collections.abc import Mapping, Sequence

from imsl.report.chance import ChanceTest, Standing
from imsl.report.estimates import LEVEL, Estimate

MOST_NAMES = 4
_FIELDS = "question|candidates|obs1|obs2|text|text2|premise|hypothesis|narrative|continuation"
_CLAUSES = {
    "remove|remove_context|partial": "the context is removed",
    "shuffle|shuffle_context": "the words of the context are shuffled",
    "sentence": "only the idiom's sentence is kept",
    "random": "the idiom is replaced by random letters",
    r"keep_(\d+)": r"only \1% of the context is kept",
    r"swap_(\d+|context)": "the context is another example's",
    "remove_both": "both parts of the context are removed",
    "shuffle_both": "the words of both parts of the context are shuffled",
    "swap_both": "both parts of the context are another example's",
    f"remove_({_FIELDS})": r"the field \1 is removed",
    f"shuffle_({_FIELDS})": r"the words of the field \1 are shuffled",
    f"swap_({_FIELDS})": r"the field \1 is another example's",
}
_CHANCE_HEADINGS = {  # of lists of models
    Standing.BELOW: "Below chance:",
    Standing.UNCLEAR: "Not shown to beat both guessing and their own answers in a random order:",
    Standing.BORDERLINE: "Too close to chance to call:",
}


def condition_title(name: str) -> str:
    """Users type `none` for no perturbation, which a reader would take for no context."""
    return "intact" if name == "none" else name


def condition_clause(name: str) -> str:
    """What follows "when", such as "the context is removed"."""
    for pattern, clause in _CLAUSES.items():
        if match := re.fullmatch(pattern, name.removesuffix("_random")):
            return match.expand(clause) + f" and {_CLAUSES['random']}" * name.endswith("_random")
    return f"the input is changed by {name}"


def condition_label(name: str) -> str:
    """For an axis, such as "context removed (remove)"."""
    if name == "none":
        return condition_title(name)
    return re.sub(r"\b(the|is|are) ", "", condition_clause(name)) + f" ({name})"


def with_condition(name: str) -> str:
    """What follows "trained" or "scored", such as "with the context removed"."""
    clause = condition_clause(name).replace("another example's", "swapped")
    return "with " + re.sub(r" (is|are) ", " ", clause)


def despite_interval(difference: Estimate) -> str:
    """For a difference that is called unclear although its uncorrected interval leaves zero out."""
    return " once the number of comparisons is allowed for" * (difference.p_value() < LEVEL)


def percent_with_interval(share: Estimate) -> str:
    low, high = share.interval()
    return f"{share.value:.1%} (95% interval {100 * low:.1f} to {100 * high:.1f})"


def points_with_interval(difference: Estimate) -> str:
    low, high = difference.interval()
    return f"{100 * difference.value:+z.1f} points (95% interval {100 * low:+z.1f} to {100 * high:+z.1f})"


def describe_p(p_value: float, prefix: str = "") -> str:
    return "< 0.001" if p_value < 0.001 else f"{prefix}{p_value:.3f}"


def chance_clause(test: ChanceTest) -> str:
    """What follows "which is" after an accuracy, such as "below chance: guessing gets 50.0%"."""
    guessing = f"guessing gets {test.guessing:.1%}"
    if test.accuracy.interval()[1] < test.guessing:
        return f"{Standing.BELOW.value}: {guessing}"
    chance = f"its answers would get {test.chance:.1%} in a random order" if test.is_shuffled else guessing
    if test.standing is Standing.BELOW and test.p_value >= LEVEL:
        return f"{test.standing.value}: {chance}"  # the interval alone says so
    which = "the test, which is stricter than the interval," if test.standing is Standing.BORDERLINE else "the test"
    return f"{test.standing.value}: {chance}, and {which} gives p {describe_p(test.p_value, '= ')}"


def chance_points(tests: Mapping[str, ChanceTest | None]) -> list[tuple[str, str]]:
    """For a summary: the names of the models that do not beat chance, under a heading for each standing."""
    points = []
    for standing, heading in _CHANCE_HEADINGS.items():
        names = [name for name, test in tests.items() if test and test.standing is standing]
        if names:
            points.append((heading, f"{listed(names)}."))
    return points


def highest(measure: str, labels: Sequence[str], best: Estimate, higher_is_better: bool = True) -> str:
    """Who has the best result. Several labels are a tie."""
    extreme = "highest" if higher_is_better else "lowest"
    figure = percent_with_interval(best)
    if len(labels) > 1:
        return f"The {extreme} {measure} is {figure}, and {len(labels)} share it: {listed(labels)}."
    return f"{labels[0]} has the {extreme} {measure}, {figure}."


def listed(names: Sequence[str]) -> str:
    """Such as "A, B and C". A long list is cut, and says so."""
    if len(names) > MOST_NAMES + 1:
        names = [*names[:MOST_NAMES], f"{len(names) - MOST_NAMES} more"]
    *others, last = names
    if any(", " in name for name in names):
        return "; ".join(names)
    return f"{', '.join(others)} and {last}" if others else last


def as_typed(value: object) -> str:
    """In an override, such as `null` or `[remove,shuffle]`."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
