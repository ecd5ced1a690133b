"""When two texts count as the same text."""

import unicodedata
from collections.abc import Callable
from functools import lru_cache

import regex

TextKey = Callable[[str], str]

_NOT_LETTERS = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_SUPERSCRIPTS = regex.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+")
# A dash before a number, or between two operands, is a minus.
_MINUS = regex.compile(r"[−‐‑]|[–—](?=\.?\d)|(?<=(?:\d|\b[a-z]) )–(?= (?:\d|[a-z]\b))")
# What two copies of a sentence may differ in. Everything else can change the meaning of a number, a formula or code.
_WITHOUT_MEANING = regex.compile(
    r"""
      [\p{Cc}\p{Cf}]                             # invisible characters
    | (?<=\ba) ' (?=\s\p{L}{2})                  # a quote that has slipped onto the word a
    | (?<=\b\p{L}) ['!] (?!\p{L}) (*SKIP)(*FAIL)      # not the prime of y' or the factorial of n!,
    | (?<!\w) [!:] (?=[\w(]) (*SKIP)(*FAIL)           # nor what starts an operand, as in !done and a[:n]
    | ["'`´\p{Pi}\p{Pf}] (?!\()                  # quotes and apostrophes, but not the prime of f'(x)
    | (?!(?<=\d)!) [\p{Terminal_Punctuation}¿¡]  # the punctuation of a sentence, but not that of 5!,
      (?![\d=])                                  #     of 1.5 or of !=
    | (?<=\p{L}{2}) - (?=\p{L})                  # a hyphen inside a word, but not the minus of x-y
    | (?<=\p{L}) - (?=\p{L}{2})
    | [–—] | (?<=\s) -- (?=\s)                   # a dash
    """,
    regex.VERBOSE,
)
_SPACE_OUTSIDE_NUMBERS = regex.compile(r"(?<!\d) | (?!\d)")


@lru_cache(maxsize=1 << 14)  # the rows of a file repeat their texts
def text_key(text: str) -> str:
    """Equal for two copies of a text that differ only in case, spacing and the punctuation of a sentence.

    Signs, decimal points, operators, brackets and other symbols stay, so `-1.5` is not `15`. A text that has nothing
    but punctuation is its own key.
    """
    plain = _SUPERSCRIPTS.sub(r"^\g<0>", text)  # or the next step would turn 2² into 22
    plain = unicodedata.normalize("NFKC", plain).casefold()
    plain = _MINUS.sub("-", plain)
    words = _WITHOUT_MEANING.sub(" ", plain).split()
    return _SPACE_OUTSIDE_NUMBERS.sub("", " ".join(words)) or text


def letters_key(text: str) -> str:
    """The letters and digits of a text, without case. It suits names, idioms and the prose of the public corpora."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text).casefold())
