"""Candidates that a row lists twice. Left in, the right one would tie with itself, and a tie counts as wrong."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from imsl.abductive.stories import Story, StoryCorpus
from imsl.data.options import name_letters

AnyStory = TypeVar("AnyStory", bound=Story)
SharedGrade = Callable[[Sequence[float]], float]


def without_copies(corpus: StoryCorpus, shared_grade: SharedGrade = max) -> StoryCorpus:
    """The corpus with each candidate once in its row. `shared_grade` makes one grade of its copies'.

    Its fingerprint stays that of the rows as they were given, by which stored runs know their data.
    """
    repeating = [row for row in chain(corpus.train, *corpus.evaluation.values()) if _has_copies(row)]
    if not repeating:
        return corpus
    first = repeating[0]
    text = max(first.hypotheses, key=first.hypotheses.count)
    note = (
        f"{len(repeating):,} rows list a candidate twice, such as {text[:60]!r}. Its copies count as one candidate, "
        "and a row that has no other is not scored."
    )

    def merged(rows: Sequence[Story]) -> tuple[Story, ...]:
        return tuple(_with_each_once(row, shared_grade) for row in rows)

    return replace(
        corpus,
        train=merged(corpus.train),
        evaluation={name: merged(rows) for name, rows in corpus.evaluation.items()},
        notes=(*corpus.notes, note),
        digest=corpus.fingerprint,
        has_merged_copies=True,
    )


def _has_copies(row: Story) -> bool:
    return len(set(row.hypotheses)) < len(row.hypotheses)


def _with_each_once(row: AnyStory, shared_grade: SharedGrade) -> AnyStory:
    if not _has_copies(row):
        return row
    texts = tuple(dict.fromkeys(row.hypotheses))
    # A row needs two candidates, and "A and C" needs every letter in its place. There the copies only share a grade.
    if len(texts) == 1 or name_letters(texts):
        texts = row.hypotheses
    if row.grades is None:
        return replace(row, hypotheses=texts)
    grades = defaultdict(list)
    for text, grade in zip(row.hypotheses, row.grades, strict=True):
        grades[text].append(grade)
    return replace(row, hypotheses=texts, grades=tuple(shared_grade(grades[text]) for text in texts))
