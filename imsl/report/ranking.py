"""The exhibit of all pairs of a comparison, and of the ranks that they leave open."""

from imsl.report.exhibit import Cell, Column, Exhibit, PValue, Rank, Spread, Summary, Table
from imsl.report.paired.contest import Contest
from imsl.report.paired.pairs import ON_VERDICTS, UNCLEAR, from_the_side_of
from imsl.report.wording import counted, listed


def ranking_exhibit(name: str, contest: Contest) -> Exhibit:
    """For a contest in which all pairs are tested."""
    tables = _ranks_table(contest), _pairs_table(contest)
    summary = Summary("Which places can the data tell apart?", _answer(contest), rank=Rank.SECONDARY)
    return Exhibit(name, "Ranking", contest.setting, tables, notes=contest.doubts, summary=summary)


def _answer(contest: Contest) -> str:
    clear = sum(difference.verdict != UNCLEAR for difference in contest.differences)
    count = f"The difference is clear in {clear} of {counted(len(contest.differences), 'pair')}."
    could_lead = [entrant.name for entrant in contest.best_first if contest.ranks[entrant.name].best == 1]
    if len(could_lead) == 1:
        return f"{count} Only {could_lead[0]} can be first."
    return f"{count} These could be first: {listed(could_lead)}."


def _ranks_table(contest: Contest) -> Table:
    rows = []
    for entrant in contest.best_first:
        own = from_the_side_of(entrant.name, contest.differences)
        alike = [other for other, difference in own.items() if difference.verdict == UNCLEAR]
        rank = str(contest.ranks[entrant.name])
        rows.append([entrant.name, rank, Spread.of(entrant.sample), "; ".join(alike) or None])

    caption = (
        f"{contest.metric.title} in percent. A rank spans the places that a system could hold: it stands behind all "
        "those that clearly beat it, and before all those that it clearly beats. With 95% confidence, all the ranges "
        "hold at once."
    )
    return Table.of(caption, ["System", "Rank", Column(contest.metric.title), "Not told apart from"], rows)


def _pairs_table(contest: Contest) -> Table:
    rows: list[list[Cell]] = []
    for pair in contest.differences:
        rows.append([pair.system, pair.against, pair.points, PValue(pair.holm_p), pair.verdict])
    caption = (
        f"Differences in {contest.metric.noun}, in points, paired by example, with their 95% intervals. "
        f"Holm's p is corrected over all these pairs. {ON_VERDICTS}"
    )
    return Table.of(caption, ["System", "Against", "Difference", "Holm p", "Verdict"], rows, "pairs")
