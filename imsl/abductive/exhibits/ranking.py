"""The summary of an exhibit of this study: which row is the best, how clearly, and what that means for the paper."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.abductive.exhibits.measures import Measure
from imsl.report.claims import Verdict
from imsl.report.dots import dot_plot
from imsl.report.estimates import LEVEL
from imsl.report.exhibit import Figure, Summary
from imsl.report.statistics import estimate
from imsl.report.variants import Variant
from imsl.report.wording import despite_interval, highest, percent_with_interval, points_with_interval

BACKGROUND = (
    "The task is to pick the hypothesis that best explains two observations. "
    "IMSL (Li et al. 2021) reads the hypotheses together, with a BiLSTM, and trains with a joint softmax focal loss."
)


def ranking(
    question: str, variants: Mapping[str, Variant | None], measure: Measure, figure: Figure | None = None
) -> Summary | None:
    """`variants` are by their labels. The figure is by default a dot plot of their accuracies."""
    samples = {label: sample for label, variant in variants.items() if (sample := measure.sample(variant))}
    if not samples:
        return None
    best, *others = sorted(samples, key=lambda label: -round(samples[label].mean, 9))
    tied = [label for label in others if abs(samples[label].mean - samples[best].mean) < 1e-9]
    name, accuracy = measure.title.lower(), estimate(samples[best])
    answer = highest(name, [best, *tied], accuracy)
    if not others:
        answer = f"Only {best} has a result. Its {name} is {percent_with_interval(accuracy)}."
    elif not tied and (lead := measure.difference(variants[best], variants[others[0]])):
        # Any of the rows could have come first, so the test pays for their number.
        verdict = "is clear" if lead.p_value() * len(others) < LEVEL else f"could be noise{despite_interval(lead)}"
        answer += f" Its lead over {others[0]}, {points_with_interval(lead)}, {verdict}."
    baselines = measure.baselines(variants.values())
    if figure is None:
        dots = {label: [samples[label]] for label in (best, *others)}
        figure = dot_plot(f"{measure.title}, with its 95% interval.", dots, baselines)
    return Summary(question, answer, (), figure, baselines, BACKGROUND)


def with_claims(summary: Summary, verdicts: Sequence[Verdict]) -> Summary:
    """Those that the runs could test, or were meant to."""
    return replace(summary, points=tuple(verdict.point for verdict in verdicts if verdict.outcome != "not tested"))
