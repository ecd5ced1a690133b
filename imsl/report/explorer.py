"""The data behind the page's example explorer. `templates/explorer.js` reads it."""

import base64
import gzip
import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from imsl.data.runs import Prediction
from imsl.report.changes import INTACT, ConditionPredictions


@dataclass(frozen=True)
class Naming:
    """What an example's texts and its answers are called. Those past the end of either list are numbered."""

    texts: Sequence[str]
    answers: Sequence[str] = ()
    numbered: str = "hypothesis"

    def text(self, index: int) -> str:
        return self.texts[index] if index < len(self.texts) else f"{self.numbered} {index - len(self.texts) + 1}"

    def answer(self, index: int) -> str:
        return self.answers[index] if index < len(self.answers) else f"{self.numbered} {index + 1}"

    def class_of(self, prediction: Prediction) -> str:
        label = prediction.label
        return str(prediction.details.get("subset") or ("unlabelled" if label is None else self.answer(label)))


def explore(models: Sequence[tuple[str, ConditionPredictions]], naming: Naming) -> str | None:
    """Gzipped JSON in base64, in which no text can be taken for markup. None if there is nothing to compare.

    Runs share `texts`, and also `inputs`: for each example, the indices in `texts` of what one condition showed.
    """
    columns = [
        (label if len(by_seed) == 1 else f"{label}, seed {seed}", condition, {p.id: p for p in predictions})
        for label, found in models
        if INTACT in found.predictions and len(found.predictions) > 1
        for condition, by_seed in found.predictions.items()
        for seed, predictions in by_seed.items()
    ]
    examples = {id: p for _, condition, by_id in columns if condition == INTACT for id, p in by_id.items()}
    if not examples:
        return None

    texts: dict[Hashable, int] = {}
    # Example by example, so that the versions of a text lie together, where they compress well.
    shown = [[_text_indices(by_id.get(id), texts) for _, _, by_id in columns] for id in examples]
    inputs: dict[Hashable, int] = {}
    runs: dict[str, list[dict[str, Any]]] = {}
    for (label, condition, by_id), column in zip(columns, zip(*shown, strict=True), strict=True):
        answers = [by_id[id].prediction if id in by_id else None for id in examples]
        runs.setdefault(label, []).append({"name": condition, "input": _index_of(column, inputs), "answers": answers})
    content = {
        "textNames": list(map(naming.text, range(max(len(p.details.get("texts", ())) for p in examples.values())))),
        "answerNames": list(map(naming.answer, range(max(len(p.scores) for p in examples.values())))),
        "examples": [{"id": id, "label": p.label, "group": naming.class_of(p)} for id, p in examples.items()],
        "texts": list(texts),
        "inputs": list(inputs),
        "runs": [{"name": label, "conditions": conditions} for label, conditions in runs.items()],
    }
    return base64.b64encode(gzip.compress(json.dumps(content, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _index_of(value: Hashable, known: dict[Hashable, int]) -> int:
    return known.setdefault(value, len(known))


def _text_indices(prediction: Prediction | None, known: dict[Hashable, int]) -> tuple[int, ...] | None:
    if prediction is None:
        return None
    texts = prediction.details.get("texts", ())
    spans = prediction.details.get("spans") or [()] * len(texts)
    return tuple(_index_of(_pieces(text, marked), known) for text, marked in zip(texts, spans, strict=True))


def _pieces(text: str, spans: Sequence[Sequence[int]]) -> tuple[str, ...]:
    """Plain and marked parts by turns. They are cut here because JavaScript counts characters in another way."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return tuple(text[start:end] for start, end in pairwise(edges))
