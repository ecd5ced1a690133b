"""The exhibit of a comparison within each slice of the examples."""

from collections.abc import Sequence

from imsl.report.exhibit import SPREAD, Cell, Column, Exhibit, PValue, Rank, Spread, Summary, Table
from imsl.report.paired.contest import Contest
from imsl.report.paired.pairs import BETTER, ON_VERDICTS, UNCLEAR, WORSE
from imsl.report.paired.slices import Slice
from imsl.report.wording import counted, listed


def slices_exhibit(name: str, contest: Contest, column: str, slices: Sequence[Slice]) -> Exhibit:
    """`slices` are those that the `column` makes."""
    tables = [_figures_table(contest, column, slices)]
    if contest.leads:
        tables.append(_differences_table(contest, column, slices))
    summary = _summary(contest, column, slices)
    return Exhibit(name, f"By {column}", contest.setting, tuple(tables), notes=contest.doubts, summary=summary)


def _figures_table(contest: Contest, column: str, slices: Sequence[Slice]) -> Table:
    columns: list[str | Column] = ["System"]
    for part in slices:
        columns.append(Column(part.value, column, "highest" if contest.metric.higher_is_better else "lowest"))

    rows: list[list[Cell]] = []
    for entrant in contest.entrants:
        rows.append([entrant.name, *(Spread.of(part.samples[entrant.name]) for part in slices)])
    rows.append(["Examples", *(part.size for part in slices)])
    return Table.of(f"{contest.metric.title} for each {column}. {SPREAD}", columns, rows)


def _differences_table(contest: Contest, column: str, slices: Sequence[Slice]) -> Table:
    rows: list[list[Cell]] = []
    for part in slices:
        for lead in part.leads.values():
            rows.append([part.value, lead.system, part.size, lead.points, PValue(lead.holm_p), lead.verdict])
    caption = (
        f"Differences in {contest.metric.noun} from {contest.baseline.name}, in points, paired by example, with their "
        f"95% intervals. Holm's p is corrected over this table. {ON_VERDICTS}"
    )
    return Table.of(caption, [column, "System", "Examples", "Difference", "Holm p", "Verdict"], rows, "differences")


def _summary(contest: Contest, column: str, slices: Sequence[Slice]) -> Summary:
    if not contest.leads:
        return _of_one_system(contest, column, slices)
    points = []
    for system in contest.leads:
        for verdict in (BETTER, WORSE):
            values = [part.value for part in slices if part.leads[system].verdict == verdict]
            if values:
                points.append((f"{system} is clearly {verdict} in:", f"{listed(values)}."))

    clear = [part for part in slices if any(lead.verdict != UNCLEAR for lead in part.leads.values())]
    answer = (
        f"A system differs clearly from {contest.baseline.name} in {len(clear)} of {counted(len(slices), 'slice')}."
    )
    return Summary(f"How do the systems compare for each {column}?", answer, tuple(points), rank=Rank.SECONDARY)


def _of_one_system(contest: Contest, column: str, slices: Sequence[Slice]) -> Summary:
    """The seeds of one system have nothing to be compared with."""
    name = contest.baseline.name
    means = [part.samples[name].mean for part in slices]
    span = f"from {min(means):.1%} to {max(means):.1%}"
    answer = f"Over {counted(len(slices), 'slice')}, its {contest.metric.noun} ranges {span}."
    return Summary(f"How does {name} do for each {column}?", answer, rank=Rank.SECONDARY)
