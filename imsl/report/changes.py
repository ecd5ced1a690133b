"""One model's answers to the same examples under several conditions, paired by example."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from statsmodels.stats.proportion import proportions_ztest

from imsl.data.doubts import TRAINED_ON, flags_of
from imsl.data.metrics import accuracy
from imsl.data.runs import Prediction
from imsl.report.baselines import Baselines
from imsl.report.chance import ChanceTest, against_chance
from imsl.report.estimates import Estimate
from imsl.report.statistics import Sample, compare
from imsl.report.variants import Variant

INTACT = "none"
BELOW_CONSTANT = "below the constant answer"  # a flag
# Past these, a condition that should leave only the marked words has left most of the context.
LEAST_REMOVED = 0.5  # of the words
MOST_UNCHANGED = 0.1  # of the examples

BySeed = Mapping[int, Sequence[Prediction]]
Filter = Callable[[Prediction], bool]


@dataclass(frozen=True)
class Change:
    """Two accuracies over the same examples."""

    before: Sample
    after: Sample

    @classmethod
    def between(cls, before: Sample | None, after: Sample | None) -> "Change | None":
        """Over the examples that both have, or None if there are none."""
        if before is None or after is None:
            return None
        shared = set(before.ids) & set(after.ids)
        if not shared:
            return None
        return cls(restricted(before, shared), restricted(after, shared))

    @property
    def pairs(self) -> int:
        return len(self.before.ids)

    @cached_property
    def gain(self) -> Estimate:
        return compare(self.after, self.before)

    @property
    def z_test(self) -> float:
        return z_test(self.before.mean, self.after.mean, self.pairs)


def having(field: str, value: object) -> Filter:
    return lambda prediction: prediction.details.get(field) == value


def restricted(whole: Sample, ids: set[str]) -> Sample:
    kept = [index for index, id in enumerate(whole.ids) if id in ids]
    clusters = whole.clusters and tuple(whole.clusters[index] for index in kept)
    return Sample(whole.values[:, kept], whole.seeds, tuple(whole.ids[index] for index in kept), clusters)


def removed_share(condition: str, texts: Sequence[tuple[Sequence[str], Sequence[str]]]) -> float | None:
    """The share of the words that a condition takes away, given each example's texts before and after it."""
    words_before = 0
    words_after = 0
    for before, after in texts:
        if condition.startswith("swap_"):  # a text that is swapped counts as gone
            after = [new for old, new in zip(before, after, strict=False) if new == old]
        words_before += _word_count(before)
        words_after += _word_count(after)
    if condition == INTACT or not words_before:
        return None
    return max(0.0, 1 - words_after / words_before)


