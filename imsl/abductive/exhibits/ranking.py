"""The summary of an exhibit of this study: which row is the best, how clearly, and what that means for the paper."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from imsl.abductive.exhibits.measures import Measure
from imsl.report.claims import Verdict
from imsl.report.dots import dot_plot
from imsl.report.estimates import LEVEL, Estimate
from imsl.report.exhibit import Figure, Summary
from imsl.report.statistics import estimate
from imsl.report.variants import Variant
from imsl.report.wording import despite_interval, highest, listed, percent_with_interval, points_with_interval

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
    winners = {label: variants[label] for label in (best, *tied)}
    behind = {label: variants[label] for label in others if label not in tied}
    answer = " ".join([answer, *alike_sentences(winners, measure), *_lead_sentences(winners, behind, measure)])
    baselines = measure.baselines(variants.values())
    if figure is None:
        dots = {label: [samples[label]] for label in (best, *others)}
        figure = dot_plot(f"{measure.title}, with its 95% interval.", dots, baselines)
    return Summary(question, answer, (), figure, baselines, BACKGROUND)


def _lead_sentences(
    winners: Mapping[str, Variant | None], behind: Mapping[str, Variant | None], measure: Measure
) -> list[str]:
    """A sentence on the lead of the best rows over the first of those `behind` them, if there is one."""
    if not behind:
        return []
    label, runner_up = next(iter(behind.items()))
    leads = [measure.difference(winner, runner_up) for winner in winners.values()]
    # Rows that tie may be right on different examples, and the verdict must hold for each of them.
    lead = max(filter(None, leads), key=Estimate.p_value, default=None)
    if lead is None:
        return []

    # Any of the rows could have come first, so the test pays for their number.
    rivals = len(winners) + len(behind) - 1
    verdict = "is clear" if lead.p_value() * rivals < LEVEL else f"could be noise{despite_interval(lead)}"
    whose = "Its" if len(winners) == 1 else "Their"
    return [f"{whose} lead over {label}, {points_with_interval(lead)}, {verdict}."]


def alike_sentences(variants: Mapping[str, Variant | None], measure: Measure) -> list[str]:
    """A sentence for each group of rows that give the very same answers, as when one model stands in for them all."""
    groups: dict[Hashable, dict[str, Variant]] = defaultdict(dict)
    for label, variant in variants.items():
        if variant:
            groups[_all_answers(variant, measure)][label] = variant

    sentences = []
    for group in groups.values():
        if len(group) > 1:
            backbone, *other_backbones = {variant.backbone for variant in group.values()}
            start = f"start from {backbone} and " if backbone and not other_backbones else ""
            sentences.append(
                f"{listed(list(group))} {start}give the same answer to every {measure.split} example, "
                "so they count as one result."
            )
    return sentences


def _all_answers(variant: Variant, measure: Measure) -> Hashable:
    """Equal for two variants that have the same seeds, and give the same answers in each."""
    answers = set()
    for seed, predictions in variant.predictions(measure.file_of(variant)).items():
        answers |= {(seed, prediction.id, prediction.prediction) for prediction in predictions}
    return frozenset(answers)


def with_claims(summary: Summary, verdicts: Sequence[Verdict]) -> Summary:
    """Those that the runs could test, or were meant to."""
    return replace(summary, points=tuple(verdict.point for verdict in verdicts if verdict.outcome != "not tested"))
