"""The user's table of how often each idiom occurs, in COCA or any other corpus."""

import re
from collections.abc import Sequence
from pathlib import Path

from imsl.data.tables.columns import Layout
from imsl.data.tables.parts import WHOLE
from imsl.data.tables.reader import Reader
from imsl.data.text_keys import letters_key
from imsl.errors import InputError

# A point before three digits may be either a decimal point or a thousands separator, so it is refused.
_COUNT = re.compile(r"(?P<whole>[0-9]{1,15}|[1-9][0-9]{0,2}([,'’\s][0-9]{3}){1,4})([.,]0{1,2})?")


class _Columns(Layout):
    def refusal(self, where: str, names: Sequence[str], advice: str = "") -> InputError:
        return InputError(f"{where}: name two columns idiom and count. Its columns: {', '.join(names[:20])[:300]}.")


_LAYOUT = _Columns(
    {"idiom": ("phrase", "expression"), "count": ("frequency", "freq", "occurrences")}, (("idiom",), ("count",))
)


def read_frequencies(path: Path) -> dict[str, int]:
    if not path.is_file():
        raise InputError(f"frequency_path: {path} is not a file.")
    reader = Reader(_LAYOUT, key="frequency_path")
    counts: dict[str, int] = {}
    spelling: dict[str, str] = {}
    for record in reader.load(reader.tables(path))[WHOLE]:
        idiom, text = record.text("idiom"), record.text("count")
        if not (number := _COUNT.fullmatch(text)):
            raise InputError(f"{record.where}: the count {text} is not plainly a whole number. Write it like 1234.")
        count = int(re.sub(r"\D", "", number["whole"]))
        if counts.setdefault(spelling.setdefault(letters_key(idiom), idiom), count) != count:
            raise InputError(f"{record.where}: {idiom} has another count further up. Keep one of the two rows.")
    return counts
