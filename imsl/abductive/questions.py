"""How `imsl predict` reads and answers the rows of a file of stories."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from imsl.abductive.stories import story
from imsl.abductive.user_stories import STORY_COLUMNS, is_long, story_key
from imsl.data.files import fingerprint
from imsl.data.questions import Answer, Questions, best_candidate
from imsl.data.tables.candidates import candidates_of
from imsl.data.tables.columns import Record

if TYPE_CHECKING:
    from imsl.systems.loaded import LoadedModel


class StoryQuestions(Questions):
    """A row holds all of a story's hypotheses, or only one. In that case it is ranked among its story's other rows."""

    layout = STORY_COLUMNS
    fields = ("rank", "prediction")

    def candidates(self, record: Record) -> Sequence[str]:
        story_key(record)  # refuses a row that lacks an observation
        return (record.text("hypothesis"),) if is_long(record) else candidates_of(record)

    def group(self, record: Record) -> str | None:
        return fingerprint(story_key(record)) if is_long(record) else None

    def answer(self, model: "LoadedModel", records: Sequence[Record]) -> list[Answer]:
        # The numbers of each story's rows. A row that holds all its hypotheses is a story by itself.
        rows_by_story: dict[str | int, list[int]] = defaultdict(list)
        for number, record in enumerate(records):
            rows_by_story[self.group(record) or number].append(number)

        stories = []
        for numbers in rows_by_story.values():
            hypotheses = [text for number in numbers for text in self.candidates(records[number])]
            stories.append(story(*story_key(records[numbers[0]]), hypotheses))

        answers = {}
        results = model.score_examples(stories)
        for numbers, whole, result in zip(rows_by_story.values(), stories, results, strict=True):
            has_winner = best_candidate(result.scores, whole.candidates) is not None
            start = 0
            for number in numbers:
                own = slice(start, start + len(self.candidates(records[number])))
                rank = 1 + sum(score > result.scores[start] for score in result.scores)
                prediction = int(rank == 1) if has_winner or rank > 1 else None
                fields = {"rank": rank, "prediction": prediction}
                answers[number] = Answer(result.scores[own], sum(result.truncated[own]), fields)
                start = own.stop
        return [answers[number] for number in range(len(records))]
