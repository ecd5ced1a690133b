"""The page's sentences: which of their words are a user's, and which are code or the name of a file."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from imsl.report.outline import Outline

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

    def without_names_of_data(self, text: str) -> str:
        """The text without what the user has called the data and its classes."""
        return re.sub(self._names_of_data, "…", text)

    def without_names_of_systems(self, text: str) -> str:
        return re.sub(self._names_of_systems, "…", text)

    @cached_property
    def _names_of_data(self) -> str:
        return self._pattern_of_names(columns=("Data", "Label", "Class"), introductions="Data|classes")

    @cached_property
    def _names_of_systems(self) -> str:
        return self._pattern_of_names(columns=("System", "Model"), introductions="Models?|Backbones?")

    @cached_property
    def _marked_parts(self) -> re.Pattern[str]:
        """The user's names come first, so that they stay as they are, whatever they look like."""
        files = f"(?P<file>{_any_of(set(self.outline.files))})"
        return re.compile("|".join([self._names_of_data, self._names_of_systems, _CODE, files]))

    def _pattern_of_names(self, columns: Sequence[str], introductions: str) -> str:
        """Matches the cells of those columns, and what is listed after an introduction, as in "Data: mine.csv."."""
        names: set[str] = set()
        for exhibit in self.outline.exhibits:
            for text in (exhibit.setting, *exhibit.notes):
                for listing in re.findall(rf"\b(?:{introductions}): (.+?)\.(?: |$)", text):
                    names.update(listing.split(", "))
            for table in exhibit.tables:
                for x, column in enumerate(table.columns):
                    if column.title in columns:
                        names.update(cell for row in table.rows if isinstance(cell := row[x], str))
        return _any_of(names)


def _any_of(names: set[str]) -> str:
    longest_first = sorted(filter(None, names), key=len, reverse=True)
    return whole("|".join(map(re.escape, longest_first)) or _NOTHING)
