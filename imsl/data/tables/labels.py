"""Labels as people write them: numbers, words, letters or the answer itself."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

from imsl.data.examples import Example
from imsl.data.rows import column_key
from imsl.data.tables.candidates import label_of
from imsl.data.tables.columns import Record
from imsl.errors import InputError, require_choice

LABEL_COLUMNS = ("labels", "gold_label", "gold", "correct_answer", "answer", "is_correct", "correct", "target")

UNLABELLED = "unlabelled"  # the split of those rows of the training data that have no label

_NOT_AVAILABLE = {"na", "nan", "null"}  # how R, pandas and databases write an empty cell
MERGED = "These labels are merged, and read"
_BLANK = ("", "-", "–", "—", "−")
# Other ways to write some well-known classes. They serve classes and labels of yes or no alike.
SPELLINGS = {
    "entailment": ("entails", "entailed", "entail"),
    "contradiction": ("contradicts", "contradictory", "contradict"),
    "non_entailment": ("nonentailment", "notentailment", "notentailed", "noentailment"),
    "positive": ("pos",),
    "negative": ("neg",),
    "neutral": ("neu",),
}
INITIALS = {"e": "entailment", "n": "neutral", "c": "contradiction"}  # as Adversarial NLI writes them
_YES = {
    "true", "yes", "y", "correct", "right", "plausible", "acceptable", "positive", "entailment", "e",
    *SPELLINGS["positive"], *SPELLINGS["entailment"],
}  # fmt: skip
_NO = {
    "false", "no", "n", "incorrect", "wrong", "implausible", "unacceptable", "negative", "contradiction", "c",
    "neutral", "ne",
    *SPELLINGS["negative"], *SPELLINGS["contradiction"], *SPELLINGS["neutral"], *SPELLINGS["non_entailment"],
}  # fmt: skip


@lru_cache(maxsize=4096)
def as_number(label: str) -> float | None:
    """`1`, `1.0` and `1,0` are one number."""
    text = unicodedata.normalize("NFKC", label).replace("−", "-")
    return float(text.replace(",", ".")) if re.fullmatch(r"[+-]?\d{1,9}([.,]\d+)?([eE][+-]?\d\d?)?", text) else None


def _key(label: str) -> float | str:
    number = as_number(label)
    return column_key(label) if number is None else number


def _is_three_way(keys: Iterable[float | str]) -> bool:
    """Whether the labels have both neutral and contradiction, in any spelling."""
    seen = set(keys)
    return all(seen & {name, name[0], *SPELLINGS[name]} for name in ("neutral", "contradiction"))


def is_missing(label: str) -> bool:
    """Empty, or one of the marks that corpora give a row on which the annotators did not agree."""
    return label in _BLANK or as_number(label) == -1


def labels_by_split(
    records: Mapping[str, Sequence[Record]], binary: "BinaryLabels | None" = None
) -> dict[str, list[str]]:
    """Each row's label, empty where it has none. `binary` is given if the labels are yes or no."""
    labels = {}
    kinds: set[float | str] = set()
    for split, rows in records.items():
        labels[split] = [label_of(record) for record in rows]
        kinds |= {_key(text) for text in set(labels[split]) if text not in _BLANK}
    kinds -= _NOT_AVAILABLE

    is_signed = binary is not None and kinds == {1, -1}
    if binary and is_signed and binary.positive is None:
        raise InputError(
            "The labels are only 1 and -1, so -1 could mean no or mean unlabelled. "
            "If it means no, set data.positive_label=1. If not, leave those cells empty."
        )

    def without_marks(some: list[str]) -> list[str]:
        means_no = is_signed and any(as_number(text) == 1 for text in some)  # a split of -1 alone is unlabelled
        return ["" if text in _BLANK or (is_missing(text) and not means_no) else text for text in some]

    return {split: without_marks(some) for split, some in labels.items()}


