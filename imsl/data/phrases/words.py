"""Words and sentences with their offsets, in any script."""

import re
import unicodedata
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import lemminflect
import regex
import simplemma

from imsl.data.examples import Span, Spans

with warnings.catch_warnings():
    # pysbd's patterns hold escapes that newer Pythons warn about on first import.
    warnings.simplefilter("ignore")
    import pysbd

# In scripts written without spaces, each character counts as a word.
_UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]&&[\p{L}\p{N}]]"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
# Clitics stand alone, so that "hadn't" and the corpus-style "had n't" give the same words.
_WORD = regex.compile(
    rf"{_UNSPACED}\p{{M}}*|n['’]t\b|['’](?:s|re|ve|ll|d|m)\b|{_LETTER}+(?=n['’]t\b)|{_LETTER}+", regex.V1
)
_CHUNK = regex.compile(rf"{_UNSPACED}[\p{{M}}\p{{P}}]*|[\S--{_UNSPACED}]+", regex.V1)
_UNSPACED_CHARACTER = regex.compile(_UNSPACED, regex.V1)
# A place between two letters, or beside the point or comma within a number such as 1,308.5.
_INSIDE_A_WORD = regex.compile(rf"(?<={_LETTER})(?={_LETTER})|(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)", regex.V1)
_WINDOW = 2000  # characters
_QUOTE = regex.compile(r"""["“”«»「」`()]|(?<!\w)['‘’]|['‘’](?!\w)""")


class Words(NamedTuple):
    keys: tuple[str, ...]  # without case
    spans: Spans

    def span(self, first: int, stop: int) -> Span:
        """The characters of the words `first` up to, but not including, `stop`."""
        return self.spans[first][0], self.spans[stop - 1][1]


@lru_cache(maxsize=256)
def words(text: str) -> Words:
    """The words of a text, without its punctuation."""
    found = list(_WORD.finditer(text))
    return Words(tuple(_key(word[0]) for word in found), tuple(word.span() for word in found))


@lru_cache(maxsize=65536)
def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


@lru_cache(maxsize=65536)
def forms(key: str, language: str) -> frozenset[str]:
    """A word and its lemmas. Two words are forms of one another if their sets meet."""
    found = {key, simplemma.lemmatize(key, language).casefold()}
    if language == "en":
        # simplemma gives one reading, and so misses the verbs in "broke", "ground" and "sitting".
        found.update(*lemminflect.getAllLemmas(key).values())
    return frozenset(found)


def chunks(text: str) -> list[Span]:
    """Space-separated words with their punctuation: the units that are shuffled, counted and kept."""
    return [chunk.span() for chunk in _CHUNK.finditer(text)]


def needs_spaces(chunk: str) -> bool:
    return not _UNSPACED_CHARACTER.match(chunk)


def whole_words(text: str, span: Span) -> Span | None:
    """The span from the first to the last word that it touches."""
    touched = touching(words(text).spans, span)
    return words(text).span(touched.start, touched.stop) if touched else None


def whole_occurrences(phrase: str, text: str) -> list[Span]:
    """Where the text has the phrase, and not as part of a longer word or number.

    Case and spacing may differ, except that a phrase in capitals, such as "US", must stand in capitals.
    """
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    found = []
    for match in re.finditer(pattern, text, 0 if phrase.isupper() else re.IGNORECASE):
        if not any(_INSIDE_A_WORD.match(text, edge) for edge in match.span()):
            found.append(match.span())
    return found


def touching(spans: Sequence[Span], span: Span) -> range:
    """The indices of those of `spans`, which are in order and apart, that overlap `span`."""
    return range(bisect_right(spans, span[0], key=itemgetter(1)), bisect_left(spans, span[1], key=itemgetter(0)))


@lru_cache(maxsize=4096)
def sentences(text: str) -> Spans:
    """Spans that cover the whole text, one for each sentence."""
    # pysbd never splits inside a quotation, and a narrative is often one long quotation.
    unquoted = _QUOTE.sub(" ", text)
    starts = [0]
    position = 0
    for sentence in _segments(unquoted):
        body = sentence.strip()
        start = unquoted.find(body, position)
        if start < 0 or not any(map(str.isalnum, body)):
            continue
        if position:
            # Quotation marks after the last space open this sentence; those before it close the one before.
            space = text.rfind(" ", position, start)
            starts.append(space + 1 if space >= 0 else start)
        position = start + len(body)
    return tuple(pairwise([*starts, len(text)]))


def _segments(text: str) -> Iterator[str]:
    """A window at a time, since pysbd's time grows with the square of a text's length."""
    start = 0
    segmenter = pysbd.Segmenter(clean=False)
    while len(text) - start > _WINDOW:
        window = text[start : start + _WINDOW]
        *whole, last = segmenter.segment(window) or [""]  # the last may go on in the next window
        yield from whole
        start += (window.rfind(last.strip()) if whole and last.strip() in window[1:] else 0) or _WINDOW
    yield from segmenter.segment(text[start:])
