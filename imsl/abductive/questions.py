"""What the rows of `imsl predict` ask of a ranker."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

from imsl.abductive.choices import CHOICES, context_and_question
from imsl.abductive.user_stories import STORIES, is_long, story_key
from imsl.data.files import fingerprint
from imsl.data.questions import Answer, best_candidate
from imsl.data.tables.columns import Record, candidates_of


class StoryQuestions:
    layout, fields = STORIES, ("rank", "prediction")

    def candidates(self, record: Record) -> Sequence[str]:
        story_key(record)
        return (record.text("hypothesis"),) if is_long(record) else candidates_of(record)

    def group(self, record: Record) -> str | None:
        return fingerprint(story_key(record)) if is_long(record) else None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        groups: dict[Hashable, list[tuple[str, str, str]]] = {}
        positions = []
        for number, record in enumerate(records):
            _, obs1, obs2 = story_key(record)
            triples = groups.setdefault(key := self.group(record) or number, [])
            own = [(obs1, hypothesis, obs2) for hypothesis in self.candidates(record)]
            positions.append((key, slice(len(triples), len(triples) + len(own))))
            triples += own
        results = dict(zip(groups, model.score_groups(list(groups.values())), strict=True))
        answers = []
        for key, part in positions:
            scores, truncated = results[key]
            own_score = scores[part.start]
            rank = 1 + sum(score > own_score for score in scores)
            is_tied = rank == 1 and best_candidate(scores, groups[key]) is None
            is_best = None if is_tied else int(rank == 1)
            answers.append(Answer(scores[part], sum(truncated[part]), {"rank": rank, "prediction": is_best}))
        return answers


class ChoiceQuestions:
    fields = ()

    def __init__(self, trained_fields: Sequence[str]) -> None:
        """A file needs the fields that the model was trained on, or it would be scored without them."""
        needed = [("context", "question")] if len(trained_fields) == 1 else [(field,) for field in trained_fields]
        self.layout = replace(CHOICES, required=(*CHOICES.required, *needed))
        self._trained_fields = trained_fields

    def candidates(self, record: Record) -> Sequence[str]:
        return [candidate for _, candidate, _ in triples_of(record, self._trained_fields)]

    def group(self, record: Record) -> None:
        return None

    def answer(self, model: Any, records: Sequence[Record]) -> list[Answer]:
        groups = [triples_of(record, self._trained_fields) for record in records]
        return [Answer(scores, sum(cut), {}) for scores, cut in model.score_groups(groups)]


def triples_of(record: Record, trained_fields: Sequence[str]) -> list[tuple[str, str, str]]:
    """A ranker's inputs for a row of choices. A model that was trained on one text gets a lone text in its place."""
    context, question = context_and_question(record)
    if len(trained_fields) == 1 and not context:
        context, question = question, ""
    return [(context, candidate, question) for candidate in candidates_of(record)]
