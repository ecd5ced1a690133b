"""A user's rows as examples: pairs or narratives, with any phrase marked or named."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, Literal

from context_probe.spans.pairs import locate_unnamed, with_idiom_spans
from imsl.data.cases import Case, Cases, case_of
from imsl.data.examples import Example, with_unique_ids
from imsl.data.files import fingerprint
from imsl.data.forms import NARRATIVE_FIELDS, PAIR_FIELDS, PAIRS
from imsl.data.phrases.finding import Lexicon, find_phrase
from imsl.data.tables.candidates import candidates_of, marked_grades
from imsl.data.tables.columns import Layout, Record
from imsl.data.tables.labels import (
    LABEL_COLUMNS,
    BinaryLabels,
    LabelledChoice,
    chosen_index,
    first_number,
    labels_by_split,
)
from imsl.data.tables.roles import GROUP
from imsl.data.text_keys import text_key
from imsl.errors import InputError
from imsl.readers.marks import MarkRule, require_language, surest_side, without_marks

Kind = Literal["pair", "narrative"]

FIELD_NAMES = {"pair": PAIR_FIELDS, "narrative": NARRATIVE_FIELDS}
_SHARED = {
    "id": (),
    "idiom": ("phrase", "span", "expression"),
    "meaning": ("definition",),
    GROUP: (),
    "label": LABEL_COLUMNS,
}
PAIR_COLUMNS = Layout(
    usual={"premise": ("sentence1", "text1", "text_a"), "hypothesis": ("sentence2", "text2", "text_b"), **_SHARED},
    required=(("premise",), ("hypothesis",)),
)
NARRATIVE_COLUMNS = Layout(
    usual={
        "narrative": ("story", "context", "passage"),
        "continuation": ("ending", "next_sentence"),
        "continuations": ("endings", "options", "choices"),
        **_SHARED,
    },
    required=(("narrative",), ("continuation", "option1", "option2", "continuations")),
    series=("option", "continuation", "ending", "choice"),
    list_role="continuations",
    first_role="narrative",
)
LAYOUTS: dict[Kind, Layout] = {"pair": PAIR_COLUMNS, "narrative": NARRATIVE_COLUMNS}
LABEL_NAMES = {"pair": ("non_entailment", "entailment"), "narrative": ("incorrect", "correct")}


def has_options(record: Record) -> bool:
    """Whether the row holds several continuations, each of which becomes an example."""
    has_list = "continuations" in record.columns and "continuation" not in record.columns
    return has_list or bool(record.candidate_roles) or record.has_distractors


def texts_of(record: Record, kind: Kind) -> list[tuple[str, str]]:
    """The two texts of each example in a row, with their marks."""
    first, second = FIELD_NAMES[kind]
    seconds = candidates_of(record) if has_options(record) else (record.text(second),)
    return [(record.text(first), text) for text in seconds]


@dataclass(frozen=True)
class ExampleReader:
    """How rows become examples."""

    kind: Kind
    language: str = "en"
    first_label: int | None = None
    positive_label: Any = None
    marks: MarkRule = "words"

    def __post_init__(self) -> None:
        require_language(self.language)

    def read(self, records: Mapping[str, Sequence[Record]]) -> tuple[dict[str, list[Example]], list[str]]:
        """Each split's examples in the order of the rows, and notes on how the labels were read."""
        unlocated, notes = self._labelled(records)
        # Spans and ids are found for all the splits at once, and then the examples go back to their splits.
        remaining = iter(with_unique_ids(self.located(chain(*unlocated.values()))))
        return {split: list(islice(remaining, len(examples))) for split, examples in unlocated.items()}, notes

    def _labelled(self, records: Mapping[str, Sequence[Record]]) -> tuple[dict[str, list[Example]], list[str]]:
        """Each split's examples with their labels, and notes on how those were read."""
        # A row's label says yes or no, unless the row has options. Then it names the right one.
        yes_or_no = BinaryLabels(self.positive_label)
        any_has_options = any(map(has_options, chain(*records.values())))
        labels = labels_by_split(records, None if any_has_options else yes_or_no)
        questions = {}
        for split, rows in records.items():
            questions[split] = list(map(LabelledChoice, rows, map(self.candidates, rows), labels[split]))

        # How to read a label is decided once, from all the rows.
        all_questions = list(chain(*questions.values()))
        with_options = [question for question in all_questions if has_options(question.record)]
        other_labels = [question.label for question in all_questions if not has_options(question.record)]
        first, notes = first_number(with_options, self.first_label)
        notes += yes_or_no.notes(other_labels, LABEL_NAMES[self.kind][1])

        examples: dict[str, list[Example]] = {}
        for split, own_questions in questions.items():
            examples[split] = []
            for question in own_questions:
                examples[split] += self.of(question.record, _answers(question, yes_or_no, first))
        return examples, notes

    def candidates(self, record: Record) -> list[str]:
        """The second text of each of a row's examples."""
        return [second for _, second in texts_of(record, self.kind)]

    def cases(self, name: str, source: str, records: Mapping[str, Sequence[Record]]) -> Cases:
        """The rows as `imsl audit` sees them, with all the examples of one row in one case."""
        examples, notes = self.read(records)
        splits: dict[str, list[Case]] = {}
        for split, rows in records.items():
            remaining = iter(examples[split])
            splits[split] = []
            for record in rows:
                of_row = islice(remaining, len(self.candidates(record)))
                splits[split].append(case_of(list(of_row)))
        return Cases(name, source, FIELD_NAMES[self.kind], splits, notes)

    def of(self, record: Record, labels: Sequence[int | None] | None = None) -> Iterator[Example]:
        """A row's examples, with the spans that the row marks or names."""
        pairs = texts_of(record, self.kind)
        row_id = record.optional("id") or fingerprint(pairs)
        labels = labels or [None] * len(pairs)
        for number, (marked_texts, label) in enumerate(zip(pairs, labels, strict=True), 1):
            id = f"{row_id}-{number}" if has_options(record) else row_id
            yield self._example(record, id, marked_texts, label)

    def _example(self, record: Record, id: str, marked_texts: tuple[str, str], label: int | None) -> Example:
        first, marks_of_first = without_marks(marked_texts[0], self.marks)
        second, marks_of_second = without_marks(marked_texts[1], self.marks)
        if not first.strip() or not second.strip():
            raise InputError(f"{record.where}: a text holds nothing but tags. Fill it in or delete the row.")
        texts = first, second

        # Either text of a pair may hold the phrase, but a narrative's continuation cannot.
        marks = [marks_of_first, marks_of_second] if self.kind == "pair" else [marks_of_first]
        marked_sides = sum(bool(found.spans) for found in marks)
        # Marks in exactly one text show which holds it. Otherwise the phrase is looked for, if the row names it.
        idiom = record.optional("idiom") or None
        places = marks
        if idiom and marked_sides != 1:
            places = [find_phrase(text, idiom, self.language) for text in texts[: len(marks)]]
        side = surest_side(places)

        example = Example(
            id=id,
            fields=dict(zip(FIELD_NAMES[self.kind], texts, strict=True)),
            idiom_side=side,
            idiom=idiom,
            label=label,
            subset="unlabelled" if label is None else LABEL_NAMES[self.kind][label],
            cluster=text_key(texts[side]),
            group=record.group,
            meaning=record.optional("meaning") or None,
            origin=Path(record.where).name,
        )
        if marked_sides == 2:
            spans = marks_of_first.spans, marks_of_second.spans
            return replace(example, spans=spans, span_method=marks[side].method)
        if places[side].spans:
            return with_idiom_spans(example, *places[side])
        return example

    def located(self, examples: Iterable[Example]) -> list[Example]:
        """The examples, where each pair that neither marks nor names a phrase has what is rewritten as its span."""
        examples = list(examples)
        bare = {}
        for index, example in enumerate(examples):
            if example.form is PAIRS and not example.idiom and not example.has_span:
                bare[index] = example
        for index, example in zip(bare, locate_unnamed(list(bare.values()), Lexicon(())), strict=True):
            examples[index] = example
        return examples


def _answers(question: LabelledChoice, yes_or_no: BinaryLabels, first: int) -> list[int | None]:
    """The label of each of a row's examples. Its options are numbered from `first`."""
    if not has_options(question.record):
        verdict = yes_or_no(question.record, question.label)
        return [None if verdict is None else int(verdict)]
    grades = marked_grades(question.record)
    index = chosen_index(question, first)
    if grades:
        right = set(compress(question.candidates, grades))
    elif index is not None:
        right = {question.candidates[index]}
    else:
        return [None] * len(question.candidates)
    # By text, since the right option may be listed twice.
    return [int(text in right) for text in question.candidates]
