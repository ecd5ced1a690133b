"""Any corpus as cases: its rows as the files give them, before anything is dropped, balanced or divided."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from imsl.data.answer_matching import answer_key
from imsl.data.examples import CORRECT_ABOVE, Example
from imsl.data.forms import CHOICES, TEXT_FIELDS, TEXTS, form_of
from imsl.data.open_questions import OpenQuestion
from imsl.data.text_keys import text_key


@dataclass(frozen=True)
class Case:
    """A context with one candidate to accept or reject, or with several to choose from."""

    where: str
    context: tuple[str, ...]
    candidates: tuple[str, ...]
    correct: tuple[bool, ...] | None  # for each candidate
    phrase: str | None = None
    label: str | None = None  # the class, where there are any number. `correct` then only says that it has one
    group: str | None = None  # shared by cases that are not independent, if that is not by their context
    accepted: tuple[str, ...] | None = None  # the answers to an open question, which is its one candidate

    @cached_property
    def context_key(self) -> tuple[str, ...]:
        return tuple(map(text_key, self.context))

    @cached_property
    def candidate_keys(self) -> tuple[str, ...]:
        return tuple(map(text_key, self.candidates))

    @property
    def cluster(self) -> str:
        return self.group or "\n".join(self.context_key)

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for two cases with the same texts, whatever the order of their candidates."""
        return self.context_key, tuple(sorted(self.candidate_keys))

    @property
    def answer(self) -> frozenset[str]:
        if self.accepted is not None:
            return frozenset(map(answer_key, self.accepted))
        if self.label is not None:
            return frozenset([self.label])
        return frozenset(key for key, right in zip(self.candidate_keys, self.correct or (), strict=False) if right)


@dataclass(frozen=True)
class Cases:
    name: str
    source: str  # "demo" or "real"
    parts: tuple[str, str]  # what the context and a candidate are called
    splits: Mapping[str, Sequence[Case]]  # the one to train on comes first
    notes: Sequence[str] = ()

    @property
    def is_open(self) -> bool:
        return any(case.accepted is not None for cases in self.splits.values() for case in cases[:1])

    @property
    def is_choice(self) -> bool:
        return any(len(case.candidates) > 1 for cases in self.splits.values() for case in cases)


def case_of(examples: Sequence[Example], where: str = "", classes: Sequence[str] = ()) -> Case:
    """The case of one row of a file.

    Args:
        examples: The row's one example, or that of each continuation of a narrative.
        where: The row's place. By default, the first example's own.
        classes: Their names, for examples that have no `subset`.
    """
    first = examples[0]
    where = where or first.origin or first.id

    if isinstance(first, OpenQuestion):
        unanswered = Case(
            where, (first.passage,), (first.question,), None, group=first.cluster, accepted=first.accepted
        )
        return replace(unanswered, correct=(True,), label=" | ".join(first.accepted)) if first.accepted else unanswered

    if first.candidates:
        grades = first.candidate_grades
        correct = None if grades is None else tuple(grade > CORRECT_ABOVE for grade in grades)
        context = tuple(filter(None, first.texts)) if first.form is CHOICES else first.texts
        return Case(where, context, first.candidates, correct, group=first.cluster or None)

    if first.form is TEXTS:
        unlabelled = Case(where, first.texts[:-1], first.texts[-1:], None, first.phrase or None, group=first.cluster)
        if first.label is None:
            return unlabelled
        return replace(unlabelled, correct=(True,), label=first.subset or classes[first.label])

    # A pair or a narrative is its first text, with second texts that are each accepted or rejected.
    second_texts = tuple(example.texts[1] for example in examples)
    accepted = None if first.label is None else tuple(bool(example.label) for example in examples)
    return Case(where, first.texts[:1], second_texts, accepted, first.idiom)


def parts_of(field_names: tuple[str, ...]) -> tuple[str, str]:
    """What an audit calls the context and a candidate of examples with these fields."""
    return TEXT_FIELDS if field_names == TEXT_FIELDS else form_of(field_names).case_parts


ReadCases = Callable[[Mapping[str, Any]], Cases]  # from the keys of `data`
RAW_READERS: dict[object, ReadCases] = {}


def raw_rows_of(reader: object) -> Callable[[ReadCases], ReadCases]:
    """A decorator for the function that gives `imsl audit` the rows that a corpus's `reader` starts from."""
    return lambda read_cases: RAW_READERS.setdefault(reader, read_cases)
