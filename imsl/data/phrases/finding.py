"""Finding a phrase from its citation form, although it is inflected, interrupted or has slots filled in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rapidfuzz import fuzz

from imsl.data.examples import NOT_FOUND, Spans
from imsl.data.phrases.words import forms, whole_words, words

APPROXIMATE = "approximate"

# English dictionaries' conventions for citation forms. Phrases in other languages have none of these words.
_SLOTS = frozenset({"someone", "somebody", "something", "oneself", "yourself", "your", "their"})
_ARTICLES = frozenset({"a", "an", "the"})
_NEGATIONS = frozenset({"not", "n't", "never", "without", "hardly", "barely"})
_LONGEST_SLOT = 4
_MOST_INSERTED = 3
_LEAST_SIMILARITY = 88


class Found(NamedTuple):
    spans: Spans
    method: str


@dataclass(frozen=True)
class _Part:
    forms: frozenset[str]  # empty for a slot
    optional: bool = False


class Match(NamedTuple):
    """Words `first` up to `stop` are the phrase, at the price of `cost` words inserted or left out."""

    first: int
    stop: int
    cost: int
    phrase: str
    size: int  # the phrase's words that must be there


def find_phrase(text: str, phrase: str, language: str = "en") -> Found:
    """Every occurrence of a phrase, by the strictest method that finds one. A span never ends inside a word."""
    text_words = words(text)
    wanted = words(phrase).keys
    size = len(wanted)
    if not size:
        return Found((), NOT_FOUND)

    def spans_of(places: Iterable[tuple[int, int]]) -> Spans:
        return tuple(text_words.span(*place) for place in _apart(places))

    # First word for word,
    exact = [(i, i + size) for i in range(len(text_words.keys)) if text_words.keys[i : i + size] == wanted]
    if exact:
        return Found(spans_of(exact), "exact")

    # then in any inflection and with words in between,
    text_forms = [forms(key, language) for key in text_words.keys]
    matches = list(_matches(phrase, text_forms, range(len(text_forms)), language))
    if matches:
        least_cost = min(match.cost for match in matches)
        cheapest = [(match.first, match.stop) for match in matches if match.cost == least_cost]
        return Found(spans_of(cheapest), "discontinuous" if least_cost else "inflected")

    # and last by its letters, which finds a misspelling.
    if size > 1 and len(phrase) <= len(text):
        lowered = "".join(character.lower()[0] for character in text)  # str.lower may shift the offsets
        near = fuzz.partial_ratio_alignment(phrase.lower(), lowered, score_cutoff=_LEAST_SIMILARITY)
        span = whole_words(text, (near.dest_start, near.dest_end)) if near else None
        if span:
            return Found((span,), APPROXIMATE)
    return Found((), NOT_FOUND)


class Lexicon:
    """A list of phrases, indexed so that a text is compared with few of them."""

    def __init__(self, phrases: Iterable[str], language: str = "en") -> None:
        self.phrases = tuple(sorted(set(phrases)))
        self.language = language
        required = {phrase: _required(phrase, language) for phrase in self.phrases}
        frequency = Counter(chain(*required.values()))

        self._by_rarest_word: dict[str, list[tuple[str, list[_Part]]]] = defaultdict(list)
        for phrase, parts in required.items():
            if parts:
                rarest = min(parts, key=frequency.__getitem__)
                for form in rarest.forms:
                    self._by_rarest_word[form].append((phrase, parts))

    def matches(self, keys: Sequence[str]) -> list[Match]:
        """Where any of the phrases occurs among the words of a text."""
        text_forms = [forms(key, self.language) for key in keys]
        present = frozenset().union(*text_forms)

        # Only a phrase whose required words are all present is worth looking for.
        candidates = set()
        for form in present:
            for phrase, parts in self._by_rarest_word.get(form, ()):
                if all(part.forms & present for part in parts):
                    candidates.add(phrase)

        found: list[Match] = []
        for phrase in sorted(candidates):
            found += _matches(phrase, text_forms, range(len(keys)), self.language)
        return found


def _apart(places: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those of the (first, stop) places that overlap no earlier one."""
    kept: list[tuple[int, int]] = []
    for place in sorted(places):
        if not kept or place[0] >= kept[-1][1]:
            kept.append(place)
    return kept


@lru_cache(maxsize=8192)
def _parts(phrase: str, language: str) -> tuple[_Part, ...]:
    keys = words(phrase).keys
    parts: list[_Part] = []
    for index, key in enumerate(keys):
        if key in _SLOTS or keys[index : index + 2] == ("one", "'s"):
            parts.append(_Part(frozenset()))
        elif key == "'s" and parts and not parts[-1].forms:
            continue
        elif key in _ARTICLES:
            parts.append(_Part(_ARTICLES, optional=True))
        elif key == "not":
            parts.append(_Part(_NEGATIONS, optional=index == 0))
        elif key == "be":
            parts.append(_Part(frozenset({"be", "'s", "'re", "'m"}), optional=index == 0))
        else:
            parts.append(_Part(forms(key, language)))
    # Nothing tells how far a slot at either end reaches.
    filled = [index for index, part in enumerate(parts) if part.forms]
    return tuple(parts[filled[0] : filled[-1] + 1]) if filled else ()


def _required(phrase: str, language: str) -> list[_Part]:
    return [part for part in _parts(phrase, language) if part.forms and not part.optional]


def _matches(phrase: str, text: Sequence[frozenset[str]], starts: Iterable[int], language: str) -> Iterator[Match]:
    """Each way to read the phrase from one of the `starts` on. `text` has the forms of each of its words."""
    parts = _parts(phrase, language)
    size = len(_required(phrase, language))
    if not size:
        return
    # One word of a longer phrase, such as "plus" of "be a plus", is not the phrase.
    allowed = _MOST_INSERTED if size > 1 else 0
    for first in starts:
        for skipped, part in enumerate(parts):
            if part.forms & text[first]:
                ends = list(_ends(parts[skipped + 1 :], text, first + 1, skipped, allowed))
                if ends and min(ends)[0] <= allowed:
                    cost, stop = min(ends)
                    yield Match(first, stop, cost, phrase, size)
            if not part.optional:
                break


def _ends(
    parts: Sequence[_Part], text: Sequence[frozenset[str]], at: int, cost: int, allowed: int
) -> Iterator[tuple[int, int]]:
    """The cost and the end of each way to read `parts` from word `at` on."""
    if not parts:
        yield cost, at
        return
    part = parts[0]
    rest = parts[1:]
    if not part.forms:
        for length in range(_LONGEST_SLOT + 1):
            # An empty slot is a passive, as in "he was taken for a ride".
            yield from _ends(rest, text, at + length, cost + (length == 0), allowed)
        return
    if part.optional:
        yield from _ends(rest, text, at, cost + 1, allowed + 1)
    for inserted in range(min(allowed - cost + 1, len(text) - at)):
        if part.forms & text[at + inserted]:
            yield from _ends(rest, text, at + inserted + 1, cost + inserted, allowed)
