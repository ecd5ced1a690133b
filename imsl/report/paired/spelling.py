"""Sources write the same answer differently: as a class's name, a number, a letter or a candidate's text.

A way of writing is accepted only if it makes the labels of all the examples agree.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from string import ascii_uppercase
from typing import NamedTuple

from imsl.report.sources.sheets import AnswerSheet, Scoring, SeenExample, object_rows

Spelling = Callable[[SeenExample], Sequence[str]]  # how each of an example's options is written


@cache
def _numbers(first: int, count: int) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + count)))


def _names(example: SeenExample) -> Sequence[str]:
    return example.options


def _texts(example: SeenExample) -> Sequence[str]:
    return example.candidates


def _from_zero(example: SeenExample) -> Sequence[str]:
    return _numbers(0, len(example.options))


def _from_one(example: SeenExample) -> Sequence[str]:
    return _numbers(1, len(example.options))


def _letters(example: SeenExample) -> Sequence[str]:
    return ascii_uppercase[: len(example.options)]


class Translation(NamedTuple):
    """From one source's names for answers to those of the reference.

    An answer is first written in the spelling `given`, and then looked up among the reference's options as `known`.
    """

    given: Spelling
    known: Spelling

    def apply(self, answer: str, example: SeenExample, reference: SeenExample) -> str:
        """An answer that is none of the reference's stays as it is."""
        written = dict(zip(example.options, self.given(example), strict=False)).get(answer, answer)
        wanted = written.strip().casefold()
        for option, spelled in zip(reference.options, self.known(reference), strict=False):
            if spelled.strip().casefold() == wanted:
                return option
        # The reference has no options, as a table has none. So only the capitals can differ.
        return next((label for label in reference.right if label.casefold() == wanted), answer)

    def fits(self, example: SeenExample, reference: SeenExample) -> bool:
        if not (example.right and reference.right):
            return True
        return {self.apply(label, example, reference) for label in example.right} == set(reference.right)


class Respelled(NamedTuple):
    sheet: AnswerSheet
    mislabelled: list[int]  # the positions of the examples whose labels differ under the best translation


def respell(sheet: AnswerSheet, references: Sequence[SeenExample]) -> Respelled:
    """The sheet with its answers named as in `references`, which has the same examples in the same order."""
    pairs = list(zip(sheet.examples, references, strict=True))
    if all(example.options == reference.options and example.right == reference.right for example, reference in pairs):
        return Respelled(sheet, [])

    translations = list(_translations())
    for translation in translations:
        if all(translation.fits(*pair) for pair in pairs):
            scorings = {name: _translated(scoring, translation, pairs) for name, scoring in sheet.scorings.items()}
            return Respelled(replace(sheet, scorings=scorings), [])

    # The likeliest one is needed only for the message, so a part of the examples is enough to find it.
    best = max(translations, key=lambda translation: sum(translation.fits(*pair) for pair in pairs[:500]))
    return Respelled(sheet, [position for position, pair in enumerate(pairs) if not best.fits(*pair)])


def _translations() -> Iterator[Translation]:
    """The plainest first. Two of our runs may also have other names for the classes in the same places."""
    for given, known in product((_names, _texts), (_names, _texts, _from_zero, _from_one, _letters)):
        yield Translation(given, known)
    yield Translation(_from_zero, _from_zero)


def _translated(
    scoring: Scoring, translation: Translation, pairs: Sequence[tuple[SeenExample, SeenExample]]
) -> Scoring:
    if scoring.answers is None:
        return scoring
    rows = []
    for answers in scoring.answers:
        row = [answer and translation.apply(answer, *pair) for answer, pair in zip(answers, pairs, strict=True)]
        rows.append(row)
    return replace(scoring, answers=object_rows(rows))
