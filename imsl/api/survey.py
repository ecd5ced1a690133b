"""The first pass of `imsl predict`: every row is checked, and the output's columns are settled, with no model."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from imsl.data.questions import Questions
from imsl.data.rows import column_key
from imsl.data.tables.candidates import check_count
from imsl.data.tables.columns import Record
from imsl.data.tables.labels import as_number
from imsl.data.tables.writing import check_fits
from imsl.errors import InputError

LABEL_LIST = ".lst"


@dataclass(frozen=True)
class Survey:
    rows: int
    columns: tuple[str, ...]  # the user's
    unread: tuple[str, ...]
    added: dict[str, str]  # each new column's name in the output
    has_options: bool  # do rows hold several candidates each?
    first_label: int
    last_rows: dict[str, int]  # of each story that takes several rows


def survey(records: Iterable[Record], questions: Questions, output: Path, first_label: int | None) -> Survey:
    is_list = output.suffix.lower() == LABEL_LIST
    columns: dict[str, None] = {}
    read: set[str] = set()
    groups: dict[str, tuple[int, int]] = {}
    number = 0
    widest = 0
    has_zero = False
    has_distractors = False
    for number, record in enumerate(records, 1):
        width = len(questions.candidates(record))
        if widest and (width > 1) != (widest > 1):
            raise InputError(f"{record.where}: some rows hold one candidate and some several. Use one layout.")
        if is_list and width == 1:
            raise InputError(f"output: a label list needs several candidates in a row, and {record.where} has one.")
        check_fits(output, number, record.row)
        if (key := questions.group(record)) is not None:
            groups[key] = number, groups.get(key, (0, 0))[1] + 1
            check_count(record.where, groups[key][1])
        columns |= dict.fromkeys(name for name in record.row.values if name not in record.inner_columns)
        read.update(record.read_columns)
        widest = max(widest, width)
        if record.has_distractors:
            has_distractors = True
        elif as_number(str(record.value("label")).strip()) == 0:
            has_zero = True
    own = ["score", *questions.fields]
    if widest > 1:
        own = [*(f"score_{place}" for place in range(1, widest + 1)), "prediction", "predicted_text"]
    if has_distractors:
        own.append("candidates")  # in the order of the scores, which the input does not show
    names, prefix, taken = [*own, "truncated"], "", set(map(column_key, columns))
    while any(column_key(prefix + name) in taken for name in names):
        prefix += "imsl_"
    if first_label is None:
        first_label = 0 if has_zero and not is_list else 1
    unread = tuple(name for name in columns if name not in read)
    last_rows = {key: last for key, (last, _) in groups.items()}
    return Survey(number, tuple(columns), unread, {n: prefix + n for n in names}, widest > 1, first_label, last_rows)