def _word_count(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def z_test(first: float, second: float, size: int) -> float:
    """The two-sided p of the two-proportion z-test, which takes both sides and all examples as independent."""
    if first == second:
        return 1.0
    return float(proportions_ztest(np.array([first, second]) * size, [size, size])[1])


@dataclass(frozen=True, eq=False)
class ConditionPredictions:
    """Predictions by condition, then by seed. A condition lacks the examples that it could not perturb."""

    predictions: Mapping[str, BySeed]
    has_classes: bool = True  # or else each example has its own candidates
    _changes: dict[tuple[str, str], Change | None] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, variant: Variant | None, split: str) -> "ConditionPredictions":
        """The conditions that all finished seeds have, the intact one first."""
        if variant is None or not variant.finished:
            return cls({})
        file_of = {}
        for file in variant.finished[0].prediction_names():
            own_split, _, condition = file.partition(".")
            if own_split == split:
                file_of[condition or INTACT] = file

        predictions = {}
        for condition in sorted(file_of, key=_natural_order):
            by_seed = variant.predictions(file_of[condition])
            if by_seed:
                predictions[condition] = by_seed
        return cls(predictions, has_classes=bool(variant.classes))

    def examples(self, condition: str = INTACT) -> Sequence[Prediction]:
        """The first seed's predictions."""
        return next(iter(self.predictions.get(condition, {}).values()), ())

    @cached_property
    def baselines(self) -> Baselines | None:
        return Baselines.of(self.examples())

    def accuracy(self, condition: str, where: Filter | None = None) -> Sample | None:
        """Over the labelled examples that every seed has and that pass `where` in every seed."""
        by_seed = self.predictions.get(condition, {})
        passing = []
        for predictions in by_seed.values():
            passing.append({p.id for p in predictions if where is None or where(p)})
        ids = set.intersection(*passing) if passing else set()

        kept = {}
        for seed, predictions in by_seed.items():
            kept[seed] = [p for p in predictions if p.id in ids]
        return Sample.of(kept, accuracy)

    def chance_test(self, condition: str) -> ChanceTest | None:
        return against_chance(self.predictions.get(condition, {}).values(), has_classes=self.has_classes)

    def change(self, condition: str, baseline: str = INTACT, where: Filter | None = None) -> Change | None:
        """From the accuracy under `baseline` to that under `condition`. `where` chooses among the baseline's."""
        if condition == baseline:
            return None
        if where:
            return Change.between(self.accuracy(baseline, where), self.accuracy(condition))
        key = condition, baseline
        if key not in self._changes:  # many tables ask for the same one
            self._changes[key] = Change.between(self.accuracy(baseline), self.accuracy(condition))
        return self._changes[key]

    def pairs(self, condition: str) -> list[tuple[Prediction, Prediction]]:
        """Each seed's intact and perturbed predictions of one example, labelled or not, unless it was trained on."""
        pairs = []
        for seed, perturbed in self.predictions.get(condition, {}).items():
            intact = {p.id: p for p in self.predictions.get(INTACT, {}).get(seed, ())}
            for after in perturbed:
                if after.id in intact and not after.details.get(TRAINED_ON):
                    pairs.append((intact[after.id], after))
        return pairs

    def flips(self, condition: str) -> float | None:
        """The share of answers that differ from those to the intact input."""
        pairs = self.pairs(condition)
        if condition == INTACT or not pairs:
            return None
        return sum(before.given != after.given for before, after in pairs) / len(pairs)

    def removed(self, condition: str) -> float | None:
        """The share of the words that the condition takes away."""
        return removed_share(condition, self._texts(condition))

    def _texts(self, condition: str) -> list[tuple[Sequence[str], Sequence[str]]]:
        """Each example's texts before and after the condition, for the first seed."""
        intact = {p.id: p.details["texts"] for p in self.examples() if "texts" in p.details}
        return [(intact[p.id], p.details["texts"]) for p in self.examples(condition) if p.id in intact]

    def flags(self, condition: str) -> list[str]:
        """Why the figures of a condition should not be taken at face value."""
        by_seed = self.predictions.get(condition, {})
        flags = flags_of(by_seed.values())
        flags += _one_answer_flags(by_seed)

        right = self.accuracy(condition)
        baselines = Baselines.of(self.examples(condition))
        if right and baselines and baselines.exceeds(100 * right.mean):
            flags.append(BELOW_CONSTANT)

        left_out = len(self.examples()) - len(self.examples(condition))
        if by_seed and left_out > 0:
            flags.append(f"{left_out:,} left out")
        if condition in ("remove", "remove_random"):
            flags += self._little_removed_flags(condition)
        return flags

    def _little_removed_flags(self, condition: str) -> list[str]:
        """Where the marked words are most of the text, removing the rest does not test the context."""
        removed = self.removed(condition)
        if removed is None:
            return []
        texts = self._texts(condition)
        whole = sum(_word_count(after) >= _word_count(before) for before, after in texts)
        if removed < LEAST_REMOVED or whole > MOST_UNCHANGED * len(texts):
            return [f"little removed: {1 - removed:.0%} of the words remain, and all in {whole:,} examples"]
        return []


def _one_answer_flags(by_seed: BySeed) -> list[str]:
    """A flag if any seed gives the same answer to every example."""
    only_answers = []
    for predictions in by_seed.values():
        answers = {p.given for p in predictions}
        if len(predictions) > 1 and len(answers) == 1:
            only_answers.append(answers.pop())
    if not only_answers:
        return []

    flag = "only ties" if only_answers[0] is None else "one class only"
    if len(only_answers) < len(by_seed):
        flag += f" ({len(only_answers)} of {len(by_seed)} seeds)"
    return [flag]


def _natural_order(condition: str) -> tuple[bool, bool, bool, list[str]]:
    """A sort key: the intact input, the plain conditions, those with random strings, and last the numbered ones."""
    parts = re.split("([0-9]+)", condition)
    has_number = len(parts) > 1
    padded = [part.zfill(9) if part.isdigit() else part for part in parts]  # so keep_20 comes before keep_100
    return condition != INTACT, has_number, "random" in condition, padded
