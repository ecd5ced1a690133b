"""The LightningDataModule for ART and any other corpus of stories."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from imsl.abductive.encoding import Triple
from imsl.abductive.stories import Story, StoryCorpus, group_rows, merge
from imsl.core.batch import Item
from imsl.core.datamodule import DataSummary, EncodedData, TaskDataModule, nested_share, shuffled
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.plan import Batching
from imsl.core.tokens import TokenTable


@dataclass(frozen=True)
class Sampling:
    fraction: float = 1.0
    unit: str = "story"  # or "row": train on the file's pairs as they are
    max_hypotheses: int = 22
    max_stories: int | None = None
    max_rows: int | None = None  # of each story

    def __post_init__(self) -> None:
        require_choice("stories.unit", self.unit, ("story", "row"))
        require_number("stories.max_hypotheses", self.max_hypotheses, 2, whole=True)
        for key, limit in {"stories.max_stories": self.max_stories, "stories.max_rows": self.max_rows}.items():
            if limit is not None:
                require_number(key, limit, 1, whole=True)

    def draw(self, stories: list[list[Story]], seed: int) -> list[list[Story]]:
        """The limits keep the same rows for every seed, which can so share cached states. The fraction is of those."""
        if self.max_stories:
            stories = shuffled(stories, _observations, "max_stories")[: self.max_stories]
        if self.max_rows:
            stories = [shuffled(rows, _hypotheses, "max_rows")[: self.max_rows] for rows in stories]
        return nested_share(stories, _observations, self.fraction, seed)


class StoryDataModule(TaskDataModule):
    def __init__(
        self,
        corpus: StoryCorpus,
        evaluation: Mapping[str, Sequence[Story]],
        tokenize: Callable[[Sequence[Triple]], Mapping[str, TokenTable]],
        sampling: Sampling | None,
        batching: Batching,
        seed: int = 0,
    ) -> None:
        """Without `sampling` nothing is trained, and the corpus's training rows are passed over."""
        super().__init__(batching, seed)
        self.corpus, self.evaluation, self.tokenize = corpus, evaluation, tokenize
        self.validation_split = "validation" if "validation" in evaluation else "dev"
        self.sampling = sampling or Sampling()
        self.given_rows = corpus.train if sampling else ()
        self.usable_rows = [row for row in self.given_rows if len(set(row.hypotheses)) > 1]
        if sampling and not self.usable_rows:
            raise InputError(f"{corpus.label} has no training row with two different hypotheses.")
        self.available = group_rows(self.usable_rows)
        self.drawn = self.sampling.draw(self.available, seed)
        self.rows = [row for group in self.drawn for row in group]

    @cached_property
    def training(self) -> list[Story]:
        return self.rows if self.sampling.unit == "row" else [merge(group) for group in self.drawn]

    @cached_property
    def summary(self) -> DataSummary:
        dropped = len(self.given_rows) - len(self.usable_rows)
        counts = {
            "train_stories": len(self.drawn),
            "train_rows": len(self.rows),
            "available_train_stories": len(self.available),
            "available_train_rows": len(self.usable_rows),
            "dropped_train_rows": dropped,
            **{split: len(rows) for split, rows in self.evaluation.items()},
        }
        notes = [f"Dropped {dropped:,} training rows whose hypotheses are equal."] if dropped else []
        return DataSummary(
            self.corpus.label, self.corpus.source, self.corpus.fingerprint, counts, [*self.corpus.notes, *notes]
        )

    @cached_property
    def triples(self) -> list[Triple]:
        """The distinct inputs, in an order that depends on neither the seed nor the file's."""
        stories = [*self.rows, *(row for rows in self.evaluation.values() for row in rows)]
        return sorted({(story.obs1, hypothesis, story.obs2) for story in stories for hypothesis in story.hypotheses})

    def encode(self) -> EncodedData:
        row_of = {triple: row for row, triple in enumerate(self.triples)}

        def item(story: Story) -> Item:
            rows = tuple(row_of[story.obs1, hypothesis, story.obs2] for hypothesis in story.hypotheses)
            return Item(rows, story.grades or (0.0,) * len(rows))

        evaluation = {split: [item(row) for row in rows] for split, rows in self.evaluation.items()}
        return EncodedData(self.tokenize(self.triples), [item(story) for story in self.training], evaluation)

    def draw(self, item: Item, generator: random.Random) -> Item:
        """Shuffled, or the BiLSTM learns where the correct hypotheses stand. A cut story keeps a best and a worst."""
        order = generator.sample(range(len(item.rows)), len(item.rows))
        if len(order) > self.sampling.max_hypotheses:
            extremes = [max(order, key=item.targets.__getitem__), min(order, key=item.targets.__getitem__)]
            order = list(dict.fromkeys(extremes + order))[: self.sampling.max_hypotheses]
            generator.shuffle(order)
        return Item(tuple(item.rows[place] for place in order), tuple(item.targets[place] for place in order))


def _observations(rows: list[Story]) -> str:
    return f"{rows[0].obs1}\n{rows[0].obs2}"


def _hypotheses(row: Story) -> str:
    return "\n".join(row.hypotheses)
