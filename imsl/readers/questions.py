"""How `imsl predict` reads and answers the rows of a file of choices or of texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from imsl.config.schema import JobConfig
from imsl.data.questions import Answer, Questions
from imsl.data.runs import winner
from imsl.data.tables.candidates import candidates_of
from imsl.data.tables.columns import Record
from imsl.readers.choices import CHOICE_COLUMNS, choice_for_model
from imsl.readers.marks import trained_rule
from imsl.readers.texts import TEXT_COLUMNS, example_of

if TYPE_CHECKING:
    from imsl.systems.loaded import LoadedModel


class ChoiceQuestions(Questions):
    def __init__(self, trained: JobConfig, language: str) -> None:
        self._trained_fields = trained.trained_fields or []

        # A file needs the fields that the model was trained on, or it would be scored without them.
        needed: list[tuple[str, ...]] = [(field,) for field in self._trained_fields]
        if len(needed) == 1:
            needed = [("context", "question")]  # a lone text may be called either
        self.layout = replace(CHOICE_COLUMNS, required=(*CHOICE_COLUMNS.required, *needed))

    def candidates(self, record: Record) -> Sequence[str]:
        return candidates_of(record)

    def answer(self, model: "LoadedModel", records: Sequence[Record]) -> list[Answer]:
        examples = [choice_for_model(record, self._trained_fields) for record in records]
        return [Answer(result.scores, sum(result.truncated), {}) for result in model.score_examples(examples)]


class TextQuestions(Questions):
    """A row's `score` is the probability of its likeliest class."""

    def __init__(self, trained: JobConfig, language: str) -> None:
        self._language = language
        self._marks = trained_rule(trained.data)
        self._classes = trained.trained_classes or []
        self.fields = ("prediction", *(f"probability_{name}" for name in self._classes))

        trained_fields = trained.trained_fields or []
        usual = dict(TEXT_COLUMNS.usual)
        if "text2" not in trained_fields:
            del usual["text2"]
        self.layout = replace(TEXT_COLUMNS, usual=usual, required=tuple((field,) for field in trained_fields))

    def candidates(self, record: Record) -> Sequence[str]:
        return example_of(record, self._language, self._marks).texts[:1]

    def answer(self, model: "LoadedModel", records: Sequence[Record]) -> list[Answer]:
        examples = [example_of(record, self._language, self._marks) for record in records]
        answers = []
        for result in model.score_examples(examples):
            best = winner(result.scores)
            name = None if best is None else self._classes[best]
            fields = dict(zip(self.fields, (name, *result.scores), strict=True))
            answers.append(Answer((max(result.scores),), sum(result.truncated), fields))
        return answers
