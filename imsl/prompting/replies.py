"""Reading which option a reply in words gives. Where that is in doubt, it gives none."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)
_MARKUP = re.compile(r"\\boxed|</?answer>|[*`\"“”{}]")
_ANNOUNCEMENT = r"(?i:answer(?: is:?| would be|:))\s*"
_DOUBT = re.compile(r"\b(not|neither|cannot|unlikely|implausible|wrong|incorrect)\b|n['’]t\b", re.IGNORECASE)
# A capital by itself, unless it is the word that starts "A man" or "I think".
_LETTER = r"(?<![\w'’-])([A-Z])(?![\w'’-]|\.\w|(?<=[AI]) (?!because|is\b|or\b|and\b)[a-z])"


def read_reply(reply: str, options: Sequence[str], lettered: bool) -> int | None:
    """The place of the one option that the reply gives, by its letter or by its text."""
    reply = _MARKUP.sub("", _THINKING.sub("", reply)).strip()
    texts, letters = list(map(_plain, options)), ascii_uppercase[: len(options)] if lettered else ""
    if alone := re.fullmatch(rf"(?:.*{_ANNOUNCEMENT})?[(\[]?([A-Za-z])[.:)\]]*", reply) if lettered else None:
        return _only({letters.find(alone[1].upper())})
    if texts.count(_plain(reply)) == 1:
        return texts.index(_plain(reply))
    if found := _lettered(reply, letters):
        return _only(found)
    return _by_text(reply, texts)


def _plain(text: str) -> str:
    """Signs in numbers stay, so that -1 is not 1."""
    return " ".join(re.sub(r"(?<=[^\W\d])[-_](?=[^\W\d])", " ", _MARKUP.sub("", text)).casefold().split()).rstrip(".!")


def _only(places: set[int]) -> int | None:
    return min(places) if len(places) == 1 and min(places) >= 0 else None


def _lettered(reply: str, letters: str) -> set[int]:
    """The places that its letters could mean. With one that it rejects or hedges, there are two."""

    def places(pattern: str) -> set[int]:
        return {letters.index(letter) for letter in re.findall(pattern, reply) if letter in letters}

    leading = places(r"(?m)^\W*([A-Z])(?:[.:)\]](?!\w)|$| - )")  # several, if it repeats the list
    is_hedged = re.search(r"\b[A-Z]\)? (?:or|and) \(?[A-Z]\b", reply)
    if (clear := leading | places(rf"{_ANNOUNCEMENT}(?i:option )?\(?{_LETTER}")) and not is_hedged:
        return clear
    named = places(_LETTER)
    return named | {-1} if named and _DOUBT.search(reply) else named


def _by_text(reply: str, texts: Sequence[str]) -> int | None:
    first_clause = _plain(re.split(r"[,.;:!](?!\d)|\n", re.split(_ANNOUNCEMENT, reply)[-1])[0])
    if texts.count(first_clause) == 1:
        return texts.index(first_clause)

    def mention(text: str) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w.-]){re.escape(text)}(?!\w|[.,-]\w)")

    rest, named = _plain(reply), set()
    # The longest first, so that "non entailment" does not name "entailment" too. "No idea" is no "no".
    for place in sorted((p for p, text in enumerate(texts) if text != "no"), key=lambda place: -len(texts[place])):
        rest, count = mention(texts[place]).subn("", rest)
        named.update([place] * bool(count))
    is_doubtful = _DOUBT.search(rest) or ("no" in texts and mention("no").search(rest))
    return None if is_doubtful else _only(named)
