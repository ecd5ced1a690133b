"""A sentence with a blank, such as `The _ barked.`, which each candidate fills."""

import re
from typing import NamedTuple

# A line of underscores may touch the words of a script that is written without spaces.
_BLANK = re.compile(r"(?<!\w)_(?!\w)|(?<![A-Za-z0-9_])_{2,}(?![A-Za-z0-9_])")
# Here a single underscore is the name of a variable, or is itself asked about.
_CODE_OR_QUESTION = re.compile(r"[`=]|\w\(|\?\s*$")


class Blank(NamedTuple):
    """The text on either side of a blank."""

    before: str
    after: str


def find_blank(text: str) -> Blank | None:
    """The text's blank, if it has exactly one."""
    if "_" not in text:
        return None
    blanks = list(_BLANK.finditer(text))
    if len(blanks) != 1:
        return None
    (blank,) = blanks
    if blank[0] == "_" and _CODE_OR_QUESTION.search(text):
        return None
    return Blank(text[: blank.start()], text[blank.end() :])
