"""Labels as people write them: numbers, words, letters or the answer itself."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

from imsl.data.rows import column_key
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
    labels = {split: [record.optional("label") for record in rows] for split, rows in records.items()}
    kinds = {_key(text) for some in labels.values() for text in set(some) if text not in _BLANK} - _NOT_AVAILABLE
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
        if not label or (key := _key(label)) in _NOT_AVAILABLE - {_key(str(self.positive))}:
            return None
        if self.positive is not None:
            return float(key == _key(str(self.positive)))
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
            notes = [f"The label 1 is read as {meaning}. If it is not, set data.positive_label."] if 1 in seen else []
            return notes + ([f"{MERGED} as not {meaning}: neutral and contradiction."] if _is_three_way(seen) else [])
        if seen and _key(str(self.positive)) not in seen:
            shown = ", ".join(list(seen.values())[:10])
            raise InputError(f"data.positive_label={self.positive}: no row has that label. The labels are: {shown}.")
        others = [label for key, label in seen.items() if key not in {_key(str(self.positive)), *_NOT_AVAILABLE}]
        return (
            [f"{MERGED if len(others) > 1 else 'These labels are read'} as not {meaning}: {', '.join(others[:20])}."]
            if others
            else []
        )


@dataclass(frozen=True)
class Question:
    """A row whose label picks one of its candidates."""

    record: Record
    candidates: Sequence[str]
    label: str


def chosen_indices(questions: Sequence[Question], first_label: int | None) -> tuple[list[int | None], list[str]]:
    """For each question, and notes. The whole file says if a label such as 2 or A is a place or a candidate's text."""
    labelled = [question for question in questions if question.label]
    are_texts = first_label is None and all(question.label in question.candidates for question in labelled)
    if not all(map(_is_place, labelled)):
        if are_texts:
            return [q.candidates.index(q.label) if q.label else None for q in questions], []
    elif not are_texts:
        questions = [replace(question, candidates=[""] * len(question.candidates)) for question in questions]
    elif odd := next((q for q in labelled if _key(q.label) in _other_letters(q)), None):
        raise InputError(
            f"{odd.record.where}: the label {odd.label} is both a letter and another of the candidates. "
            "Write labels as numbers."
        )
    first, notes = first_number(questions, first_label)
    return [chosen_index(question, first) for question in questions], notes


def _other_letters(question: Question) -> set[str]:
    """Those of the places where the label's text does not stand."""
    return {
        letter for letter, text in zip(ascii_lowercase, question.candidates, strict=False) if text != question.label
    }


def _is_place(question: Question) -> bool:
    count, key = len(question.candidates), _key(question.label)
    return key in range(count + 1) or key in list(ascii_lowercase[:count])


def first_number(questions: Iterable[Question], given: int | None) -> tuple[int, list[str]]:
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


def chosen_index(question: Question, first: int) -> int | None:
    """The index of the candidate that a label gives by its number, its column, its letter or its text."""
    record, label, count = question.record, question.label, len(question.candidates)
    if not label:
        return None
    if (number := as_number(label)) is not None:
        indices = {int(number) - first} if number.is_integer() else set()
    else:
        key, roles = column_key(label), record.candidate_roles
        indices = {index for index, role in enumerate(roles) if key == column_key(record.columns[role])}
        if not indices and label in question.candidates:
            indices = {question.candidates.index(label)}
        if not indices and re.fullmatch("[a-z]", key):
            indices = {ord(key) - ord("a")}
        if not indices and (named := re.fullmatch(rf"({'|'.join(record.layout.series)})(\d{{1,6}})", key)):
            role = record.layout.series[0] + named[2]
            indices = {roles.index(role)} if role in roles else set() if roles else {int(named[2]) - 1}
    if len(indices) == 1 and 0 <= min(indices) < count:
        return min(indices)
    raise InputError(
        f"{record.where}: the label {label[:40]!r} in {record.columns['label']} picks none of the row's {count} "
        f"candidates. Write a number from {first} to {count - 1 + first}, a letter, or the candidate's column or text."
    )