def require_labels(records: Sequence[Record], are_labelled: Iterable[bool]) -> None:
    """Refuses rows to train on of which none has a label."""
    if any(are_labelled):
        return
    first = records[0]
    if "label" in first.columns:
        remedy = "Fill them in."
    else:
        column_names = ", ".join(first.row.values.keys())
        remedy = f"The columns are {column_names}: name the one with the labels as data.columns.label=NAME."
    raise InputError(f"{first.where}: no label, here or in the other rows, and training needs them. {remedy}")


def unlabelled_note(count: int) -> str:
    return f"{count:,} rows to train on have no label. They are predicted as the split `{UNLABELLED}`, and not scored."


@dataclass(frozen=True)
class BinaryLabels:
    """Reads yes-or-no labels. With `positive`, that label means yes and every other one no."""

    positive: Any = None
    graded: bool = False  # numbers between 0 and 1 are allowed

    def __call__(self, record: Record, label: str) -> float | None:
        """1 for yes, 0 for no, a grade in between, or None if the row has no label."""
        key = _key(label)
        positive_key = _key(str(self.positive))
        if not label or (key in _NOT_AVAILABLE and key != positive_key):
            return None
        if self.positive is not None:
            return float(key == positive_key)
        if key in _YES or key in _NO:
            return float(key in _YES)
        if isinstance(key, float) and (key in (0, 1) or (self.graded and 0 < key < 1)):
            return key
        raise InputError(
            f"{record.where}: the label {label[:40]!r} is not known. Write 1 or 0, true or false, correct or wrong, "
            "or entailment or contradiction; or say which of your labels means yes, with data.positive_label=LABEL."
        )

    def notes(self, labels: Iterable[str], meaning: str) -> list[str]:
        """How the labels were read, where they could have meant something else."""
        seen = {_key(label): label for label in labels if label}
        if self.positive is None:
            notes = []
            if 1 in seen:
                notes.append(f"The label 1 is read as {meaning}. If it is not, set data.positive_label.")
            if _is_three_way(seen):
                notes.append(f"{MERGED} as not {meaning}: neutral and contradiction.")
            return notes

        positive_key = _key(str(self.positive))
        if seen and positive_key not in seen:
            shown = ", ".join(list(seen.values())[:10])
            raise InputError(f"data.positive_label={self.positive}: no row has that label. The labels are: {shown}.")
        others = [label for key, label in seen.items() if key != positive_key and key not in _NOT_AVAILABLE]
        if not others:
            return []
        start = MERGED if len(others) > 1 else "These labels are read"
        return [f"{start} as not {meaning}: {', '.join(others[:20])}."]


@dataclass(frozen=True, slots=True)
class LabelledChoice:
    """A row whose label picks one of its candidates."""

    record: Record
    candidates: Sequence[str]
    label: str


def chosen_indices(questions: Sequence[LabelledChoice], first_label: int | None) -> tuple[list[int | None], list[str]]:
    """The index of each question's right candidate, and notes on how the labels were read.

    A label such as 2 or A can be a candidate's place or its text. That is decided once, from the whole file.
    """
    labelled = [question for question in questions if question.label]
    can_be_texts = first_label is None and all(question.label in question.candidates for question in labelled)
    can_be_places = all(map(_is_place, labelled))

    if can_be_texts and not can_be_places:
        return [q.candidates.index(q.label) if q.label else None for q in questions], []
    if can_be_places and not can_be_texts:
        # Without their texts, no label can be taken for one.
        questions = [replace(question, candidates=[""] * len(question.candidates)) for question in questions]
    if can_be_places and can_be_texts:
        for question in labelled:
            _refuse_ambiguous_letter(question)

    first, notes = first_number(questions, first_label)
    return [chosen_index(question, first) for question in questions], notes


