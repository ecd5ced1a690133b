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
LEAST_REMOVED, MOST_UNCHANGED = 0.5, 0.1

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
        if before is None or after is None or not (shared := {*before.ids} & {*after.ids}):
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
    """Of the words, given each example's texts before and after. A text that is swapped counts as gone."""
    if condition.startswith("swap_"):
        texts = [(old, [text for text, new in zip(old, after, strict=False) if text == new]) for old, after in texts]
    total, left = (sum(len(text.split()) for pair in texts for text in pair[side]) for side in (0, 1))
    return max(0.0, 1 - left / total) if total and condition != INTACT else None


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
        parts = (name.partition(".") for name in variant.finished[0].prediction_names())
        files = {condition or INTACT: "".join((own, dot, condition)) for own, dot, condition in parts if own == split}
        ordered = sorted(files, key=_natural_order)
        predictions = {name: by_seed for name in ordered if (by_seed := variant.predictions(files[name]))}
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
        passing = [{p.id for p in row if where is None or where(p)} for row in by_seed.values()]
        ids = set.intersection(*passing) if passing else set()
        return Sample.of({seed: [p for p in row if p.id in ids] for seed, row in by_seed.items()}, accuracy)

    def chance_test(self, condition: str) -> ChanceTest | None:
        return against_chance(self.predictions.get(condition, {}).values(), has_classes=self.has_classes)

    def change(self, condition: str, baseline: str = INTACT, where: Filter | None = None) -> Change | None:
        """`where` is asked about the baseline's predictions."""
        if condition == baseline:
            return None
        if where:
            return Change.between(self.accuracy(baseline, where), self.accuracy(condition))
        if (key := (condition, baseline)) not in self._changes:  # many tables have it
            self._changes[key] = Change.between(self.accuracy(baseline), self.accuracy(condition))
        return self._changes[key]

    def pairs(self, condition: str) -> list[tuple[Prediction, Prediction]]:
        """Each seed's intact and perturbed predictions of one example, labelled or not, unless it was trained on."""
        intact = {(seed, p.id): p for seed, row in self.predictions.get(INTACT, {}).items() for p in row}
        perturbed = (((seed, p.id), p) for seed, row in self.predictions.get(condition, {}).items() for p in row)
        return [(intact[key], after) for key, after in perturbed if key in intact and not after.details.get(TRAINED_ON)]

    def flips(self, condition: str) -> float | None:
        """The share of answers that differ from those to the intact input."""
        pairs = self.pairs(condition) if condition != INTACT else []
        return sum(before.prediction != after.prediction for before, after in pairs) / len(pairs) if pairs else None

    def removed(self, condition: str) -> float | None:
        """The share of the words that the condition takes away."""
        return removed_share(condition, self._texts(condition))

    def _texts(self, condition: str) -> list[tuple[Sequence[str], Sequence[str]]]:
        """The first seed's, intact and perturbed."""
        intact = {p.id: p.details["texts"] for p in self.examples() if "texts" in p.details}
        return [(intact[p.id], p.details["texts"]) for p in self.examples(condition) if p.id in intact]

    def flags(self, condition: str) -> list[str]:
        """Why the figures of a condition should not be taken at face value."""
        by_seed = self.predictions.get(condition, {})
        flags = flags_of(by_seed.values())
        constant = [seed for seed, row in by_seed.items() if len(row) > 1 and len({p.prediction for p in row}) == 1]
        if constant:
            some = f" ({len(constant)} of {len(by_seed)} seeds)" if len(constant) < len(by_seed) else ""
            flags.append(("only ties" if by_seed[constant[0]][0].prediction is None else "one class only") + some)
        right, baselines = self.accuracy(condition), Baselines.of(self.examples(condition))
        if right and baselines and baselines.exceeds(100 * right.mean):
            flags.append(BELOW_CONSTANT)
        if by_seed and (left_out := len(self.examples()) - len(self.examples(condition))) > 0:
            flags.append(f"{left_out:,} left out")
        if condition in ("remove", "remove_random") and (removed := self.removed(condition)) is not None:
            texts = self._texts(condition)
            whole = sum(len(" ".join(after).split()) >= len(" ".join(before).split()) for before, after in texts)
            if removed < LEAST_REMOVED or whole > MOST_UNCHANGED * len(texts):
                flags.append(f"little removed: {1 - removed:.0%} of the words remain, and all in {whole:,} examples")
        return flags


def _natural_order(condition: str) -> tuple[bool, bool, bool, list[str]]:
    """Random strings come after the plain conditions, and numbered ones, such as keep_10, last and by number."""
    parts = re.split("([0-9]+)", condition)
    return condition != INTACT, len(parts) > 1, "random" in condition, [p.zfill(9) if p.isdigit() else p for p in parts]
