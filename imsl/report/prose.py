"""The page's sentences: which of their words are a user's, and which are code or the name of a file."""

import re
from collections.abc import Iterator
from functools import cached_property

from imsl.report.exhibit import Exhibit
from imsl.report.outline import Outline

# Sentences and titles may repeat what the user has named in these columns, or after these words.
NAMING_COLUMNS = ("System", "Model", "Data", "Label", "Class")
_NAMING_WORDS = re.compile(r"\b(?:Data|Models?|Backbones?|classes): (.+?)\.(?: |$)")
_CODE = r"(?<!\w)`(?P<code>[^`]+)`(?!\w)"
_NOTHING = "(?!)"


def whole(pattern: str) -> str:
    """A pattern that does not match a part of a longer name, such as `seed` in `seed=1` or `my-seed.csv`."""
    return rf"(?<![\w./=-])(?:{pattern})(?![\w/=-]|\.\w)"


class Prose:
    """Reads the sentences of one page."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline

    def pieces(self, text: str) -> Iterator[tuple[str, str]]:
        """The text in parts, each with its kind: `code` if it stood in backticks, the name of a `file`, or `plain`."""
        position = 0
        for match in self._marked_parts.finditer(text):
            kind = match.lastgroup
            if kind:
                yield "plain", text[position : match.start()]
                yield kind, match[kind]
                position = match.end()
        yield "plain", text[position:]

    def own_words(self, text: str) -> str:
        """The text without the names that the user has given to systems, data and classes."""
        return re.sub(self._users_names, "…", text)

    @cached_property
    def _users_names(self) -> str:
        return _any_of({name for exhibit in self.outline.exhibits for name in _names_in(exhibit)})

    @cached_property
    def _marked_parts(self) -> re.Pattern[str]:
        """A user's name comes first, so that it stays as it is, whatever it looks like."""
        return re.compile(f"{self._users_names}|{_CODE}|(?P<file>{_any_of(set(self.outline.files))})")


def _names_in(exhibit: Exhibit) -> Iterator[str]:
    for text in (exhibit.setting, *exhibit.notes):
        for names in _NAMING_WORDS.findall(text):
            yield from names.split(", ")
    for table in exhibit.tables:
        for x, column in enumerate(table.columns):
            if column.title in NAMING_COLUMNS:
                yield from (cell for row in table.rows if isinstance(cell := row[x], str))


def _any_of(names: set[str]) -> str:
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    return whole("|".join(map(re.escape, longest_first)) or _NOTHING)
