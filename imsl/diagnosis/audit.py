"""An audit as a record, and as `audit.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from imsl.config.schema import DataConfig
from imsl.data.cases import RAW_READERS, Cases
from imsl.diagnosis.findings import Finding, find_faults, label_counts, of_split, singly
from imsl.diagnosis.harm import harm
from imsl.diagnosis.shortcuts import HELD_OUT, Artefact, Shortcut, find_artefacts, find_shortcuts, word_reader
from imsl.diagnosis.word_models import FEWEST_ROWS
from imsl.errors import InputError
from imsl.inputs.loading import load_corpus

FORMAT_VERSION = 1
DIVIDING_KEYS = (
    "_share",
    ".split_seed",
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
            name: Split(len(cases), len({case.context_key for case in cases if case.context}), label_counts(cases))
            for name, cases in data.splits.items()
        }
        read = word_reader()
        shortcuts = find_shortcuts(data, read)
        artefacts = [] if data.is_open else find_artefacts(data, read)
        notes = list(data.notes)
        if not shortcuts:
            notes.append(f"No baselines were trained: they need more than {FEWEST_ROWS} rows with differing labels.")
        findings = [*find_faults(data), *(_as_finding(s, shortcuts) for s in shortcuts if s.beats_constant)]
        findings.sort(key=harm, reverse=True)
        return cls(data.name, data.source, splits, findings, shortcuts, artefacts, notes)

    def as_json(self) -> dict[str, Any]:
        """Without the rows behind the findings, which have a file of their own."""
        findings = [_without(f, "groups", "extent") | {"examples": f.examples, "harm": harm(f)} for f in self.findings]
        return {
            "format_version": FORMAT_VERSION,
            **vars(self),
            "splits": {name: asdict(split) for name, split in self.splits.items()},
            "findings": findings,
            "shortcuts": [_without(shortcut, "solved") for shortcut in self.shortcuts],
            "artefacts": list(map(asdict, self.artefacts)),
        }


def _without(record: object, *names: str) -> dict[str, Any]:
    return {key: value for key, value in vars(record).items() if key not in names}


def read_cases(data: DataConfig, typed: Sequence[str] = ()) -> Cases:
    """A reader that does not show its raw rows is audited by the corpus that it returns."""
    read_raw = RAW_READERS.get(data.load())
    if data.contrast_path or data.contrast_dev_path:
        raise InputError("A contrast file has no effect: an audit reads data.path. Give it as that.")
    for key in typed:
        if key in ("data.fraction", "data.folds", "data.fold") or (read_raw and key.endswith(DIVIDING_KEYS)):
            raise InputError(f"{key} has no effect: an audit reads the rows as the files give them, all and undivided.")
    if read_raw:
        return read_raw(data.to_dict())
    return load_corpus(data).cases()


def _as_finding(shortcut: Shortcut, every: Sequence[Shortcut]) -> Finding:
    """It also gives that baseline's figures on the other scored splits, where the shortcut may be of no use."""
    message = (
        f"The baseline {shortcut.baseline!r} gets {shortcut.accuracy:.1%} of the {of_split(shortcut.split, 'rows')} "
        f"right, where the best constant answer gets {shortcut.constant:.1%}."
    )
    for other in every:
        if other.baseline == shortcut.baseline and other is not shortcut and not other.split.startswith(HELD_OUT):
            message += (
                f" On the {of_split(other.split, 'rows')} it gets {other.accuracy:.1%}, "
                f"and the best constant answer gets {other.constant:.1%}."
            )
    right = round(shortcut.accuracy * shortcut.rows)
    gap_closed = (shortcut.accuracy - shortcut.constant) / (1 - shortcut.constant)
    return Finding("shortcut", shortcut.split, right, shortcut.rows, message, None, singly(shortcut.solved), gap_closed)
