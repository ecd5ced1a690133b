"""Which line of a grid holds its column names. A title may stand above it, and a row of data must not pass for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from imsl.data.tables.columns import Layout
from imsl.errors import InputError

LONGEST_NAME = 40  # characters. Only a guess at which line was meant as the header goes by it


class TopLine(NamedTuple):
    """One of the first lines of a grid."""

    part: str  # the separator that divides it, or its sheet
    number: int  # from 1
    names: list[str]  # its cells, without the empty ones at its end


def choose_header(source: str, top: Sequence[TopLine], layout: Layout, notes: list[str]) -> TopLine:
    """The first line that names the columns that the `layout` needs. Adds to `notes` if rows above it are lost."""
    filled = [line for line in top if line.names]
    if not filled:
        raise InputError(f"{source} is empty.")

    rows_of_data = []
    for line in filled:
        if layout.missing(layout.with_inner(line.names)):
            continue
        others = [other for other in filled if other.part == line.part and other.names != line.names]
        if _is_data(line, others, layout):
            rows_of_data.append(line)
            continue
        repeated = [name for name, count in Counter(line.names).items() if name and count > 1]
        if repeated:
            raise InputError(f"{source}: two columns are named {repeated[0]!r}. Rename one.")
        if _rows_above(line, others):
            notes.append(
                f"Line {line.number} of {source} is taken for its header, and what stands above it for a title. "
                "If the table has no header, add data.header=false."
            )
        return line
    raise _refusal(source, filled, rows_of_data, layout)


def refuse_header(source: str, top: Sequence[TopLine], layout: Layout) -> None:
    """For a table that is said to have no header. If it has one, that would become an example."""
    first = next((line for line in top if line.names), None)
    by_usual_names = replace(layout, chosen={})
    if first is None or by_usual_names.missing(first.names):
        return
    others = [line for line in top if line.names and line.names != first.names]
    if _role_words(first, by_usual_names) and not _is_data(first, others, by_usual_names):
        raise InputError(
            f"{source}, line {first.number} holds column names: {_shown(first)}. Leave out data.header=false, "
            "or delete that line."
        )


def _is_data(line: TopLine, others: Sequence[TopLine], layout: Layout) -> bool:
    """Whether a line has the names of columns only by chance, as where its answer is `A` or its class is `review`."""
    roles = layout.roles(layout.with_inner(line.names))
    candidates = [names[0] for role, names in roles.items() if layout.is_candidate(role)]
    if len(candidates) == 1 and len(candidates[0]) == 1:  # a column A, and no column B
        return True

    words = _role_words(line, layout)
    if len(words) > 1 or _only_counts(line):
        return False
    if words:
        is_a_value = words[0] in _column(line.names.index(words[0]), others) if words[0] in line.names else False
        return is_a_value or (len(line.names) > 1 and len(_rows_above(line, others)) > 1)

    # Only letters or numbers were found. One that has nothing but its like in its column is a label.
    for index, name in enumerate(line.names):
        column = _column(index, others)
        for is_of_kind in (_is_letter, str.isdecimal):
            if column and is_of_kind(name) and all(map(is_of_kind, column)):
                return True
    return False


def _role_words(line: TopLine, layout: Layout) -> list[str]:
    """The line's names of roles, but for letters and numbers, which any row of data may hold."""
    names = [found[0] for found in layout.roles(layout.with_inner(line.names)).values()]
    return [name for name in names if not _is_letter(name) and not name.isdecimal()]


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isascii() and cell.isalpha()


def _only_counts(line: TopLine) -> bool:
    """Whether it numbers the columns, as pandas does for a frame that has no names."""
    names = [name for name in line.names if name]
    return any(names == [str(first + index) for index in range(len(names))] for first in (0, 1))


def _column(index: int, lines: Sequence[TopLine]) -> list[str]:
    """The cells at that index that are not empty."""
    return [line.names[index] for line in lines if index < len(line.names) and line.names[index]]


def _rows_above(line: TopLine, others: Sequence[TopLine]) -> list[TopLine]:
    """The lines above it that are as wide as it is, as a title seldom is."""
    return [other for other in others if other.number < line.number and len(other.names) == len(line.names)]


def _refusal(source: str, lines: Sequence[TopLine], rows_of_data: Sequence[TopLine], layout: Layout) -> InputError:
    """The error for a grid in which no line is a header."""
    others = [line for line in lines if line not in rows_of_data]
    # Texts have commas too, so a row's width counts only as far as its cells are as short as names.
    likeliest = max(others or lines, key=lambda line: (len(_role_words(line, layout)), _looks_like_names(line)))
    word_count = len(_role_words(likeliest, layout))

    if rows_of_data and (word_count == 0 or likeliest.number >= rows_of_data[0].number):
        first = next(line for line in lines if line.part == rows_of_data[0].part)
        return InputError(
            f"{source} has no row of column names that is known. It starts with {_shown(first)}.\n"
            "If that is data, add data.header=false, which names the columns by number, from 1. "
            f"If those are names, say what they mean, such as data.columns.{layout.required[0][0]}=NAME."
        )
    advice = "" if word_count else "If the table has no row of column names, add data.header=false."
    return layout.refusal(source, likeliest.names, advice)


def _looks_like_names(line: TopLine) -> bool:
    return sum(map(bool, line.names)) > 1 and all(len(name) <= LONGEST_NAME for name in line.names)


def _shown(line: TopLine) -> str:
    return ", ".join(repr(name[:LONGEST_NAME]) for name in line.names[:8])
