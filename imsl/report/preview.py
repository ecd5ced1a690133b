"""Printing examples before and after a condition, for `imsl preview`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, Self

import regex
from pydantic import model_validator
from rich.console import Console
from rich.table import Table
from rich.text import Text

from imsl.conditions.condition import Condition
from imsl.config.schema import DataConfig
from imsl.config.types import Component, Count, Section, Whole
from imsl.report.changes import INTACT, removed_share

DEFAULT_LIMIT = 8
_CONTROL = regex.compile(r"[\p{Cc}--[\n\t]]", regex.V1)
Spans = Mapping[str, Sequence[tuple[int, int]]]  # of the marked words, by field


class PreviewConfig(Section):
    """conf/preview.yaml says what each key means."""

    data: DataConfig
    perturbation: Component | None
    idiom: str
    seed: Whole
    format: Literal["text", "jsonl"]
    limit: Count | None

    @model_validator(mode="after")
    def _takes_all_the_data(self) -> Self:
        if self.data.fraction < 1:
            raise ValueError("data.fraction has no effect: a preview shows no training examples. Use limit=N")
        if self.data.contrast_path or self.data.contrast_dev_path:
            raise ValueError("a contrast file has no effect: a preview shows data.path. Give it as that")
        return self


@dataclass(frozen=True)
class Previewed:
    """An example's texts by field. `after` is None if it could not be perturbed."""

    id: str
    before: Mapping[str, str]
    after: Mapping[str, str] | None
    facts: Mapping[str, Any]  # for JSON
    title: str = ""
    spans: tuple[Spans, Spans] = field(default_factory=lambda: ({}, {}))  # before and after


def show(
    config: PreviewConfig,
    data: str,
    condition: Condition,
    splits: Mapping[str, Sequence[Previewed]],
    headline: str,
    notes: Sequence[str],
) -> None:
    """As `text` a few examples from all over the headline split, as `jsonl` all those of every split."""
    if config.format == "jsonl":
        for split, row in islice(((name, row) for name, rows in splits.items() for row in rows), config.limit):
            texts, spans = (row.before, row.spans[0]) if row.after is None else (row.after, row.spans[1])
            start = {"id": row.id, "split": split, "condition": condition.name, **texts}
            print(json.dumps({**start, "spans": spans, "skipped": row.after is None, **row.facts}))
        return
    console, rows = Console(markup=False, emoji=False, highlight=False), splits[headline]
    count = min(config.limit or DEFAULT_LIMIT, len(rows))
    is_changed = condition.name != INTACT
    subject = f"{data} under {condition.name}" if is_changed else data
    console.print(_plain(f"{subject}: {count} of {len(rows):,} {headline} examples", "bold"))
    for number in range(count):
        console.print(_comparison(rows[number * len(rows) // count], is_changed))
    pairs = [([*row.before.values()], [*row.after.values()]) for row in rows if row.after is not None]
    if (removed := removed_share(condition.name, pairs)) is not None:
        console.print(f"It removes {removed:.1%} of the words.")
    if skipped := [row.id for row in rows if row.after is None]:
        lacking = f"{len(skipped):,} examples have no {condition.requirement} and cannot be perturbed"
        console.print(_plain(f"{lacking}: {', '.join(skipped[:20])}"))
    for note in notes:
        console.print(_plain(f"Note: {note}"))


def _comparison(row: Previewed, is_changed: bool) -> Table:
    """The example's texts, and beside them what the condition makes of them if there is one."""
    headings = ["before", "after"] if is_changed else ["text"]
    table = Table("", *headings, title=_plain(row.title or row.id), title_justify="left", expand=True)
    for column in table.columns[1:]:
        column.ratio, column.overflow = 1, "fold"
    for name, text in row.before.items():
        after = "not perturbed" if row.after is None else _marked(row.after[name], row.spans[1].get(name, ()))
        before = _marked(text, row.spans[0].get(name, ()))
        table.add_row(name, before, *([after] if is_changed else []))
    return table


def _marked(source: str, spans: Sequence[tuple[int, int]]) -> Text:
    """Brackets as well as colour, so that the marks survive a pipe."""
    marked, position = Text(), 0
    for start, end in spans:
        marked.append(_plain(source[position:start]))
        marked.append(_plain(f"[[{source[start:end]}]]", "bold yellow"))
        position = end
    return marked.append(_plain(source[position:]))


def _plain(text: str, style: str = "") -> Text:
    """A text that can give the terminal no commands."""
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text), style)
