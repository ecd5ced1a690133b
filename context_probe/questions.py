"""What the rows of `imsl predict` ask of a classifier."""

from collections.abc import Sequence
from typing import Any

from context_probe.readers.user_examples import LABEL_NAMES, LAYOUTS, Examples
from context_probe.records import Kind
from imsl.data.questions import Answer
from imsl.data.tables.columns import Record


class PairQuestions:
    fields = ("prediction",)

    def __init__(self, kind: Kind, language: str) -> None:
        self._examples, self.layout = Examples(kind, language), LAYOUTS[kind]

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
