"""An audit as a record, as `audit.json`, and as tables for the report's page."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from imsl.config.schema import DataConfig
from imsl.data.cases import RAW_READERS, Cases
from imsl.data.protocols import CorpusLike
from imsl.diagnosis.findings import Finding, find_faults, label_counts
from imsl.diagnosis.shortcuts import FEWEST_ROWS, Artefact, Shortcut, find_artefacts, find_shortcuts, word_reader
from imsl.report.exhibit import Cell, Column, Exhibit, Table

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Split:
    rows: int
    distinct_contexts: int
    labels: Mapping[str, int]


@dataclass(frozen=True)
class Audit:
    data: str
    source: str
    splits: Mapping[str, Split]
    findings: Sequence[Finding]
    shortcuts: Sequence[Shortcut]
    artefacts: Sequence[Artefact]
    notes: Sequence[str]

    @classmethod
    def of(cls, data: Cases) -> "Audit":
        splits = {
            name: Split(len(cases), len({case.context_key for case in cases}), label_counts(cases))
            for name, cases in data.splits.items()
        }
        read = word_reader()
        shortcuts, notes = find_shortcuts(data, read), list(data.notes)
        if not shortcuts:
            notes.append(f"No baselines were trained: they need more than {FEWEST_ROWS} rows with differing labels.")
        findings = [*find_faults(data), *(_as_finding(s) for s in shortcuts if s.beats_constant)]
        return cls(data.name, data.source, splits, findings, shortcuts, find_artefacts(data, read), notes)

    def as_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    def exhibit(self) -> Exhibit:
        splits = [
            (
                name,
                split.rows,
                split.distinct_contexts,
                ", ".join(f"{k}: {n:,}" for k, n in split.labels.items()) or "none",
            )
            for name, split in self.splits.items()
        ]
        findings = [(finding.check.replace("_", " "), finding.message) for finding in self.findings]
        places = [(f.check.replace("_", " "), f.split, place) for f in self.findings for place in f.examples[:2]]
        shortcuts = [
            (s.baseline, s.split, s.rows, 100 * s.accuracy, 100 * s.low, 100 * s.high, 100 * s.constant)
            for s in self.shortcuts
        ]
        artefacts = [(a.word, a.candidates, 100 * a.correct_share, 100 * a.expected_share, a.z) for a in self.artefacts]
        tables = (
            _table(
                "splits", "The rows as the files give them.", ("Split", "Rows", "Distinct contexts", "Labels"), splits
            ),
            _table(
                "findings",
                "Texts count as equal whatever their case, spacing and punctuation.",
                ("Check", "Finding"),
                findings,
            ),
            _table("places", "Where to look. audit.json lists more.", ("Check", "Split", "Rows"), places),
            _table(
                "shortcuts",
                "Baselines that do not read both texts, in percent, with Wilson's 95% interval.",
                ("Baseline", "Split", "Rows", "Accuracy", "From", "To", "Best constant"),
                shortcuts,
            ),
            _table(
                "artefacts",
                "Words of the candidates that go with one label. Shares are in percent.",
                ("Word", "Candidates", "Correct", "Expected", "z"),
                artefacts,
            ),
        )
        setting = f"{self.data}, {'the embedded, model-labelled sample' if self.source == 'demo' else 'whole files'}"
        notes = (*self.notes, *(() if self.findings else ("No check found a fault.",)))
        return Exhibit("audit", "Audit", setting, tuple(table for table in tables if table.rows), notes=notes)


def read_cases(data: DataConfig) -> Cases:
    """A reader that does not show its raw rows is audited by the corpus that it returns."""
    if read_raw := RAW_READERS.get(data.load()):
        return read_raw(data.to_dict())
    corpus: CorpusLike = data.create()
    return corpus.cases()


def _as_finding(shortcut: Shortcut) -> Finding:
    message = (
        f"The baseline {shortcut.baseline!r} gets {shortcut.accuracy:.1%} on {shortcut.split}, "
        f"where the best constant answer gets {shortcut.constant:.1%}."
    )
    return Finding("shortcut", shortcut.split, round(shortcut.accuracy * shortcut.rows), shortcut.rows, message)


def _table(name: str, caption: str, columns: Sequence[str], rows: Sequence[tuple[Cell, ...]]) -> Table:
    return Table(caption, tuple(map(Column, columns)), tuple(rows), name)
