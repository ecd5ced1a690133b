"""An audit as a record, as `audit.json`, and as tables for the report's page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from imsl.config.schema import DataConfig
from imsl.data.cases import RAW_READERS, Cases
from imsl.data.protocols import CorpusLike
from imsl.diagnosis.findings import Finding, find_faults, label_counts
from imsl.diagnosis.shortcuts import FEWEST_ROWS, Artefact, Shortcut, find_artefacts, find_shortcuts, word_reader
from imsl.errors import InputError
from imsl.report.exhibit import Exhibit, Table

FORMAT_VERSION = 1
DIVIDING_KEYS = (
    "_share",
    ".split_seed",
    ".folds",
    ".fold",
    ".protocol",
    ".span_overrides",
    ".magpie_path",
    ".test_labels",
)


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
        setting = f"{self.data}, {'the embedded, model-labelled sample' if self.source == 'demo' else 'whole files'}"
        notes = (*self.notes, *(() if self.findings else ("No check found a fault.",)))
        return Exhibit("audit", "Audit", setting, tuple(table for table in self._tables() if table.rows), notes=notes)

    def _tables(self) -> Iterator[Table]:
        labels = {name: ", ".join(f"{k}: {n:,}" for k, n in s.labels.items()) for name, s in self.splits.items()}
        splits = ((name, s.rows, s.distinct_contexts, labels[name] or "none") for name, s in self.splits.items())
        columns = ["Split", "Rows", "Distinct contexts", "Labels"]
        yield Table.of("The rows as the files give them.", columns, splits, "splits")

        findings = ((finding.check.replace("_", " "), finding.message) for finding in self.findings)
        caption = "Texts count as equal whatever their case, spacing and punctuation."
        yield Table.of(caption, ["Check", "Finding"], findings, "findings")
        places = ((f.check.replace("_", " "), f.split, where) for f in self.findings for where in f.examples[:2])
        yield Table.of("Where to look. audit.json lists more.", ["Check", "Split", "Rows"], places, "places")

        percents = {s: [100 * share for share in (s.accuracy, s.low, s.high, s.constant)] for s in self.shortcuts}
        caption = "Baselines that do not read both texts, in percent, with a 95% interval, clustered by context."
        columns = ["Baseline", "Split", "Rows", "Accuracy", "From", "To", "Best constant"]
        yield Table.of(caption, columns, ((s.baseline, s.split, s.rows, *percents[s]) for s in percents), "shortcuts")

        artefacts = (
            (a.word, a.label, a.candidates, 100 * a.correct_share, 100 * a.expected_share, a.z) for a in self.artefacts
        )
        caption = "Words of the candidates that go with one label. Shares are in percent."
        yield Table.of(
            caption, ["Word", "Label", "Candidates", "With that label", "Expected", "z"], artefacts, "artefacts"
        )


def read_cases(data: DataConfig, typed: Sequence[str] = ()) -> Cases:
    """A reader that does not show its raw rows is audited by the corpus that it returns."""
    read_raw = RAW_READERS.get(data.load())
    if data.contrast_path or data.contrast_dev_path:
        raise InputError("A contrast file has no effect: an audit reads data.path. Give it as that.")
    for key in typed:
        if key == "data.fraction" or (read_raw and key.endswith(DIVIDING_KEYS)):
            raise InputError(f"{key} has no effect: an audit reads the rows as the files give them, all and undivided.")
    if read_raw:
        return read_raw(data.to_dict())
    corpus: CorpusLike = data.create()
    return corpus.cases()


def _as_finding(shortcut: Shortcut) -> Finding:
    message = (
        f"The baseline {shortcut.baseline!r} gets {shortcut.accuracy:.1%} on {shortcut.split}, "
        f"where the best constant answer gets {shortcut.constant:.1%}."
    )
    return Finding("shortcut", shortcut.split, round(shortcut.accuracy * shortcut.rows), shortcut.rows, message)
