"""The rows that need their context, and how the models rank on them.

Rows that were chosen by a model's failures lower that model's score by the choice alone. So the systems that choose
them are never judged on them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from imsl.data.doubts import DOUBT
from imsl.diagnosis import bag_of_words
from imsl.report.changes import restricted
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import DiagnosedModel
from imsl.report.context_use.tables import percent_of
from imsl.report.exhibit import Cell, Exhibit, Rank, Summary, Table, grouped
from imsl.report.paired.pairs import Pairing, RankRange, paired_differences, rank_ranges
from imsl.report.statistics import Sample
from imsl.report.wording import listed


class Place(NamedTuple):
    """Where a model stands among the others on some rows.

    Args:
        accuracy: On the whole input.
        measured: Its place by that accuracy, from 1.
        possible: The places that it could hold, given which differences are clear.
    """

    accuracy: Sample
    measured: int
    possible: RankRange

    def __str__(self) -> str:
        is_certain = self.possible.best == self.possible.worst
        return str(self.measured) if is_certain else f"{self.measured} ({self.possible})"


@dataclass(frozen=True, eq=False)
class NeededRows:
    """The rows that most of the `choosers` get wrong from the partial input.

    Args:
        use: The findings on all the rows.
        choosers: By name, whether each gets each row right from the partial input.
    """

    use: ContextUse
    choosers: Mapping[str, Sample]

    @cached_property
    def all_ids(self) -> set[str]:
        """Of the rows that every chooser has answered."""
        return set.intersection(*(set(sample.ids) for sample in self.choosers.values()))

    @cached_property
    def ids(self) -> set[str]:
        samples = [restricted(sample, self.all_ids) for sample in self.choosers.values()]
        share_right = np.mean([sample.values.mean(axis=0) for sample in samples], axis=0)
        return {id for id, share in zip(samples[0].ids, share_right, strict=True) if share < 0.5}

    @property
    def judged(self) -> list[DiagnosedModel]:
        return [model for model in self.use.models if model.label not in self.choosers]

    @cached_property
    def places_before(self) -> dict[str, Place]:
        return _places(self.judged, self.all_ids)

    @cached_property
    def places_after(self) -> dict[str, Place]:
        return _places(self.judged, self.ids)

    def exhibit(self, file_name: str) -> Exhibit:
        """`file_name` is that of the file with those rows."""
        names = listed(list(self.choosers))
        subject = {1: f"{names} fails", 2: f"{names} both fail"}.get(len(self.choosers), f"most of {names} fail")
        sentences = [f"Without the context, {subject} on {len(self.ids):,} of the {len(self.all_ids):,} rows."]
        if self.ids:
            sentences += [f"Those are taken to need it, and are in {file_name}.", self._on_the_ranking()]
        summary = Summary("Which rows need their context?", " ".join(sentences), rank=Rank.SECONDARY)
        return Exhibit(
            "needs-context",
            "The rows that need their context",
            self.use.setting,
            (self._table(),),
            notes=tuple(note for note in self.use.notes if note.startswith(DOUBT)),
            summary=summary,
            is_open=True,
        )

    def _on_the_ranking(self) -> str:
        if not self.places_after:
            return "No model is judged on them, since that takes one which did not choose them."
        if len(self.places_after) == 1:
            ((name, after),) = self.places_after.items()
            before = self.places_before[name]
            return f"On them, {name} gets {after.accuracy.mean:.1%} right, and on all rows {before.accuracy.mean:.1%}."

        moves = []
        is_clear = False
        for name, after in self.places_after.items():
            before = self.places_before[name]
            if after.measured != before.measured:
                moves.append(f"{name} goes from place {before.measured} to {after.measured}")
            is_clear |= after.possible.best > before.possible.worst or after.possible.worst < before.possible.best
        if not moves:
            return "On them, the models keep their order."
        caution = "" if is_clear else " The ranges of their ranks overlap, so that could be noise."
        return f"On them, {listed(moves)}.{caution}"

    def _table(self) -> Table:
        rows: list[list[Cell]] = []
        for model in self.use.models:
            after = self.places_after.get(model.label)
            if after is None:
                rows.append([f"{model.label} (not judged)", None, None, None, None, None])
                continue
            before = self.places_before[model.label]
            partial = percent_of(model.partial and restricted(model.partial, self.ids))
            on_all = [percent_of(before.accuracy), str(before)]
            rows.append([model.label, *on_all, percent_of(after.accuracy), str(after), partial])

        caption = (
            "The share of right answers, in percent, with its 95% interval. Where a rank is not certain, it is "
            "followed by the places that the model could have. A model that chose the rows is not judged."
        )
        on_needed = grouped(["Rows that need their context"], "whole input", "rank", "partial input")
        return Table.of(caption, ["Model", *grouped(["All rows"], "whole input", "rank"), *on_needed], rows)


def default_choosers(use: ContextUse) -> list[str]:
    """The bag of words if it beats chance, so that every model can be judged. Else the best model that does.

    A system at chance would only choose rows at random.
    """
    names = [result.name for result in use.shortcut.above_chance] if use.shortcut else []
    return [bag_of_words.NAME] if bag_of_words.NAME in names else names[:1]


def _places(models: Sequence[DiagnosedModel], ids: set[str]) -> dict[str, Place]:
    """By name, on those of the rows that all the models are scored on."""
    shared = ids.intersection(*(model.whole.ids for model in models))
    if not shared:
        return {}
    samples = {model.label: restricted(model.whole, shared) for model in models}
    pairings = [Pairing(one, other, samples[one], samples[other]) for one, other in combinations(samples, 2)]
    ranges = rank_ranges(list(samples), paired_differences(pairings, higher_is_better=True))

    places = {}
    for name, sample in samples.items():
        better = sum(other.mean > sample.mean + 1e-9 for other in samples.values())
        places[name] = Place(sample, 1 + better, ranges[name])
    return places
