"""A user's corrections to the spans that were found."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from context_probe.spans.pairs import with_idiom_spans
from imsl.data.examples import Example, Spans
from imsl.data.forms import PAIRS
from imsl.data.phrases.finding import find_phrase
from imsl.data.rows import Row, column_key, read_json_lines
from imsl.errors import InputError

OVERRIDE = "override"
_FIELDS = ("id", "span", "replacement", "idiom")


def apply_overrides(examples: Sequence[Example], path: str | None) -> list[Example]:
    """Apply a JSON Lines file whose rows hold `id`, `span` and, if need be, `replacement` and `idiom`."""
    if path is None:
        return list(examples)
    known = {example.id for example in examples}
    rows: dict[str, Row] = {}
    for row in read_json_lines(Path(str(path)).expanduser()):
        if unknown := [name for name in row.values if column_key(name) not in _FIELDS]:
            raise InputError(f"{row.where}: {unknown[0]} is not a field of an override. Use: {', '.join(_FIELDS)}.")
        name = row.text("id")
        if name not in known:
            raise InputError(f"{row.where}: no example has the id {name}. `imsl preview` shows the ids.")
        if name in rows:
            raise InputError(f"{row.where}: {name} is also corrected at {rows[name].where}. Delete one of the two.")
        rows[name] = row
    return [_overridden(example, rows[example.id]) if example.id in rows else example for example in examples]


def _overridden(example: Example, row: Row) -> Example:
    example = with_idiom_spans(example, _spans(row, "span", example.idiom_text), OVERRIDE)
    if row.get("replacement") is not None:
        if example.form is not PAIRS:
            raise InputError(f"{row.where}: a narrative has no replacement. Delete that field.")
        side = 1 - example.idiom_side
        example = example.with_text(side, example.texts[side], _spans(row, "replacement", example.texts[side]))
    return example if row.get("idiom") is None else replace(example, idiom=row.text("idiom"))


def _spans(row: Row, field: str, text: str) -> Spans:
    value = row.get(field)
    if isinstance(value, list):
        return _offsets(row, field, value, len(text))
    spans, method = find_phrase(text, row.text(field))
    if method != "exact":
        raise InputError(f"{row.where}: the {field} {value!r} is not in {text!r}. Copy its words as they stand there.")
    if len(spans) > 1:
        raise InputError(
            f"{row.where}: the {field} {value!r} occurs {len(spans)} times. "
            f"Give the offsets of those you mean, out of {[list(span) for span in spans]}."
        )
    return spans


def _offsets(row: Row, field: str, value: list[list[int]], length: int) -> Spans:
    if value and all(isinstance(span, list) and [type(edge) for edge in span] == [int, int] for span in value):
        edges = [0, *(edge for span in value for edge in span), length]
        if edges == sorted(edges) and all(start < end for start, end in value):
            return tuple((start, end) for start, end in value)
    raise InputError(
        f"{row.where}: {field} must be words of the text, or offsets such as [[4, 17]], in order, from 0 to {length}."
    )
