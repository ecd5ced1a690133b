"""Phrases marked with <b>…</b>, as in FigurativeNarrativeBenchmark."""

import regex

from imsl.data.examples import Span
from imsl.data.phrases.finding import Found, find_phrase
from imsl.data.phrases.words import whole_words

# Either angle bracket may be missing. What is left must then stand apart from any word that it could belong to.
_TAG = regex.compile(
    r"(?P<close><\s*/\s*b\s*>|</b\b|/b>)|(?P<open><\s*b\s*>|<b(?=\s)\s|(?<![\w<])b>\s?)|\s*<\s*br\s*/?\s*>\s*",
    regex.IGNORECASE,
)


def read_tags(tagged: str, phrase: str | None = None, language: str = "en") -> tuple[str, Found]:
    """The text without its tags, and the whole words that they marked. Without a pair of tags, `phrase` is sought."""
    text = ""
    position = 0
    opened = None
    marked: list[Span] = []
    for tag in _TAG.finditer(tagged):
        text += tagged[position : tag.start()]
        position = tag.end()
        if tag["open"]:
            opened = len(text) if opened is None else opened
        elif not tag["close"]:
            text += " "
        elif opened is not None:
            marked.append((opened, len(text)))
            opened = None
    text += tagged[position:]

    spans: list[Span] = []
    for start, end in filter(None, (whole_words(text, span) for span in marked)):
        spans.append((spans.pop()[0] if spans and start < spans[-1][1] else start, end))
    if spans:
        return text, Found(tuple(spans), "tags" if spans == marked else "tags_adjusted")
    return text, find_phrase(text, phrase or "", language)
