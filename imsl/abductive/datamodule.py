"""The LightningDataModule for ART and any other corpus of stories."""

import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.abductive.config import StoriesConfig, StoryConfig
from imsl.abductive.encoding import Triple
from imsl.abductive.stories import Story, StoryCorpus, group_rows, merge, observations_key
from imsl.data.files import fingerprint
from imsl.data.splits import nested_share, shuffled
from imsl.errors import InputError
from imsl.models.batch import Item
from imsl.training.datamodule import DataSummary, EncodedData, TaskDataModule, Tokenize


class StoryDataModule(TaskDataModule):
    def __init__(
        self, config: StoryConfig, corpus: StoryCorpus, evaluation: Mapping[str, Sequence[Story]], tokenize: Tokenize
    ) -> None:
        """A probe trains nothing, so it passes over the corpus's training rows."""
        self.corpus, self.stories, self.tokenize, self.settings = corpus, evaluation, tokenize, config.stories
        given = () if config.is_probe else corpus.train
        self.usable_rows = [row for row in given if len(set(row.hypotheses)) > 1]
        if not config.is_probe and not self.usable_rows:
            raise InputError(f"{corpus.label} has no training row with two different hypotheses.")
        available, dropped = group_rows(self.usable_rows), len(given) - len(self.usable_rows)
        self.limited = within_limits(available, config.stories)
        self.drawn = nested_share(self.limited, config.data.fraction, config.seed, _observations)
        self.rows = [row for group in self.drawn for row in group]
        counts = {
            "train_stories": len(self.drawn),
            "train_rows": len(self.rows),
            "available_train_stories": len(available),
            "available_train_rows": len(self.usable_rows),
            "dropped_train_rows": dropped,
            **{split: len(rows) for split, rows in evaluation.items()},
        }
        notes = [f"Dropped {dropped:,} training rows whose hypotheses are equal."] if dropped else []
        summary = DataSummary(corpus.label, corpus.source, corpus.fingerprint, counts, [*corpus.notes, *notes])
        super().__init__(config, summary, self.encode, evaluation)

    def details(self, split: str, example: Story) -> Mapping[str, Any]:
        """A probe also keeps what the model saw, for the explorer."""
        seen = {"texts": (example.obs1, example.obs2, *example.hypotheses)} if self.config.is_probe else {}
        return {"cluster": self._clusters[split.partition(".")[0]][example.id], **seen}

    @cached_property
    def _clusters(self) -> dict[str, dict[str, str]]:
        """By split and id, from the intact observations: the rows of one story are not independent."""
        splits = self.corpus.evaluation.items()
        return {split: {row.id: fingerprint(observations_key(row)) for row in rows} for split, rows in splits}

    @cached_property
    def triples(self) -> list[Triple]:
        """The distinct inputs, in an order that depends on neither the seed nor the file's."""
        stories = [*self.rows, *(row for rows in self.stories.values() for row in rows)]
        return sorted({(story.obs1, hypothesis, story.obs2) for story in stories for hypothesis in story.hypotheses})

    def encode(self) -> EncodedData:
        row_of = {triple: row for row, triple in enumerate(self.triples)}

        def item(story: Story) -> Item:
            rows = tuple(row_of[story.obs1, hypothesis, story.obs2] for hypothesis in story.hypotheses)
            return Item(rows, story.grades or (0.0,) * len(rows))

        evaluation = {split: [item(row) for row in rows] for split, rows in self.stories.items()}
        training = self.rows if self.settings.unit == "row" else map(merge, self.drawn)
        return EncodedData(self.tokenize(self.triples), list(map(item, training)), evaluation)

    def draw(self, item: Item, generator: random.Random) -> Item:
        """Shuffled, or the BiLSTM learns where the correct hypotheses stand. A cut story keeps a best and a worst."""
        order = generator.sample(range(len(item.rows)), len(item.rows))
        if len(order) > self.settings.max_hypotheses:
            extremes = [max(order, key=item.targets.__getitem__), min(order, key=item.targets.__getitem__)]
            order = list(dict.fromkeys(extremes + order))[: self.settings.max_hypotheses]
            generator.shuffle(order)
        return Item(tuple(item.rows[index] for index in order), tuple(item.targets[index] for index in order))


def within_limits(stories: list[list[Story]], settings: StoriesConfig) -> list[list[Story]]:
    """The same rows for every seed, so that seeds share cached states. `data.fraction` is a share of these."""
    if settings.max_stories:
        stories = shuffled(stories, "max_stories\n", _observations)[: settings.max_stories]
    if settings.max_rows:
        drawn = (shuffled(rows, "max_rows\n", lambda row: "\n".join(row.hypotheses)) for rows in stories)
        stories = [rows[: settings.max_rows] for rows in drawn]
    return stories


def _observations(rows: list[Story]) -> str:
    return f"{rows[0].obs1}\n{rows[0].obs2}"
