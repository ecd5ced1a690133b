"""A comparison's figures as DataFrames. They are fractions, as in metrics.json, and not percentages."""

from collections.abc import Sequence
from typing import Any

import pandas

from imsl.report.paired.contest import Contest
from imsl.report.paired.pairs import PairedDifference
from imsl.report.paired.slices import Slice
from imsl.report.statistics import Sample, estimate

OWN_COLUMNS = ["value", "low", "high", "deviation"]
DIFFERENCE_COLUMNS = ["difference", "difference_low", "difference_high", "p", "holm_p", "detectable", "verdict"]


def systems_frame(contest: Contest) -> pandas.DataFrame:
    """A row for each system, with its name as the index."""
    rows = []
    for entrant in contest.entrants:
        row = {"system": entrant.name, **_own(entrant.sample), **_difference(contest.leads.get(entrant.name))}
        if contest.ranks:
            rank = contest.ranks[entrant.name]
            row |= {"best_rank": rank.best, "worst_rank": rank.worst}
        row |= {"examples": len(contest.examples), "flags": "; ".join(entrant.flags), "source": entrant.sheet.source}
        rows.append(row)
    return pandas.DataFrame(rows).set_index("system")


def pairs_frame(contest: Contest) -> pandas.DataFrame:
    """A row for each pair that was tested."""
    rows = [{"system": pair.system, "against": pair.against, **_difference(pair)} for pair in contest.differences]
    return pandas.DataFrame(rows, columns=["system", "against", *DIFFERENCE_COLUMNS])


def slices_frame(slices: Sequence[Slice]) -> pandas.DataFrame:
    """A row for each slice and system."""
    rows = []
    for part in slices:
        for system, sample in part.samples.items():
            about = {"slice": part.value, "system": system, "examples": part.size}
            rows.append(about | _own(sample) | _difference(part.leads.get(system)))
    return pandas.DataFrame(rows, columns=["slice", "system", "examples", *OWN_COLUMNS, *DIFFERENCE_COLUMNS])


def _own(sample: Sample) -> dict[str, Any]:
    low, high = estimate(sample).interval()
    return {"value": sample.mean, "low": low, "high": high, "deviation": sample.deviation}


def _difference(pair: PairedDifference | None) -> dict[str, Any]:
    """The baseline has none."""
    if pair is None:
        return dict.fromkeys(DIFFERENCE_COLUMNS) | {"verdict": "baseline"}
    return {
        "difference": pair.points.value / 100,
        "difference_low": pair.points.low / 100,
        "difference_high": pair.points.high / 100,
        "p": pair.p_value,
        "holm_p": pair.holm_p,
        "detectable": None if pair.detectable is None else pair.detectable / 100,
        "verdict": pair.verdict,
    }
