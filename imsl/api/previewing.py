"""`imsl preview`: examples before and after a condition, with no model."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from imsl.config.schema import JobConfig
from imsl.data.examples import Example
from imsl.data.open_questions import OpenQuestion
from imsl.inputs.conditions import own_condition
from imsl.inputs.context import Context
from imsl.inputs.loading import load_corpus
from imsl.report.preview import PreviewConfig, Previewed, show


def preview(keys: Mapping[str, Any]) -> None:
    """Prints the examples of the data that those keys name, under their `perturbation` and `idiom`."""
    request = PreviewConfig.of(keys)
    corpus = load_corpus(request.data, is_trained_on=False)
    as_a_job = JobConfig.of({**keys, "system": "preview", "task": {"_target_": ""}})
    condition = own_condition(as_a_job, corpus)
    context = Context.of(corpus, as_a_job.context)

    names = [name for name in corpus.evaluation if name != "validation"]
    splits = {}
    for name in names if request.format == "jsonl" else [corpus.headline]:
        examples = corpus.splits[name]
        changed = context.apply(condition, examples, request.seed)
        splits[name] = list(map(partial(_shown, has_phrases=corpus.has_phrases), examples, changed))

    protocol = f", {corpus.protocol} protocol" if corpus.has_phrases else ""
    title = f"{corpus.name} ({corpus.source} data{protocol})"
    show(request, title, condition, splits, corpus.headline, corpus.notes)


def _shown(before: Example, after: Example | None, has_phrases: bool) -> Previewed:
    texts_after = _texts_by_name(after) if after else None
    if before.form.shape != "classification":  # which alone may mark a phrase
        right = [f"candidate {index + 1} is right" for index in before.answers if before.candidates]
        title = " | ".join([before.id, *right])
        return Previewed(before.id, _texts_by_name(before), texts_after, {"label": before.label}, title)

    facts = {key: getattr(before, key) for key in ("label", "subset", "idiom", "span_method", "origin")}
    title = " | ".join(filter(None, [before.id, before.origin, before.subset, before.idiom]))
    if has_phrases:
        title += f" | span: {before.span_method}"
    spans = _spans_by_name(before), _spans_by_name(after or before)
    return Previewed(before.id, before.fields, texts_after, facts, title, spans)


def _texts_by_name(example: Example) -> dict[str, str]:
    texts = dict(example.fields)
    for number, candidate in enumerate(example.candidates, 1):
        texts[f"candidate {number}"] = candidate
    if isinstance(example, OpenQuestion):
        texts["answer"] = " | ".join(example.accepted)
    return texts


def _spans_by_name(example: Example) -> dict[str, Any]:
    return dict(zip(example.fields, example.spans, strict=True))
