"""The order in which a report is read: the answer that it opens with, its sections, and where each note stands."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from imsl.data.runs import ON_SAMPLE
from imsl.errors import InputError
from imsl.report.exhibit import Exhibit, Figure, Summary
from imsl.report.paired.contest import BY_ID_ALONE
from imsl.report.probes import flag_note
from imsl.report.variants import LEFT_OUT, STAND_IN

# Notes without which the answer would mislead.
WARNINGS = (LEFT_OUT, BY_ID_ALONE, flag_note("little removed"))
MOST_WARNINGS = 3


@dataclass(frozen=True)
class Outline:
    title: str
    exhibits: Sequence[Exhibit]

    @cached_property
    def answering(self) -> list[Exhibit]:
        """Those whose summaries have the lowest rank. Results at full size come first, and those on a sample last."""
        ranks = [exhibit.summary.rank for exhibit in self.exhibits if exhibit.summary]
        found = (exhibit for exhibit in self.exhibits if exhibit.summary and exhibit.summary.rank == min(ranks))
        return sorted(found, key=lambda exhibit: (STAND_IN + ON_SAMPLE in exhibit.notes, _has_stand_ins(exhibit)))

    @property
    def lead(self) -> Exhibit | None:
        """The one whose summary fills the first screen."""
        return next(iter(self.answering), None)

    @property
    def sections(self) -> list[Exhibit]:
        others = (exhibit for exhibit in self.exhibits if all(exhibit is not other for other in self.answering))
        return [*self.answering, *others]

    @property
    def lead_figure(self) -> Figure | None:
        return self.lead.summary.figure if self.lead and self.lead.summary else None

    @cached_property
    def figures(self) -> dict[str, tuple[Figure, Exhibit]]:
        """All that are drawn, by the stems of their files."""
        found = [(figure, exhibit) for exhibit in self.exhibits for figure in exhibit.figures]
        found += [(self.lead_figure, self.lead)] if self.lead and self.lead_figure else []
        return {exhibit.stem(figure): (figure, exhibit) for figure, exhibit in found}

    @cached_property
    def files(self) -> dict[str, Callable[[Path], object]]:
        """By name, what writes each of the exhibits' further files."""
        found: dict[str, Callable[[Path], object]] = {}
        for exhibit in self.exhibits:
            for name, write in exhibit.files.items():
                if found.setdefault(name, write) is not write:
                    raise InputError(f"Two exhibits have a file {name}. Give each a report of its own.")
        return found

    def figures_in(self, exhibit: Exhibit) -> list[Figure]:
        """Those of its section."""
        return [figure for figure in exhibit.figures if figure is not self.lead_figure]

    @cached_property
    def stand_ins(self) -> list[str]:
        """The notes on the lead's stand-ins, which are on the first screen."""
        return [note for note in self.lead.all_notes if note.startswith(STAND_IN)] if self.lead else []

    @cached_property
    def warnings(self) -> list[str]:
        """So are these."""
        return self._all_warnings[:MOST_WARNINGS]

    @property
    def further_warnings(self) -> str:
        """A sentence on those that the first screen has no room for."""
        count = len(self._all_warnings) - MOST_WARNINGS
        return f"The notes on the page have {count} more like these." if count > 0 else ""

    @cached_property
    def _all_warnings(self) -> list[str]:
        return [note for note in self.lead.all_notes if note.startswith(WARNINGS)] if self.lead else []

    @cached_property
    def shared_notes(self) -> list[str]:
        """The other notes that several exhibits have. They stand at the end."""
        counts = Counter(note for exhibit in self.sections for note in exhibit.all_notes)
        return [note for note, count in counts.items() if count > 1 and note not in (*self.stand_ins, *self.warnings)]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Of the notes that do not stand in their exhibit's section."""
        return {note: n for n, note in enumerate([*self.stand_ins, *self.warnings, *self.shared_notes], 1)}

    def notes_in(self, exhibit: Exhibit) -> list[str]:
        return [note for note in exhibit.all_notes if note not in self.numbers]

    def numbers_for(self, exhibit: Exhibit) -> list[int]:
        return sorted(self.numbers[note] for note in exhibit.all_notes if note in self.numbers)

    @staticmethod
    def short_answer(exhibit: Exhibit) -> str:
        """With its doubts, and so that no one takes it for a result at full size."""
        assert exhibit.summary
        caveat = " These runs use stand-ins, such as a smaller model or less data."
        return " ".join((exhibit.summary.answer + caveat * _has_stand_ins(exhibit), *exhibit.doubts))

    @property
    def opening_texts(self) -> list[str]:
        """All the sentences that stand before the first section."""
        assert self.lead and self.lead.summary
        summary = self.lead.summary
        texts = [*_texts_of(summary), summary.background, self.lead.setting, *self.stand_ins, *self.warnings]
        if summary.baselines:
            texts.append(summary.baselines.sentence)
        if summary.figure:
            texts.append(summary.figure.caption)
        for exhibit in self.answering:
            assert exhibit.summary
            texts += [exhibit.summary.question, self.short_answer(exhibit)]
        return texts

    def introduction_of(self, exhibit: Exhibit) -> list[str]:
        """The sentences of its section that stand before its tables."""
        texts = [exhibit.title]
        if exhibit is not self.lead:
            texts += [*_texts_of(exhibit.summary), exhibit.small_print]
        for verdict in exhibit.verdicts:
            texts += [verdict.claim.quoted, verdict.headline, verdict.evidence]
        return texts

    def ending_of(self, exhibit: Exhibit) -> list[str]:
        """The sentences of its section that stand after its tables."""
        advice = [exhibit.next_step.advice] if exhibit.next_step else []
        return [*self.notes_in(exhibit), *advice]

    @cached_property
    def explorers(self) -> dict[str, Exhibit]:
        """The exhibits that hold one, by the name under which it is shared."""
        return {exhibit.shared_explorer or exhibit.name: exhibit for exhibit in self.sections if exhibit.explorer}

    def explorer_for(self, exhibit: Exhibit) -> str | None:
        """The anchor of the explorer that its tables link to."""
        holder = self.explorers.get(exhibit.shared_explorer or exhibit.name)
        return f"{holder.name}-explorer" if holder else None


def _texts_of(summary: Summary | None) -> list[str]:
    if not summary:
        return []
    return [summary.question, summary.answer, *(" ".join(point) for point in summary.points)]


def _has_stand_ins(exhibit: Exhibit) -> bool:
    return any(note.startswith(STAND_IN) for note in exhibit.notes)
