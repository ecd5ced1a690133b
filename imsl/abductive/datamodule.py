"""The LightningDataModule for ART and any other corpus of stories."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from imsl.abductive.choices import Choice
from imsl.abductive.config import StoriesConfig, StoryConfig
from imsl.abductive.encoding import Triple
from imsl.abductive.perturbations import Condition, chosen_conditions, own_condition, partial_input, perturbed
from imsl.abductive.stories import Story, StoryCorpus, group_rows, merge, observations_key
from imsl.data.context import PARTIAL, ContextChange
from imsl.data.contrast import is_contrast
from imsl.data.files import fingerprint
from imsl.data.lots import key_under
from imsl.data.runs import HELD_OUT_FOLD
from imsl.data.splits import choose_splits, nested_share, shuffled
from imsl.data.tables.labels import UNLABELLED
from imsl.data.text_keys import TextKey, text_key
from imsl.data.trained_rows import row_digest
from imsl.errors import InputError
from imsl.models.batch import Item
from imsl.training.context_data import ContextDataModule, clusters_in_fold
from imsl.training.contrast_files import contrast_notes
from imsl.training.datamodule import DataSummary, EncodedData, Tokenize


class StoryDataModule(ContextDataModule):
    def __init__(self, config: StoryConfig, corpus: StoryCorpus, tokenize: Tokenize) -> None:
        """A probe trains nothing, so it passes over the corpus's training rows."""
        self.config, self.corpus, self.tokenize, self.settings = config, corpus, tokenize, config.stories
        self.trained_under = None if config.is_probe else own_condition(config)
        left, notes = partial_input(corpus.fields, config.context.field), list(corpus.notes)
        if config.context.default_class is not None:
            raise InputError("context.default_class has no effect: a choice has no classes.")
        for split in filter(is_contrast, corpus.evaluation):
            notes += self._group(split)
        self.stories = evaluation = _evaluation(config, self.corpus, self.trained_under)
        given = () if config.is_probe else corpus.train
        self.usable_rows = [row for row in given if len(set(row.hypotheses)) > 1]
        if not config.is_probe and not self.usable_rows:
            raise InputError(f"{corpus.label} has no training row with two different hypotheses.")
        available, dropped = group_rows(self.usable_rows), len(given) - len(self.usable_rows)
        self.limited = within_limits(available, config.stories)
        held = clusters_in_fold((rows[0].cluster for rows in self.limited), config)
        others = [rows for rows in self.limited if rows[0].cluster not in held]
        self.drawn = nested_share(others, config.data.fraction, config.seed, _observations)
        if held:
            fold = self._units([rows for rows in self.limited if rows[0].cluster in held])
            partial = self.changed(ContextChange(PARTIAL), [replace(story, id=self.key_of(story)) for story in fold])
            validation = {name: rows for name, rows in evaluation.items() if name == "validation"}
            self.stories = evaluation = {**validation, HELD_OUT_FOLD: partial}
        self.rows = self._intact_rows = [row for group in self.drawn for row in group]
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
        notes += [f"Dropped {dropped:,} training rows whose hypotheses are equal."] if dropped else []
        about = notes, corpus.fields, (), self.trained_under.name if self.trained_under else None, left
        summary = DataSummary(corpus.label, corpus.source, corpus.fingerprint, counts, *about)
        super().__init__(config, summary, self.encode, evaluation)

    @property
    def validation_split(self) -> str:
        """A model is validated on input like that which it is trained on."""
        split = super().validation_split
        return f"dev.{self.trained_under.name}" if split == "dev" and self.trained_under else split

    def details(self, split: str, example: Story) -> Mapping[str, Any]:
        """Also what the model saw, for the explorer."""
        if split == HELD_OUT_FOLD:
            return {}
        intact = self._intact[split.partition(".")[0]][example.id]
        candidates = {"candidates": self._candidate_keys(intact)} if is_contrast(split) else {}
        return {"cluster": intact.cluster, "texts": self.corpus.texts_of(example), **candidates}

    def trained_digests(self) -> frozenset[str]:
        return frozenset(map(_digest, self._intact_rows))

    def digests_in_training_split(self) -> frozenset[str]:
        # ART has 170,000 rows, and only those that start like a scored row can be one.
        starts = {text_key(row.obs1) for rows in self.corpus.evaluation.values() for row in rows}
        return frozenset(_digest(row) for row in self.corpus.train if text_key(row.obs1) in starts)

    def scored_digests(self) -> Mapping[str, Mapping[str, str]]:
        return {
            split: {row.id: _digest(self._intact[split][row.id]) for row in rows if row.answers}
            for split, rows in self.stories.items()
            if split in self._intact
        }

    @cached_property
    def _intact(self) -> dict[str, dict[str, Story]]:
        """By split and id. Their observations say which rows are of one story, and so not independent."""
        return {split: {row.id: row for row in rows} for split, rows in self.corpus.evaluation.items()}

    @cached_property
    def unrepaired(self) -> list[Story]:
        return self._units(self.drawn)

    def changed(self, change: ContextChange, examples: Sequence[Story]) -> list[Story]:
        change = replace(change, field=self.config.context.field)
        return perturbed(change, examples, self.corpus.fields, self.config.seed)

    def groups_of(self, examples: Sequence[Story]) -> list[str]:
        partial = self.changed(ContextChange(PARTIAL), examples)
        return [
            fingerprint([observations_key(story, self._text_key), sorted(self._candidate_keys(story))])
            for story in partial
        ]

    def texts_of(self, example: Story) -> Sequence[str]:
        return self.corpus.texts_of(example)

    def rows_of(self, examples: Sequence[Story]) -> list[dict[str, Any]]:
        if self.settings.unit != "row":  # back to the rows that the stories were merged from
            kept = {(story.id, story.obs1, story.obs2) for story in examples}
            examples = [row for rows in self.limited for row in rows if (row.id, row.obs1, row.obs2) in kept]
        return [
            {"id": row.id, **({"cluster": row.group} if isinstance(row, Choice) else {})}
            | dict(zip(self.corpus.fields, self.texts_of(row), strict=False))
            | {"candidates": row.hypotheses, "label": row.hypotheses[row.label or 0]}
            for row in examples
        ]

    @property
    def _text_key(self) -> TextKey:
        return key_under(getattr(self.config.data, "division", "by_size"))

    def _candidate_keys(self, story: Story) -> tuple[str, ...]:
        return tuple(map(self._text_key, story.hypotheses))

    def _units(self, stories: Sequence[Sequence[Story]]) -> list[Story]:
        return [row for rows in stories for row in rows] if self.settings.unit == "row" else list(map(merge, stories))

    def _group(self, split: str) -> list[str]:
        """Makes each group of a contrast split a cluster, and returns notes on the split."""
        rows = self.corpus.evaluation[split]
        groups = self.groups_of(rows)
        grouped = tuple(
            Choice(r.id, r.obs1, r.obs2, r.hypotheses, r.grades, g) for r, g in zip(rows, groups, strict=True)
        )
        self.corpus = replace(self.corpus, evaluation={**self.corpus.evaluation, split: grouped})
        labels = [self._candidate_keys(row)[row.answers[0]] if row.answers else None for row in rows]
        return contrast_notes(split, groups, labels)

    @cached_property
    def triples(self) -> list[Triple]:
        """The distinct inputs, in an order that depends on neither the seed nor the file's."""
        stories = [e.example for e in self.training_examples] + [row for rows in self.stories.values() for row in rows]
        return sorted({(story.obs1, hypothesis, story.obs2) for story in stories for hypothesis in story.hypotheses})

    def encode(self) -> EncodedData:
        row_of = {triple: row for row, triple in enumerate(self.triples)}

        def item(story: Story) -> Item:
            rows = tuple(row_of[story.obs1, hypothesis, story.obs2] for hypothesis in story.hypotheses)
            return Item(rows, story.grades or (0.0,) * len(rows))

        evaluation = {split: [item(row) for row in rows] for split, rows in self.stories.items()}
        training = [item(e.example)._replace(weight=e.weight, bias=e.bias) for e in self.training_examples]
        return EncodedData(self.tokenize(self.triples), training, evaluation)

    def draw(self, item: Item, generator: random.Random) -> Item:
        """Shuffled, or the BiLSTM learns where the correct hypotheses stand. A cut story keeps a best and a worst."""
        order = generator.sample(range(len(item.rows)), len(item.rows))
        if len(order) > self.settings.max_hypotheses:
            extremes = [max(order, key=item.targets.__getitem__), min(order, key=item.targets.__getitem__)]
            order = list(dict.fromkeys(extremes + order))[: self.settings.max_hypotheses]
            generator.shuffle(order)
        rows, targets = tuple(item.rows[index] for index in order), tuple(item.targets[index] for index in order)
        return Item(rows, targets, item.weight, tuple(item.bias[index] for index in order if item.bias))


def _digest(row: Story) -> str:
    return row_digest((row.obs1, row.obs2), row.hypotheses)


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
