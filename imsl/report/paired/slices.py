"""A comparison within each part of the examples that share a column's value."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from imsl.errors import InputError
from imsl.report.paired.columns import column_values
from imsl.report.paired.contest import Contest
from imsl.report.paired.pairs import PairedDifference, Pairing, paired_differences
from imsl.report.statistics import Sample

MOST_SLICES = 200
NO_VALUE = "(none)"


@dataclass(frozen=True)
class Slice:
    """The examples with one `value` in the column, with each system's figure and lead over the baseline by its name."""

    value: str
    size: int
    samples: Mapping[str, Sample]
    leads: Mapping[str, PairedDifference]


def slices_by(contest: Contest, column: str) -> list[Slice]:
    """In the order of their values. The differences of all the slices are corrected as one family."""
    positions_by_value = defaultdict(list)
    for position, value in enumerate(column_values(contest.matching, column, "by")):
        positions_by_value[value or NO_VALUE].append(position)
    if len(positions_by_value) > MOST_SLICES:
        raise InputError(
            f"by={column} makes {len(positions_by_value):,} slices, and the limit is {MOST_SLICES}. "
            "Choose a column with fewer values."
        )

    values = sorted(positions_by_value, key=_natural_order)
    samples = {value: _samples(contest, positions_by_value[value]) for value in values}
    baseline = contest.baseline.name
    others = [entrant.name for entrant in contest.entrants if entrant is not contest.baseline]
    pairings = []
    for own in samples.values():
        pairings += [Pairing(name, baseline, own[name], own[baseline]) for name in others]
    differences = iter(paired_differences(pairings, contest.metric.higher_is_better))

    slices = []
    for value in values:
        leads = {name: next(differences) for name in others}
        slices.append(Slice(value, len(positions_by_value[value]), samples[value], leads))
    return slices


def _samples(contest: Contest, positions: Sequence[int]) -> dict[str, Sample]:
    """Each system's values are computed again, since those of a macro-F1 or an AUC depend on the other examples."""
    examples = [contest.examples[position] for position in positions]
    ids = tuple(example.id for example in examples)
    all_clusters = contest.baseline.sample.clusters
    clusters = tuple(all_clusters[position] for position in positions) if all_clusters else None

    samples = {}
    for entrant in contest.entrants:
        values = contest.metric.values(entrant.scoring.select(positions), examples)
        samples[entrant.name] = Sample(values, entrant.sample.seeds, ids, clusters)
    return samples


def _natural_order(value: str) -> str:
    """A sort key under which `level 2` comes before `level 10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), value)
