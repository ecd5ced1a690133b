"""The user's table of how often each idiom occurs, in COCA or any other corpus."""

import csv
import re
from pathlib import Path

from context_probe.records import text_key
from imsl.core.errors import InputError
from imsl.core.rows import Row, read_lines

_COUNT = re.compile(r"[0-9]+(\.0)?|[0-9]{1,3}([,\s][0-9]{3})+")


def read_frequencies(path: Path) -> dict[str, int]:
    counts: dict[str, int] = {}
    spelling: dict[str, str] = {}
    lines = [line for _, line in read_lines(path)]
    for number, values in enumerate(csv.DictReader(lines, delimiter="\t" if path.suffix == ".tsv" else ","), 2):
        row = Row(f"{path}, row {number}", values)
        idiom, text = row.text("idiom", "phrase"), row.text("count", "frequency")
        if not _COUNT.fullmatch(text):
            raise InputError(f"{row.where}: the count {text} is not a whole number. Give counts, not rates.")
        count = int(re.sub(r"\.0$|\D", "", text))
        if counts.setdefault(spelling.setdefault(text_key(idiom), idiom), count) != count:
            raise InputError(f"{row.where}: {idiom} has another count further up. Keep one of the two rows.")
    if not counts:
        raise InputError(f"{path} has no rows. It needs the columns idiom and count.")
    return counts
