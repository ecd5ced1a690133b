"""An audit as an exhibit: its findings in the order of their harm, and every row behind each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from imsl.data.cases import Case
from imsl.data.runs import ON_SAMPLE
from imsl.diagnosis.audit import Audit
from imsl.diagnosis.findings import Finding, label_of, of_split
from imsl.diagnosis.harm import consequence, level
from imsl.diagnosis.shortcuts import Shortcut
from imsl.report.baselines import Baselines
from imsl.report.dots import dot_plot
from imsl.report.exhibit import Exhibit, Figure, Interval, Summary, Table
from imsl.report.explorer import ListedExample, RowList, Tag, list_rows, to_list
from imsl.report.variants import STAND_IN
from imsl.report.wording import counted, listed

ROWS_FILE = "rows.csv"
ADVICE = {"high": "Not as it is.", "medium": "Only with some care.", "low": "Yes, as far as these checks can tell."}
ON_FIRST_SCREEN, IN_TABLE = 3, 2  # findings, and entries of each finding
LONGEST_ENTRY = 10  # rows. A row with more copies than that gets several entries


@dataclass(frozen=True)
class AuditPage:
    audit: Audit
    parts: tuple[str, str]  # what the context and a candidate are called

    @cached_property
    def findings(self) -> dict[int, Finding]:
        """By their rank."""
        return dict(enumerate(self.audit.findings, 1))

    @cached_property
    def entries(self) -> dict[int, list[list[ListedExample]]]:
        return {rank: list(self._entries(finding)) for rank, finding in self.findings.items()}

    @property
    def _strongest_shortcut(self) -> Shortcut | None:
        """The baseline that leads the constant answer by most, on any split."""
        return max(self.audit.shortcuts, key=lambda shortcut: shortcut.accuracy - shortcut.constant, default=None)

    def exhibit(self) -> Exhibit:
        audit = self.audit
        is_sample, rows = audit.source == "demo", sum(split.rows for split in audit.splits.values())
        notes = [STAND_IN + ON_SAMPLE] * is_sample + list(audit.notes)
        lists = {str(n): RowList(f"{n}. {f.message}", self.entries[n]) for n, f in self.findings.items()}
        about = f"Data: {audit.data}{' (embedded sample)' * is_sample}, {counted(rows, 'row')} as the files give them."
        if shortcut := self._strongest_shortcut:
            scored = of_split(shortcut.split, "rows")
            about += f" Guessing and the constant answer are scored on {shortcut.rows:,} {scored}."
        return Exhibit(
            "audit",
            "Audit",
            about,
            tuple(table for table in self._tables() if table.rows),
            notes=tuple(notes),
            explorer=list_rows("Finding", lists),
            summary=self._summary(),
        )

    def rows(self) -> tuple[list[str], Iterator[dict[str, Any]]]:
        """The columns and the rows of `ROWS_FILE`. Rows that belong together share an entry."""
        cases = (case for finding in self.audit.findings for group in finding.groups for case in group)
        names = dict.fromkeys(name for case in cases for name in self._texts(case))
        rows = (
            {"finding": rank, "check": finding.check, "entry": entry, "where": case.where, "label": _label(case)}
            | self._texts(case)
            for rank, finding in self.findings.items()
            for entry, group in enumerate(finding.groups, 1)
            for case in group
        )
        return ["finding", "check", "entry", "where", "label", *names], rows

    def _summary(self) -> Summary:
        # Several baselines can find one shortcut, and would crowd the other findings out.
        first = {finding.check: finding for finding in reversed(self.audit.findings)}
        worst = [finding for finding in self.audit.findings if first[finding.check] is finding]
        answer, shown = "Yes, as far as these checks can tell. No check found a fault.", worst[:ON_FIRST_SCREEN]
        if worst:
            kinds = listed([f"{count} of {name} harm" for name, count in Counter(map(level, worst)).items()])
            answer = f"{ADVICE[level(worst[0])]} The checks found {counted(len(worst), 'kind')} of fault: {kinds}."
        points = tuple((f"{level(f).capitalize()} harm:", f"{f.message} {consequence(f)}") for f in shown)
        return Summary(f"Can a result on {self.audit.data} be trusted?", answer, points, *self._figure())

    def _figure(self) -> tuple[Figure | None, Baselines | None]:
        """Of the split of the strongest shortcut."""
        worst = self._strongest_shortcut
        if worst is None:
            return None, None
        baselines = Baselines(100 * worst.chance, 100 * worst.constant)
        dots = {
            s.baseline: [Interval(100 * s.accuracy, 100 * s.low, 100 * s.high)]
            for s in self.audit.shortcuts
            if s.split == worst.split
        }
        caption = (
            f"What simple baselines get on the {of_split(worst.split, 'rows')}, "
            "with 95% intervals. On sound data, none beats the constant answer."
        )
        return dot_plot(caption, dots, baselines), baselines

    def _tables(self) -> Iterator[Table]:
        audit = self.audit
        findings = (
            (_check(f), level(f), n, to_list(len(self.entries[n]), str(n)), f"{f.message} {consequence(f)}")
            for n, f in self.findings.items()
        )
        caption = (
            "The findings, worst first. An entry is a row, or some rows that belong together. Texts count as equal "
            "whatever their case, spacing and punctuation."
        )
        yield Table.of(caption, ["Check", "Harm", "Rank", "Entries", "Finding"], findings, "findings")

        places = (place for finding in audit.findings for place in _first_places(finding))
        caption = f"The first rows behind each finding. The page's explorer and {ROWS_FILE} have them all."
        yield Table.of(caption, ["Check", "Split", "Row", "Label", "Texts"], places, "places")

        labels = {name: ", ".join(f"{k}: {n:,}" for k, n in s.labels.items()) for name, s in audit.splits.items()}
        splits = ((name, s.rows, s.distinct_contexts or None, labels[name] or None) for name, s in audit.splits.items())
        columns = ["Split", "Rows", "Distinct contexts", "Labels"]
        yield Table.of("The rows as the files give them.", columns, splits, "splits")

        shortcuts = map(_shortcut_row, audit.shortcuts)
        caption = (
            "The accuracy of simple baselines, which see only a part of the input or go by its length or its words. "
            "It is in percent, and From and To are the ends of its 95% interval."
        )
        columns = ["Baseline", "Split", "Rows", "Accuracy", "From", "To", "Chance", "Best constant", "Flags"]
        yield Table.of(caption, columns, shortcuts, "shortcuts")

        artefacts = (
            (a.word, a.label, a.candidates, 100 * a.correct_share, 100 * a.expected_share, a.z) for a in audit.artefacts
        )
        caption = (
            "Words that go with a label. Of the candidates that have the word, more have that label than is expected "
            "from its share among all candidates. Shares are in percent."
        )
        columns = ["Word", "Label", "Candidates", "With that label", "Expected", "z"]
        yield Table.of(caption, columns, artefacts, "artefacts")

    def _entries(self, finding: Finding) -> Iterator[list[ListedExample]]:
        for group in finding.groups:
            rows = [self._listed(case) for case in group]
            yield from (rows[start : start + LONGEST_ENTRY] for start in range(0, len(rows), LONGEST_ENTRY))

    def _listed(self, case: Case) -> ListedExample:
        right = [f"{self.parts[1]} {n}" for n, is_right in enumerate(case.correct or (), 1) if is_right]
        tags = map(Tag.right, right) if len(case.candidates) > 1 and case.label is None else ()
        return ListedExample.of(f"{case.where} · label: {_label(case)}", self._texts(case), tags)

    def _texts(self, case: Case) -> dict[str, str]:
        named = {
            name if len(texts) == 1 else f"{name} {number}": text
            for name, texts in zip(self.parts, (case.context, case.candidates), strict=True)
            for number, text in enumerate(texts, 1)
        }
        return named | ({"idiom": case.phrase} if case.phrase else {})


def _first_places(finding: Finding) -> list[tuple[str, ...]]:
    """The rows of the table that shows where a finding's first rows are."""
    places: list[tuple[str, ...]] = []
    for group in finding.groups[:IN_TABLE]:
        for split, case in finding.with_splits(group[:IN_TABLE]):
            texts = " | ".join((*case.context, *case.candidates))
            places.append((_check(finding), split, case.where, _label(case), texts))
    return places[:IN_TABLE]


def _shortcut_row(shortcut: Shortcut) -> tuple[str | float, ...]:
    shares = shortcut.accuracy, shortcut.low, shortcut.high, shortcut.chance, shortcut.constant
    return shortcut.baseline, shortcut.split, shortcut.rows, *(100 * share for share in shares), shortcut.flag


def _check(finding: Finding) -> str:
    return finding.check.replace("_", " ")


def _label(case: Case) -> str:
    return "no label" if case.correct is None else label_of(case)
