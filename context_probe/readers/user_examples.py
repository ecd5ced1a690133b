"""A user's rows as examples: pairs or narratives, with any phrase marked or named."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from context_probe.readers.marks import MarkRule, without_marks
from context_probe.records import FIELD_NAMES, IdiomPair, Kind, case_of, with_unique_ids
from context_probe.spans.pairs import locate_unnamed, with_idiom_spans
from context_probe.spans.phrases import APPROXIMATE, Found, Lexicon, find_phrase
from imsl.data.cases import Cases
from imsl.data.files import fingerprint
from imsl.data.tables.columns import Layout, Record, candidates_of
from imsl.data.tables.labels import LABEL_COLUMNS, BinaryLabels, Question, chosen_index, first_number, labels_by_split
from imsl.data.text_keys import text_key
from imsl.errors import InputError, require_choice

_SHARED = {"id": (), "idiom": ("phrase", "span", "expression"), "meaning": ("definition",), "label": LABEL_COLUMNS}
LAYOUTS: dict[Kind, Layout] = {
    "pair": Layout(
        usual={"premise": ("sentence1", "text1", "text_a"), "hypothesis": ("sentence2", "text2", "text_b"), **_SHARED},
        required=(("premise",), ("hypothesis",)),
    ),
    "narrative": Layout(
        usual={
            "narrative": ("story", "context", "passage"),
            "continuation": ("ending", "next_sentence"),
            "continuations": ("endings", "options", "choices"),
            **_SHARED,
        },
        required=(("narrative",), ("continuation", "option1", "option2", "continuations")),
        series=("option", "continuation", "ending", "choice"),
        list_role="continuations",
    ),
}
LABEL_NAMES = {"pair": ("non_entailment", "entailment"), "narrative": ("incorrect", "correct")}


def require_language(language: str) -> None:
    require_choice("data.language", language, sorted({*SUPPORTED_LANGUAGES}))


def has_options(record: Record) -> bool:
    """Does the row hold several continuations, each of which is an example?"""
    return bool(record.candidate_roles) or ("continuations" in record.columns and "continuation" not in record.columns)


def texts_of(record: Record, kind: Kind) -> list[tuple[str, str]]:
    """The two texts of each example in a row, with their marks."""
    first, second = FIELD_NAMES[kind]
    seconds = candidates_of(record) if has_options(record) else (record.text(second),)
    return [(record.text(first), text) for text in seconds]


@dataclass(frozen=True)
class Examples:
    """How rows become examples."""

    kind: Kind
    language: str = "en"
    first_label: int | None = None
    positive_label: Any = None
    marks: MarkRule = "words"

    def __post_init__(self) -> None:
        require_language(self.language)

    def read(self, records: Mapping[str, Sequence[Record]]) -> tuple[dict[str, list[IdiomPair]], list[str]]:
        """Each split's examples in the order of the rows, and notes on how the labels were read."""
        candidates = {part: list(map(self.candidates, rows)) for part, rows in records.items()}
        binary_labels = BinaryLabels(self.positive_label)
        is_binary = not any(has_options(record) for rows in records.values() for record in rows)
        labels = labels_by_split(records, binary_labels if is_binary else None)
        questions = {part: [*map(Question, rows, candidates[part], labels[part])] for part, rows in records.items()}
        every = [question for part in questions.values() for question in part]
        first, notes = first_number((q for q in every if has_options(q.record)), self.first_label)
        notes += binary_labels.notes((q.label for q in every if not has_options(q.record)), LABEL_NAMES[self.kind][1])

        def answers(question: Question) -> list[int | None]:
            if not has_options(question.record):
                verdict = binary_labels(question.record, question.label)
                return [None if verdict is None else int(verdict)]
            index = chosen_index(question, first)
            if index is None:
                return [None] * len(question.candidates)
            # By text, since the right option may be listed twice.
            return [int(text == question.candidates[index]) for text in question.candidates]

        examples = iter(with_unique_ids(self.located(e for q in every for e in self.of(q.record, answers(q)))))
        sizes = {part: sum(len(question.candidates) for question in rows) for part, rows in questions.items()}
        return {part: [next(examples) for _ in range(size)] for part, size in sizes.items()}, notes

    def candidates(self, record: Record) -> list[str]:
        return [second for _, second in texts_of(record, self.kind)]

    def cases(self, name: str, source: str, records: Mapping[str, Sequence[Record]]) -> Cases:
        """A case for each row."""
        (examples, notes), splits = self.read(records), {}
        for split, rows in records.items():
            remaining = iter(examples[split])
            splits[split] = [case_of([next(remaining) for _ in texts_of(record, self.kind)]) for record in rows]
        return Cases(name, source, FIELD_NAMES[self.kind], splits, notes)

    def of(self, record: Record, labels: Sequence[int | None] | None = None) -> Iterator[IdiomPair]:
        """A row's examples, with the spans that the row marks or names."""
        pairs, idiom = texts_of(record, self.kind), record.optional("idiom") or None
        name = record.optional("id") or fingerprint(pairs)
        for number, (marked, label) in enumerate(zip(pairs, labels or [None] * len(pairs), strict=True), 1):
            (first, in_first), (second, in_second) = (without_marks(text, self.marks) for text in marked)
            if not first.strip() or not second.strip():
                raise InputError(f"{record.where}: a text holds nothing but tags. Fill it in or delete the row.")
            texts, found = (first, second), [in_first, in_second][: 2 if self.kind == "pair" else 1]
            both_marked = sum(bool(marks.spans) for marks in found) == 2
            if idiom and (both_marked or not any(marks.spans for marks in found)):
                named = [find_phrase(text, idiom, self.language) for text in texts[: len(found)]]
            else:
                named = found
            side = min(range(len(named)), key=lambda side: doubt(named[side]))
            example = IdiomPair(
                id=f"{name}-{number}" if has_options(record) else name,
                kind=self.kind,
                texts=texts,
                idiom_side=side,
                idiom=idiom,
                label=label,
                subset="unlabelled" if label is None else LABEL_NAMES[self.kind][label],
                cluster=text_key(texts[side]),
                meaning=record.optional("meaning") or None,
                origin=Path(record.where).name,
            )
            if both_marked:
                yield replace(example, spans=(in_first.spans, in_second.spans), span_method=found[side].method)
            else:
                yield with_idiom_spans(example, *named[side]) if named[side].spans else example

    def located(self, examples: Iterable[IdiomPair]) -> list[IdiomPair]:
        """In a pair that neither marks nor names a phrase, the span is what the hypothesis rewrites."""
        examples = list(examples)
        bare = [i for i, e in enumerate(examples) if e.kind == "pair" and not e.idiom and not e.has_span]
        for index, example in zip(bare, locate_unnamed([examples[i] for i in bare], Lexicon(())), strict=True):
            examples[index] = example
        return examples


def doubt(found: Found) -> tuple[bool, bool, bool]:
    return not found.spans, found.method == APPROXIMATE, found.method != "exact"


def row_of(example: IdiomPair, classes: Sequence[str]) -> dict[str, Any]:
    """A labelled example as a row of a user's file, with its spans in `[[…]]`."""
    row: dict[str, Any] = {"id": example.id}
    for name, text, spans in zip(example.field_names, example.texts, example.spans, strict=True):
        for start, end in reversed(spans):
            text = f"{text[:start]}[[{text[start:end]}]]{text[end:]}"
        row[name] = text
    if example.kind == "text":
        return row | {"idiom": example.idiom, "cluster": example.cluster, "label": classes[example.label or 0]}
    return row | {"idiom": example.idiom, "label": "yes" if example.label else "no"}