def _refuse_ambiguous_letter(question: LabelledChoice) -> None:
    """Such as the label A, where the second candidate is the text "A"."""
    for letter, text in zip(ascii_lowercase, question.candidates, strict=False):
        if _key(question.label) == letter and text != question.label:
            raise InputError(
                f"{question.record.where}: the label {question.label} is both a letter and another of the candidates. "
                "Write labels as numbers."
            )


def _is_place(question: LabelledChoice) -> bool:
    """Whether the label could be the number or the letter of one of the candidates."""
    count = len(question.candidates)
    key = _key(question.label)
    return key in range(count + 1) or key in list(ascii_lowercase[:count])


def first_number(questions: Iterable[LabelledChoice], given: int | None) -> tuple[int, list[str]]:
    """Whether labels count from 0 or 1: as given, or as the labels themselves prove. Also a note that says which."""
    if given is not None:
        require_choice("data.first_label", given, (0, 1))
        return int(given), []
    proofs: dict[int, str] = {}
    numbered = None
    for question in questions:
        number = as_number(question.label)
        if number is None:
            continue
        numbered = numbered or question
        if question.label in question.candidates:
            raise InputError(
                f"{question.record.where}: the label {question.label} is both a number and one of the candidates. "
                "Write labels as letters (A, B, …), or set data.first_label to read them as numbers."
            )
        if number in (0, len(question.candidates)):
            proofs.setdefault(int(number > 0), f"{question.record.where} has the label {question.label}")
    if numbered is None:
        return 1, []
    if len(proofs) == 2:
        raise InputError(f"Labels count from both 0 and 1: {proofs[0]}, and {proofs[1]}. Correct the wrong ones.")
    if not proofs:
        raise InputError(
            f"{numbered.record.where}: the labels, such as {numbered.label}, do not show whether they count from 0 "
            "or from 1. Say so with data.first_label=0 or data.first_label=1."
        )
    [(first, proof)] = proofs.items()
    return first, [f"Labels count from {first}: {proof}."]


def first_label_of(records: Mapping[str, Sequence[Record]], examples: Mapping[str, Sequence[Example]]) -> int:
    """0 if each label was its candidate's index, and else 1. In each split, there is an example for each record."""
    is_index = []
    for split, labels in labels_by_split(records).items():
        for label, example in zip(labels, examples[split], strict=True):
            if label and example.label is not None:
                is_index.append(as_number(label) == example.label)
    return 0 if is_index and all(is_index) else 1


def chosen_index(question: LabelledChoice, first: int) -> int | None:
    """The index of the candidate that a label gives by its number, its column, its letter or its text."""
    record = question.record
    label = question.label
    count = len(question.candidates)
    if not label:
        return None

    number = as_number(label)
    if number is None:
        index = _index_named(question)
    else:
        index = int(number) - first if number.is_integer() else None
    if index is not None and 0 <= index < count:
        return index
    raise InputError(
        f"{record.where}: the label {label[:40]!r} in {record.columns['label']} picks none of the row's {count} "
        f"candidates. Write a number from {first} to {count - 1 + first}, a letter, or the candidate's column or text."
    )


def _index_named(question: LabelledChoice) -> int | None:
    """The index that a label gives in words: a column's name, a candidate's text, a letter, or a name like hyp2."""
    record = question.record
    roles = record.candidate_roles
    key = column_key(question.label)

    of_columns = [index for index, role in enumerate(roles) if key == column_key(record.columns[role])]
    if of_columns:
        return of_columns[0] if len(of_columns) == 1 else None
    if question.label in question.candidates:
        return question.candidates.index(question.label)
    if re.fullmatch("[a-z]", key):
        return ascii_lowercase.index(key)

    numbered = re.fullmatch(rf"({'|'.join(record.layout.series)})(\d{{1,6}})", key)
    if not numbered:
        return None
    if not roles:  # the candidates are a list in one column
        return int(numbered[2]) - 1
    role = record.layout.series[0] + numbered[2]
    return roles.index(role) if role in roles else None
