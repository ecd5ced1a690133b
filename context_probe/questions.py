"""How `imsl predict` reads and answers the rows of a file of pairs or of narratives."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from context_probe.readers.user_examples import LABEL_NAMES, LAYOUTS, ExampleReader, Kind
from imsl.config.schema import JobConfig
from imsl.data.questions import Answer, Questions
from imsl.data.runs import winner
from imsl.data.tables.columns import Record
from imsl.readers.marks import trained_rule

if TYPE_CHECKING:
    from imsl.systems.loaded import LoadedModel


class PairQuestions(Questions):
    """A row's `score` is the probability of yes."""

    kind: Kind = "pair"
    fields = ("prediction",)

    def __init__(self, trained: JobConfig, language: str) -> None:
        self.layout = LAYOUTS[self.kind]
        self._reader = ExampleReader(self.kind, language, marks=trained_rule(trained.data))

    def candidates(self, record: Record) -> Sequence[str]:
        return self._reader.candidates(record)

    def answer(self, model: "LoadedModel", records: Sequence[Record]) -> list[Answer]:
        rows = [self._reader.located(self._reader.of(record)) for record in records]
        results = iter(model.score_examples([example for row in rows for example in row]))

        answers = []
        for row in rows:
            own = [next(results) for _ in row]
            best = winner(own[0].scores)
            prediction = None if best is None else LABEL_NAMES[self.kind][best]
            chances_of_yes = tuple(result.scores[1] for result in own)
            cut = sum(result.truncated[0] for result in own)
            answers.append(Answer(chances_of_yes, cut, {"prediction": prediction}))
        return answers


class NarrativeQuestions(PairQuestions):
    """A row with several continuations gets the probability of yes for each."""

    kind = "narrative"
