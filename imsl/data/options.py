"""Options whose texts depend on their order: those with letters of their own, and those that refer to others."""

import re
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

# (A), [a], A), A. or A: before the text. A space must follow the last two, or 1.5 and 2:30 would have one.
_OWN_LETTER = re.compile(r"[(\[（]?([A-Za-z]|\d\d?)(?:[)\]）、]\s*|[.:]\s+)(?=\S)")
_LETTER = r"(?:\(?[A-H]\)?|\(?[a-h]\))"
_NAMES_A_LETTER = re.compile(
    rf"""
    ^ {_LETTER} \.? $
    | (?<!\w) {_LETTER} \s* (?: , | & | ,?\s(?:and|or|nor)\s ) \s* {_LETTER} (?!\w)
    | (?i: \b (?:option|choice|answer)s? \s ) (?: {_LETTER} | \d ) (?!\w)
    | (?i: ^ (?:both\s|neither\s|either\s)? [a-h] \s (?:and|or|nor) \s [a-h] \.? $ )
    """,
    re.VERBOSE,
)
_NAMES_A_PLACE = re.compile(
    r"""
    \b (?:all|none|both|neither|any|either|each|one|two) \s (?:of\s)? (?:the\s)?
        (?:above|below|these|preceding|foregoing|previous) \b
    | \b (?:options?|choices?|answers?) \s (?:above|below) \b
    | \b (?:above|previous|preceding) \s (?:options?|choices?|answers?) \b
    | ^ the \s (?:former|latter) \b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LISTS_OPTIONS = re.compile(r"(?<!\w)(?:A[).]|a\)).+(?<!\w)(?:B[).]|b\))", re.DOTALL)


def without_own_letters(options: Sequence[str]) -> tuple[str, ...]:
    """`(A) eggs` and `(B) ink` as `eggs` and `ink`. Unless all are lettered or numbered in order, they stay."""
    letters = _own_letters(options)
    if letters not in _in_order(len(options)):
        return tuple(options)
    return tuple(_OWN_LETTER.sub("", option, count=1) for option in options)


def are_letters(options: Sequence[str]) -> bool:
    """Whether the options are just `A`, `B` and so on, which stand for texts that the question lists."""
    return [option.strip(" ().").lower() for option in options] == list(ascii_lowercase[: len(options)])


def name_letters(options: Iterable[str]) -> bool:
    """Whether an option names others by their letters, as `Both A and C` does."""
    return any(_NAMES_A_LETTER.search(option) for option in options)


def depend_on_order(options: Sequence[str], texts: Iterable[str]) -> bool:
    """Whether listing the options in another order could change the right answer. `texts` are the question's."""
    if name_letters(options) or any(_NAMES_A_PLACE.search(option) for option in options):
        return True
    has_own_letters = sorted(_own_letters(options)) in _in_order(len(options))
    return has_own_letters or any(_LISTS_OPTIONS.search(text) for text in texts)


def _own_letters(options: Sequence[str]) -> list[str]:
    matches = map(_OWN_LETTER.match, options)
    return [match[1].lower() if match else "" for match in matches]


def _in_order(count: int) -> list[list[str]]:
    """The letters of so many options, and their numbers."""
    return [list(ascii_lowercase[:count]), [str(number) for number in range(1, count + 1)]]
