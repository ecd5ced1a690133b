"""What the exhibit of repairs comes to: a repair's lead on the contrast set, and what it costs."""

from collections.abc import Sequence

from imsl.report.dots import dot_plot
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Rank, Summary
from imsl.report.repair_rows import CONTRAST_DEV, CONTROLS, PLAIN, RepairRow, best_of, difference_of
from imsl.report.wording import counted, listed, points_with_interval

ABOUT_GROUPS = "A contrast group has examples that belong together and differ in their label, such as edited twins."


def repairs_summary(data: str, rows: Sequence[RepairRow], natural: str, split: str) -> Summary:
    """Of the repair that is best on `contrast_dev`. Without that split none is chosen, and it gives them all."""
    repairs = [row for row in rows if row.kind not in CONTROLS]
    is_chosen = len(repairs) > 1 and all(row.pairs(CONTRAST_DEV) for row in repairs)
    shown = [max(repairs, key=lambda row: row.choosing_figure)] if is_chosen else repairs or rows[:1]
    plain = best_of(rows, PLAIN, shown[0])
    compared = shown if plain is None or plain is shown[0] else [*shown, plain]
    shares = listed([f"{pairs.mean:.1%} with {_name(row)}" for row in compared if (pairs := row.pairs(split))])
    answer = f"The best repair on {CONTRAST_DEV} is {shown[0].label}. " * is_chosen
    groups = counted(rows[0].group_count(split), "contrast group")
    answer += f"Of {groups}, the share that is wholly right is {shares}."
    if len(shown) == 1:
        leads = _leads(shown[0], rows, natural, split)
    else:
        theirs = plain.pairs(split) if plain else None
        leads = {
            f"The lead of {row.label} over plain training:": difference_of(row.pairs(split), theirs) for row in shown
        }
    points = tuple((heading, f"{points_with_interval(lead)}.") for heading, lead in leads.items() if lead)
    caption = f"The share of the groups of {split} that are wholly right, with its 95% interval."
    dots, baselines = {row.label: [row.pairs(split)] for row in rows}, rows[0].pair_baselines(split)
    figure = dot_plot(caption, dots, baselines, measure="Pair accuracy")
    if not repairs:
        question = f"Does the model get the contrast set of {data} right?"
        return Summary(question, answer, points, figure, baselines, ABOUT_GROUPS, Rank.DETAIL)
    question = f"On {data}, does a repair help on the contrast set?"
    return Summary(question, answer, points, figure, baselines, ABOUT_GROUPS)


def _leads(ours: RepairRow, rows: Sequence[RepairRow], natural: str, split: str) -> dict[str, Estimate | None]:
    controls = (row for kind in CONTROLS if (row := best_of(rows, kind, ours)) and row is not ours)
    leads = {}
    for row in controls:
        leads[f"The lead of {_name(ours)} over {_name(row)}:"] = difference_of(ours.pairs(split), row.pairs(split))
    if (plain := best_of(rows, PLAIN, ours)) and plain is not ours:
        order = difference_of(ours.contrast[split][2], plain.contrast[split][2])
        leads["The change in how often a group's examples are ranked correctly:"] = order
        leads[f"The change in accuracy on the ordinary {natural} set:"] = difference_of(ours.natural, plain.natural)
    return leads


def _name(row: RepairRow) -> str:
    return "plain training" if row.label == PLAIN else row.label
