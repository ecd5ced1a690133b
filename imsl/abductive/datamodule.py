"""The LightningDataModule for ART and any other corpus of stories."""

import random
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.abductive.choices import Choice
from imsl.abductive.config import StoriesConfig, StoryConfig
from imsl.abductive.encoding import Triple
from imsl.abductive.perturbations import Condition, chosen_conditions, own_condition, perturbed
from imsl.abductive.stories import OBSERVATIONS, Story, StoryCorpus, group_rows, merge
from imsl.data.splits import choose_splits, nested_share, shuffled
from imsl.data.tables.labels import UNLABELLED
from imsl.errors import InputError
from imsl.models.batch import Item
from imsl.training.datamodule import DataSummary, EncodedData, TaskDataModule, Tokenize


class StoryDataModule(TaskDataModule):
    def __init__(self, config: StoryConfig, corpus: StoryCorpus, tokenize: Tokenize) -> None:
        """A probe trains nothing, so it passes over the corpus's training rows."""
        self.trained_under = None if config.is_probe else own_condition(config)
        evaluation = _evaluation(config, corpus, self.trained_under)
        self.corpus, self.stories, self.tokenize, self.settings = corpus, evaluation, tokenize, config.stories
        given = () if config.is_probe else corpus.train
        self.usable_rows = [row for row in given if len(set(row.hypotheses)) > 1]
        if not config.is_probe and not self.usable_rows:
            raise InputError(f"{corpus.label} has no training row with two different hypotheses.")
        available, dropped = group_rows(self.usable_rows), len(given) - len(self.usable_rows)
        self.limited = within_limits(available, config.stories)
        self.drawn = nested_share(self.limited, config.data.fraction, config.seed, _observations)
        self.rows = [row for group in self.drawn for row in group]
        if self.trained_under:
            self.rows = perturbed(self.trained_under, self.rows, corpus.fields, config.seed)
            rows = iter(self.rows)
            self.drawn = [[next(rows) for _ in group] for group in self.drawn]
        counts = {
            "train_stories": len(self.drawn),
            "train_rows": len(self.rows),
            "available_train_stories": len(available),
            "available_train_rows": len(self.usable_rows),
            "dropped_train_rows": dropped,
            **{split: len(rows) for split, rows in evaluation.items()},
        }
        notes = [f"Dropped {dropped:,} training rows whose hypotheses are equal."] if dropped else []
        about = [*corpus.notes, *notes], corpus.fields, (), self.trained_under.name if self.trained_under else None
        summary = DataSummary(corpus.label, corpus.source, corpus.fingerprint, counts, *about)
        super().__init__(config, summary, self.encode, evaluation)

    @property
    def validation_split(self) -> str:
        """A model is validated on input like that which it is trained on."""
        split = super().validation_split
        return f"dev.{self.trained_under.name}" if split == "dev" and self.trained_under else split

    def details(self, split: str, example: Story) -> Mapping[str, Any]:
        """Also what the model saw, for the explorer. A plain run on stories does without, to stay small."""
        is_plain = self.corpus.fields == OBSERVATIONS and not any("." in name for name in self.stories)
        seen = {} if is_plain and not self.config.is_probe else {"texts": self.corpus.texts_of(example)}
        return {"cluster": self._clusters[split.partition(".")[0]][example.id], **seen}

    @cached_property
    def _clusters(self) -> dict[str, dict[str, str]]:
        """By split and id, from the intact observations: the rows of one story are not independent."""
        splits = self.corpus.evaluation.items()
        return {split: {row.id: row.cluster for row in rows} for split, rows in splits}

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


def _evaluation(config: StoryConfig, corpus: StoryCorpus, own: Condition | None) -> dict[str, Sequence[Story]]:
    """The splits to score, intact and under each condition. `own` is that of the training data."""
    splits = choose_splits(corpus.evaluation, config.evaluate, config.limit)
    compared = {
        name: rows for name, rows in splits.items() if config.evaluate or name not in ("validation", UNLABELLED)
    }
    for condition in chosen_conditions(config, corpus.fields):
        for name, rows in compared.items():
            splits[f"{name}.{condition.name}"] = perturbed(condition, rows, corpus.fields, config.seed)
    if config.is_probe or not (rows := corpus.evaluation.get("validation", ())):
        return splits
    splits.pop("validation", None)  # it chooses the checkpoint, whatever else is scored
    return {"validation": perturbed(own, rows, corpus.fields, config.seed) if own else rows, **splits}


def within_limits(stories: list[list[Story]], settings: StoriesConfig) -> list[list[Story]]:
    """The same rows for every seed, so that seeds share cached states. `data.fraction` is a share of these."""
    if settings.max_stories:
        stories = shuffled(stories, "max_stories\n", _observations)[: settings.max_stories]
    if settings.max_rows:
        drawn = (shuffled(rows, "max_rows\n", lambda row: "\n".join(row.hypotheses)) for rows in stories)
        stories = [rows[: settings.max_rows] for rows in drawn]
    return stories


def _observations(rows: list[Story]) -> str:
    """Questions may share a context, or have none."""
    return rows[0].id if isinstance(rows[0], Choice) else f"{rows[0].obs1}\n{rows[0].obs2}"
