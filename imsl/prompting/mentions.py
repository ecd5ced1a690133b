"""Finding where a reply names an option, by its letter or by its text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

import regex

_MARKUP = regex.compile(r"\\(?:text[a-z]*|math[a-z]+)(?=\{)|\\[()\[\]]|[*`$\"“”{}]")
# A character of a word, in a script that puts spaces around its words. In "答案是B", the B is a word of its own.
_SPACED = r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
# A capital that is no part of "Bob", "U.S.", "I'm", "B-movie" or "°C".
_LETTER = regex.compile(rf"(?<!{_SPACED}['’.-]?|°)[A-Z](?!['’.-]?{_SPACED})")
_LONE_SMALL_LETTER = regex.compile(r"[ (\[]*[a-z][ .:)\]]*")
# Around an option's text, so that "1" is not found in "21", "-1", "1.5" or "1/2".
_TEXT_START = r"(?<!\w[.,/-]?)(?!(?<=[.−-])\d)"
_TEXT_END = r"(?!\w|[.,/-]\w)"
_BETWEEN_WORDS = r"(?<=\p{L})[ _-](?=\p{L})"
# What stands between a letter and its option's text, as in "B. wool" and "B (wool)".
AFTER_LETTER = regex.compile(r"[ .:()\[\]–—-]+")
# "A", "I" and "no" are ordinary words in "A man", "I think" and "no idea", but not in "A because it rains".
_ORDINARY_WORD = regex.compile(
    r"(?<!(?i:option|choice) )(?:A|I|(?i:no)) (?!(?:because|since|as|is|was|would|seems|fits|or|and|but)\b)[a-z]"
)


@dataclass(frozen=True)
class Mention:
    """A stretch of a text that names an option."""

    place: int | None  # of the option in its list, or None if it is unclear whether an option is meant, or which
    start: int
    end: int
    by_letter: bool = False
    by_text: bool = False


def without_markup(text: str) -> str:
    """The text without Markdown's and LaTeX's signs, and with single spaces."""
    text = _MARKUP.sub("", text)
    return regex.sub(r"[^\S\n]+", " ", text).strip()


class Options:
    """The options of one prompt, in the order in which it lists them."""

    def __init__(self, options: Sequence[str], lettered: bool) -> None:
        self.letters = ascii_uppercase[: len(options)] if lettered else ""
        self.texts = [" ".join(without_markup(option).split()).rstrip(".!") for option in options]

    def mentions(self, text: str) -> list[Mention]:
        """All those in a text without markup, in order. A letter that its option's text follows is one mention."""
        found = self._by_text(text)
        found += self._by_letter(blanked(text, found))  # so a capital inside an option's text is no letter

        mentions: list[Mention] = []
        for mention in sorted(found, key=lambda mention: mention.start):
            if mentions and _spells_out(mentions[-1], mention, text):
                mentions[-1] = replace(mentions[-1], end=mention.end, by_text=True)
            else:
                mentions.append(mention)
        return mentions

    def _by_text(self, text: str) -> list[Mention]:
        mentions: list[Mention] = []
        # The longest first, so that "non entailment" does not name "entailment" too.
        for option in sorted(self.texts, key=len, reverse=True):
            is_a_letter = len(option) == 1 and option.upper() in self.letters
            if not option or is_a_letter:  # the prompt asks for a letter, so "B" is the second option in any case
                continue
            for match in _pattern_of(option).finditer(blanked(text, mentions)):
                is_ordinary = option.casefold() == "no" and _ORDINARY_WORD.match(text, match.start())
                place = None if is_ordinary else self._place_of(match[0])
                mentions.append(Mention(place, match.start(), match.end(), by_text=True))
        return mentions

    def _place_of(self, written: str) -> int | None:
        """Of options that differ only in their capitals or hyphens, it takes the exact text to name one."""
        if written in self.texts:
            return self.texts.index(written)
        fitting = {option for option in self.texts if _pattern_of(option).fullmatch(written)}
        return self.texts.index(fitting.pop()) if len(fitting) == 1 else None

    def _by_letter(self, text: str) -> list[Mention]:
        if _LONE_SMALL_LETTER.fullmatch(text):
            text = text.upper()
        mentions = []
        for match in _LETTER.finditer(text):
            letter = match[0]
            is_ordinary = _ORDINARY_WORD.match(text, match.start())
            if letter not in self.letters or (letter == "I" and is_ordinary):
                continue
            # "A suits it best" may name an option, where "A man came" does not.
            place = None if is_ordinary else self.letters.index(letter)
            mentions.append(Mention(place, match.start(), match.end(), by_letter=True))
        return mentions


def blanked(text: str, mentions: Sequence[Mention]) -> str:
    """The text with a filler in place of each mention. All else keeps its position."""
    characters = list(text)
    for mention in mentions:
        characters[mention.start : mention.end] = "█" * (mention.end - mention.start)
    return "".join(characters)


def _pattern_of(option: str) -> regex.Pattern[str]:
    """Finds an option's text in any case, with a space, a hyphen or an underscore between its words."""
    words = map(regex.escape, regex.split(_BETWEEN_WORDS, option))
    return regex.compile(_TEXT_START + "[ _-]".join(words) + _TEXT_END, regex.IGNORECASE)


def _spells_out(letter: Mention, following: Mention, text: str) -> bool:
    """Is the second mention the text of the option whose letter the first one is?"""
    if letter.by_text or not following.by_text or letter.place != following.place:
        return False
    return bool(AFTER_LETTER.fullmatch(text, letter.end, following.start))
