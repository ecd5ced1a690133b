"""Candidates that a row lists twice. Left in, the right one would tie with itself, and a tie counts as wrong."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.options import name_letters

SharedGrade = Callable[[Sequence[float]], float]


def without_copies(corpus: Corpus, shared_grade: SharedGrade = max) -> Corpus:
    """The corpus with each candidate once in its row. `shared_grade` makes one grade of those of the copies.

    Its fingerprint stays that of the rows as they were given, by which stored runs know their data.
    """
    repeating = []
    for examples in corpus.splits.values():
        repeating += [example for example in examples if _has_copies(example)]
    if not repeating:
        return corpus

    splits = {}
    for name, examples in corpus.splits.items():
        splits[name] = [_with_each_once(example, shared_grade) for example in examples]
    candidates = repeating[0].candidates
    repeated = max(candidates, key=candidates.count)
    note = (
        f"{len(repeating):,} rows list a candidate twice, such as {repeated[:60]!r}. Its copies count as one "
        "candidate, and a row that has no other is not scored."
    )
    notes = [*corpus.notes, note]
    return replace(corpus, splits=splits, notes=notes, digest=corpus.fingerprint, has_merged_copies=True)


def _has_copies(example: Example) -> bool:
    return len(set(example.candidates)) < len(example.candidates)


def _with_each_once(example: Example, shared_grade: SharedGrade) -> Example:
    if not _has_copies(example):
        return example
    candidates = tuple(dict.fromkeys(example.candidates))
    # A row needs two candidates, and "A and C" needs every letter in its place. There the copies only share a grade.
    if len(candidates) == 1 or name_letters(candidates):
        candidates = example.candidates
    if example.candidate_grades is None:
        return replace(example, candidates=candidates)

    grades_by_text = defaultdict(list)
    for text, grade in zip(example.candidates, example.candidate_grades, strict=True):
        grades_by_text[text].append(grade)
    grades = tuple(shared_grade(grades_by_text[text]) for text in candidates)
    return replace(example, candidates=candidates, grades=grades)
