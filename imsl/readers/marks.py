"""Telling the marks around a phrase, `[[…]]` and `<b>…</b>`, from brackets and tags that are part of a text."""

from collections.abc import Sequence
from typing import Annotated, Literal

import regex
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from imsl.config.schema import DataConfig
from imsl.config.types import Mark
from imsl.data.examples import NOT_FOUND, Span
from imsl.data.phrases.finding import APPROXIMATE, Found
from imsl.data.phrases.tags import read_tags
from imsl.data.stored_default import StoredDefault
from imsl.errors import require_choice

# Where brackets and tags are marks: around `words`, `anywhere`, or in `none` of the texts.
MarkRule = Literal["words", "anywhere", "none"]
# The key `data.marks`, which counts in a job's id through the texts that it gives.
MarkRuleKey = Annotated[MarkRule, Mark.BY_CONTENT, StoredDefault("anywhere")]

_TAG = regex.compile(r"<\s*/?\s*b\s*>", regex.IGNORECASE)
_ANY_BRACKETS = regex.compile(r"\[\[([^\[\]]+)\]\]")
_BRACKETS_AROUND_WORDS = regex.compile(
    r"""
    (?<! [A-Za-z0-9_)\[\]] | [A-Za-z0-9_]\( )  # no index or argument, as in x[[i]] and array([[a, b]])
    \[\[
    (?= [\p{L}\p{N}] )                         # a word comes first, unlike in [[ -f x ]] and [["a"]]
    (?= [^\[\]]* \p{L} )                       # not only numbers, as in [[1, 2]]
    ( [^\[\]]+ )
    \]\]
    """,
    regex.VERBOSE,
)


def trained_rule(data: DataConfig) -> MarkRule:
    """The rule for the new texts of a model that was trained on `data`: the one that its own texts were read by."""
    return data.to_dict().get("marks") or ("anywhere" if data.is_users else "words")


def require_language(language: str) -> None:
    """Refuses a language in which a phrase's other forms cannot be found."""
    require_choice("data.language", language, sorted({*SUPPORTED_LANGUAGES}))


def surest_side(phrases: Sequence[Found]) -> int:
    """Given what was found in each text of a row, the index of the text that most surely holds the phrase."""

    def doubts(side: int) -> tuple[bool, bool, bool]:
        found = phrases[side]
        return not found.spans, found.method == APPROXIMATE, found.method != "exact"

    return min(range(len(phrases)), key=doubts)


def without_marks(text: str, rule: MarkRule) -> tuple[str, Found]:
    """The text as a model sees it, and the phrases that it marks."""
    if rule == "none":
        return text, Found((), NOT_FOUND)
    if _TAG.search(text):
        untagged, found = read_tags(text)
        is_stray_tag = untagged.strip() and not found.spans  # as in List<B>
        if rule == "anywhere" or not is_stray_tag:
            return untagged, found
    return _read_brackets(text, _ANY_BRACKETS if rule == "anywhere" else _BRACKETS_AROUND_WORDS)


def _read_brackets(text: str, pattern: regex.Pattern[str]) -> tuple[str, Found]:
    spans: list[Span] = []
    for mark in pattern.finditer(text):
        start = mark.start() - len("[[]]") * len(spans)
        spans.append((start, start + len(mark[1])))
    return pattern.sub(r"\1", text), Found(tuple(spans), "tags" if spans else NOT_FOUND)
