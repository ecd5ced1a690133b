"""A comparison as the one small table that a paper prints."""

from string import ascii_lowercase

from imsl.report.baselines import CHANCE
from imsl.report.compact import CompactCell, CompactTable
from imsl.report.exhibit import Interval
from imsl.report.paired.contest import Contest, Entrant
from imsl.report.paired.pairs import UNCLEAR
from imsl.report.wording import describe_p

MOST_ROWS = len(ascii_lowercase)  # so that each row could have a footnote of its own
SHORT_TITLES = {"Accuracy": "Acc.", "Exact match": "EM"}
CLEAR = "*"


def paper_table(contest: Contest) -> CompactTable | None:
    """None if there are too many rows for one. With all pairs, the rows are in the order of their ranks."""
    if len(contest.entrants) > MOST_ROWS:
        return None
    entrants = contest.best_first if contest.ranks else contest.entrants
    flags = dict.fromkeys("; ".join(entrant.flags) for entrant in entrants if entrant.flags)
    letters = dict(zip(flags, ascii_lowercase, strict=False))

    title = contest.metric.title
    headings = [CompactCell("System"), CompactCell(SHORT_TITLES.get(title, title))]
    if not contest.leads:
        headings.append(CompactCell("95% CI"))
    else:
        headings.append(CompactCell("Δ", small="[95% CI]"))
        headings.append(CompactCell("Rank" if contest.ranks else "p"))

    rows = []
    for entrant in entrants:
        name = CompactCell(entrant.name, mark=letters.get("; ".join(entrant.flags), ""))
        rows.append([name, _figure(entrant, contest), *_comparison(entrant, contest)])

    foot = []
    if contest.baselines:
        blanks = [CompactCell("")] * (len(headings) - 2)
        for name_of_row, value in ((CHANCE, contest.baselines.chance), ("Best constant", contest.baselines.constant)):
            foot.append([CompactCell(name_of_row), CompactCell(f"{value:.1f}"), *blanks])

    footnotes = [CompactCell(f"{text[0].upper()}{text[1:]}.", mark=letter) for text, letter in letters.items()]
    return CompactTable(_caption(contest), headings, rows, foot, footnotes)


def _figure(entrant: Entrant, contest: Contest) -> CompactCell:
    """The best is in bold, as it is printed. Where all are equal, none is the best."""
    text = _percent(entrant)
    best, worst = _percent(contest.best_first[0]), _percent(contest.best_first[-1])
    deviation = entrant.sample.deviation
    spread = "" if deviation is None else f"±{100 * deviation:.1f}"
    return CompactCell(text, is_bold=text == best and best != worst, small=spread)


def _percent(entrant: Entrant) -> str:
    return f"{100 * entrant.sample.mean:.1f}"


def _comparison(entrant: Entrant, contest: Contest) -> list[CompactCell]:
    """The cells after a row's own figure."""
    if not contest.leads:
        interval = Interval.of(entrant.figure)
        return [CompactCell(f"[{interval.low:.1f}, {interval.high:.1f}]")]

    lead = contest.leads.get(entrant.name)
    if lead is None:
        difference = CompactCell("baseline")
    else:
        points = lead.points
        mark = "" if lead.verdict == UNCLEAR else CLEAR
        difference = CompactCell(f"{points.value:+z.1f}", small=f"[{points.low:z.1f}, {points.high:z.1f}]", mark=mark)

    if contest.ranks:
        return [difference, CompactCell(str(contest.ranks[entrant.name]))]
    return [difference, CompactCell(describe_p(lead.holm_p).replace(" ", "") if lead else "")]


def _caption(contest: Contest) -> str:
    sentences = [f"{contest.metric.title} in percent."]
    seeds = sorted({len(entrant.sample.seeds) for entrant in contest.entrants} - {1})
    if seeds:
        sentences.append(f"± is the standard deviation over {' or '.join(map(str, seeds))} seeds.")
    if contest.leads:
        sentences.append(f"Δ is the difference from {contest.baseline.name}, paired by example.")

    if contest.ranks:
        sentences.append("Rank spans the places that a system could hold, by Holm-corrected tests of all pairs.")
    elif len(contest.leads) > 1:
        sentences.append("p is Holm-corrected, and the intervals are not.")
    if any(lead.verdict != UNCLEAR for lead in contest.leads.values()):
        sentences.append(f"{CLEAR} marks a difference that is significant at the 5% level.")
    return " ".join(sentences)
