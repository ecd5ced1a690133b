"""What the rows of `imsl predict` ask of a classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from context_probe.readers.marks import MarkRule
from context_probe.readers.texts import TEXTS, example_of
from context_probe.readers.user_examples import LABEL_NAMES, LAYOUTS, Examples
from context_probe.records import Kind
from imsl.data.questions import Answer
from imsl.data.runs import winner
from imsl.data.tables.columns import Record


class PairQuestions:
    fields = ("prediction",)

    def __init__(self, kind: Kind, language: str, marks: MarkRule) -> None:
        self._examples, self.layout = Examples(kind, language, marks=marks), LAYOUTS[kind]

    def candidates(self, record: Record) -> Sequence[str]:
        return self._examples.candidates(record)

    def group(self, record: Record) -> None:
        return None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        rows = [self._examples.located(self._examples.of(record)) for record in records]
        results = iter(model.score_groups([[example] for row in rows for example in row]))
        names, answers = LABEL_NAMES[self._examples.kind], []
        for row in rows:
            own = [next(results) for _ in row]
            no, yes = own[0].scores
            scores, truncated = tuple(result.scores[1] for result in own), sum(result.truncated[0] for result in own)
            answers.append(Answer(scores, truncated, {"prediction": None if no == yes else names[yes > no]}))
        return answers


class TextQuestions:
    """A row's `score` is the probability of its likeliest class."""

    def __init__(self, language: str, texts: Sequence[str], classes: Sequence[str], marks: MarkRule) -> None:
        self._language, self._classes, self._marks = language, classes, marks
        usual = {role: names for role, names in TEXTS.usual.items() if role != "text2" or role in texts}
        self.layout = replace(TEXTS, usual=usual, required=tuple((role,) for role in texts))
        self.fields = ("prediction", *(f"probability_{name}" for name in classes))

    def candidates(self, record: Record) -> Sequence[str]:
        return example_of(record, self._language, self._marks).texts[:1]

    def group(self, record: Record) -> None:
        return None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        answers = []
        groups = [[example_of(record, self._language, self._marks)] for record in records]
        for scores, cut in model.score_groups(groups):
            name = None if (best := winner(scores)) is None else self._classes[best]
            answers.append(Answer((max(scores),), cut[0], dict(zip(self.fields, (name, *scores), strict=True))))
        return answers
