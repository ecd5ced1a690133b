"""Showing examples before and after a perturbation, with no model."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Literal

import regex
from rich.console import Console
from rich.table import Table
from rich.text import Text

from context_probe.conditions import Condition
from context_probe.corpus import Corpus
from context_probe.readers.magpie import for_evaluation
from context_probe.records import FIELD_NAMES, IdiomPair
from imsl.config.schema import DataConfig
from imsl.config.types import Component, Count, Section, Whole
from imsl.errors import InputError

_DEFAULT_LIMIT = 8
_CONTROL = regex.compile(r"[\p{Cc}--[\n\t]]", regex.V1)


class PreviewConfig(Section):
    """conf/preview.yaml says what each key means."""

    data: DataConfig
    perturbation: Component
    idiom: str
    seed: Whole
    format: Literal["text", "jsonl"]
    limit: Count | None


def preview(keys: Mapping[str, Any]) -> None:
    """Print evaluation examples: as `text` a few from all over the headline split, as `jsonl` all of every split."""
    config = PreviewConfig.of(keys)
    if config.data.fraction < 1:
        raise InputError("data.fraction has no effect: a preview shows no training examples. Use limit=N.")
    condition = Condition(config.perturbation.create(), config.idiom)
    if not isinstance(corpus := for_evaluation(DataConfig.create, config.data), Corpus):
        raise InputError(f"data={config.data.name} holds stories. `imsl preview` shows pairs and narratives.")
    if config.format == "jsonl":
        for record in islice(_records(corpus, condition, config.seed), config.limit):
            print(json.dumps(record))
    else:
        _print_text(corpus, condition, config.seed, config.limit or _DEFAULT_LIMIT)


def _records(corpus: Corpus, condition: Condition, seed: int) -> Iterator[dict[str, Any]]:
    for split in corpus.evaluation_splits:
        for example in corpus.splits[split]:
            after, names = condition.apply(example, seed), FIELD_NAMES[example.kind]
            shown = after or example
            yield {
                "id": example.id,
                "split": split,
                "condition": condition.name,
                **dict(zip(names, shown.texts, strict=True)),
                "spans": dict(zip(names, shown.spans, strict=True)),
                "skipped": after is None,
                **{key: getattr(example, key) for key in ("label", "subset", "idiom", "span_method", "origin")},
            }


def _print_text(corpus: Corpus, condition: Condition, seed: int, limit: int) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    examples = corpus.splits[corpus.headline]
    perturbed = [(example, condition.apply(example, seed)) for example in examples]
    count = min(limit, len(examples))
    title = f"{corpus.name} ({corpus.source} data, {corpus.protocol} protocol) under {condition.name}"
    console.print(f"{title}: {count} of {len(examples):,} {corpus.headline} examples", style="bold")
    for number in range(count):
        console.print(_comparison(*perturbed[number * len(examples) // count]))
    if skipped := [before.id for before, after in perturbed if after is None]:
        console.print(f"{len(skipped):,} examples have no span and cannot be perturbed: {', '.join(skipped[:20])}")
    for note in corpus.notes:
        console.print(f"Note: {note}")


def _comparison(before: IdiomPair, after: IdiomPair | None) -> Table:
    facts = (before.id, before.origin, before.subset, before.idiom, f"span: {before.span_method}")
    title = _plain(" | ".join(filter(None, facts)))
    table = Table("", "before", "after", title=title, title_justify="left", expand=True)
    for column in table.columns[1:]:
        column.ratio, column.overflow = 1, "fold"
    for side, name in enumerate(FIELD_NAMES[before.kind]):
        table.add_row(name, _marked(before, side), _marked(after, side) if after else "not perturbed: no span")
    return table


def _marked(example: IdiomPair, side: int) -> Text:
    """Brackets as well as colour, so that the marks survive a pipe."""
    source, marked, position = example.texts[side], Text(), 0
    for start, end in example.spans[side]:
        marked.append(_plain(source[position:start]))
        marked.append(_plain(f"[[{source[start:end]}]]", "bold yellow" if side == example.idiom_side else "bold cyan"))
        position = end
    return marked.append(_plain(source[position:]))


def _plain(text: str, style: str = "") -> Text:
    """A text that can give the terminal no commands."""
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", text), style)
