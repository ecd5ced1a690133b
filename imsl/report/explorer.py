"""The data behind the page's example explorer. The scripts in `templates/` read it."""

import io
import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from imsl.data.runs import Prediction
from imsl.report.changes import INTACT, ConditionPredictions, Filter
from imsl.report.exhibit import Cell, Linked
from imsl.report.packing import pack
from imsl.report.terms import condition_term
from imsl.report.wording import condition_title

RIGHT_ANSWER = "Right answer"  # what a list calls it, after an example's texts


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
        if prediction.details.get("subset"):
            return str(prediction.details["subset"])
        if prediction.label is None:
            return "unlabelled"
        return self.answer(prediction.label) if prediction.scores else "labelled"


class Tag(NamedTuple):
    """A few words beside the name of a candidate, which say that it is right or that it was chosen."""

    field: str
    kind: Literal["right", "chosen"]
    words: str

    @classmethod
    def right(cls, field: str) -> "Tag":
        return cls(field, "right", "right answer")

    @classmethod
    def chosen(cls, field: str, by: str = "the model") -> "Tag":
        return cls(field, "chosen", f"chosen by {by}")


class ListedExample(NamedTuple):
    """An example in a list: a line that says which it is, its texts with their names, and its candidates' tags."""

    about: str
    fields: tuple[str, ...]
    texts: tuple[str, ...]
    tags: tuple[Tag, ...] = ()

    @classmethod
    def of(cls, about: str, texts: Mapping[str, str], tags: Iterable[Tag] = ()) -> "ListedExample":
        """Tags for what is not among the texts, such as a class, are left out."""
        return cls(about, tuple(texts), tuple(texts.values()), tuple(tag for tag in tags if tag.field in texts))


class RowList(NamedTuple):
    title: str
    entries: Sequence[Sequence[ListedExample]]  # rows that belong together, such as a row and its copies
    marks_changes: bool = False  # whether each entry is an example and a changed form of it


class _AnswerTable:
    """The names of all the answers, each once. It starts with the candidates or classes, of which there are `count`."""

    def __init__(self, naming: Naming, count: int) -> None:
        self.naming = naming
        self.names = list(map(naming.answer, range(count)))
        self.labels: dict[Hashable, int] = {}  # lists of each example's right answers, which most conditions share
        self._place_of: dict[int | str, int] = {index: index for index in range(count)}

    def of(self, predictions: Sequence[Prediction | None]) -> dict[str, Any]:
        """For each example, the index of its answer's name and whether that is right. `labels` is an index too."""
        answers = []
        marks = []
        labels = []
        for prediction in predictions:
            answers.append(prediction and self._index(prediction))
            marks.append(prediction.correct if prediction and prediction.label is not None else None)
            labels.append(prediction and prediction.right_names(self.naming.answer))
        return {"answers": answers, "marks": marks, "labels": _index_of(tuple(labels), self.labels)}

    def _index(self, prediction: Prediction) -> int | None:
        name = prediction.given_name(self.naming.answer)
        given = prediction.given
        if name is None or given is None:
            return None
        if given not in self._place_of:
            self._place_of[given] = len(self.names)
            self.names.append(name)
        return self._place_of[given]


def explore(
    models: Sequence[tuple[str, ConditionPredictions]], naming: Naming, subsets: Mapping[str, Filter] | None = None
) -> str | None:
    """The answers of the models under each of their conditions, or None if there is nothing to compare.

    Runs share `texts`, and also `inputs`: for each example, the indices in `texts` of what one condition showed.
    """
    columns = [
        ((label, str(seed)), condition, {p.id: p for p in predictions})
        for label, found in models
        if INTACT in found.predictions
        for condition, by_seed in found.predictions.items()
        for seed, predictions in by_seed.items()
    ]
    examples = {id: p for _, condition, by_id in columns if condition == INTACT for id, p in by_id.items()}
    if not examples or all(condition == INTACT for _, condition, _ in columns):
        return None

    texts: dict[Hashable, int] = {}
    # Example by example, so that the versions of a text lie together, where they compress well.
    shown = [[_text_indices(by_id.get(id), texts) for _, _, by_id in columns] for id in examples]
    inputs: dict[Hashable, int] = {}
    answers = _AnswerTable(naming, max(len(p.scores) for p in examples.values()))
    runs: dict[tuple[str, str], dict[str, Any]] = {}
    for ((label, seed), condition, by_id), column in zip(columns, zip(*shown, strict=True), strict=True):
        own = [by_id.get(id) for id in examples]
        if condition == INTACT:
            runs[label, seed] = {
                "model": label,
                "seed": seed,
                "subsets": _members(own, subsets or {}),
                "conditions": [],
            }
        about = _condition(condition) | {"input": _index_of(column, inputs)}
        runs[label, seed]["conditions"].append(about | answers.of(own))
    return packed(
        view="conditions",
        textNames=list(map(naming.text, range(max(len(p.details.get("texts", ())) for p in examples.values())))),
        firstCandidate=len(naming.texts),
        isOpen=not any(p.scores for p in examples.values()),
        answerNames=answers.names,
        labels=list(answers.labels),
        examples=[_example(prediction, naming) for prediction in examples.values()],
        texts=list(texts),
        inputs=list(inputs),
        runs=list(runs.values()),
    )


def list_rows(label: str, lists: Mapping[str, RowList]) -> str | None:
    """The lists, by their names in a URL, or None if there are none. `label` says what kind of thing a list is."""
    rows: dict[Any, int] = {}
    fields: dict[Hashable, int] = {}
    texts: dict[Hashable, int] = {}
    tags: dict[Hashable, int] = {}
    if not lists:
        return None

    indexed = []
    for name, own in lists.items():
        entries = [[_index_of(row, rows) for row in entry] for entry in own.entries]
        indexed.append({"name": name, "title": own.title, "entries": entries, "marksChanges": own.marks_changes})
    shown = []
    for row in rows:
        own_texts = [_index_of(text, texts) for text in row.texts]
        shown.append((row.about, _index_of(row.fields, fields), own_texts, _index_of(row.tags, tags)))
    return packed(
        view="rows", label=label, lists=indexed, rows=shown, fields=list(fields), texts=list(texts), tags=list(tags)
    )


def to_list(cell: Cell, name: str) -> Linked:
    """The cell, with a link to the explorer's list of that name."""
    return Linked(cell, {"list": name})


def packed(**content: Any) -> str:
    """The content as JSON, in the form in which the page holds it."""
    return pack(io.BytesIO(json.dumps(content, separators=(",", ":")).encode()))


def _condition(name: str) -> dict[str, Any]:
    title = condition_title(name)
    term = condition_term(title)
    return {"name": name, "title": title, "meaning": term and term.meaning}


def _example(prediction: Prediction, naming: Naming) -> dict[str, Any]:
    idiom = prediction.details.get("idiom") or ""
    return {"id": prediction.id, "group": naming.class_of(prediction), "idiom": idiom}


def _members(predictions: Sequence[Prediction | None], subsets: Mapping[str, Filter]) -> dict[str, list[int]]:
    found = {name: [index for index, p in enumerate(predictions) if p and has(p)] for name, has in subsets.items()}
    return {name: indices for name, indices in found.items() if indices}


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
