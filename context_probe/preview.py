"""Showing pairs, narratives and texts before and after a condition, with no model."""

from collections.abc import Mapping
from typing import Any

from context_probe.conditions import Condition
from context_probe.context import context_field
from context_probe.corpus import Corpus
from context_probe.readers.magpie import for_evaluation
from context_probe.records import IdiomPair
from imsl.config.schema import DataConfig
from imsl.errors import InputError
from imsl.report.preview import PreviewConfig, Shown, show


def preview(keys: Mapping[str, Any]) -> None:
    config = PreviewConfig.of(keys)
    condition = Condition(config.perturbation.create(), config.idiom)
    if not isinstance(corpus := for_evaluation(DataConfig.create, config.data), Corpus):
        raise InputError(f"data={config.data.name} holds stories, which only data=art and data=stories can show.")
    condition = condition.with_context(context_field(corpus))
    splits = {
        name: list(map(_shown, corpus.splits[name], condition.apply_all(corpus.splits[name], config.seed)))
        for name in (corpus.evaluation_splits if config.format == "jsonl" else [corpus.headline])
    }
    data = f"{corpus.name} ({corpus.source} data, {corpus.protocol} protocol)"
    show(config, data, condition.name, splits, corpus.headline, corpus.notes)


def _shown(before: IdiomPair, after: IdiomPair | None) -> Shown:
    def by_field(values: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(before.field_names, values, strict=True))

    facts = {key: getattr(before, key) for key in ("label", "subset", "idiom", "span_method", "origin")}
    title = (before.id, before.origin, before.subset, before.idiom, f"span: {before.span_method}")
    spans = by_field(before.spans), by_field((after or before).spans)
    texts = by_field(before.texts), by_field(after.texts) if after else None
    return Shown(before.id, *texts, facts, " | ".join(filter(None, title)), spans)
