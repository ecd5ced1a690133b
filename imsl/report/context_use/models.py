"""One model's answers with the whole input, with the partial input, and with another example's context."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from imsl.conditions.context import PARTIAL
from imsl.data.doubts import CUT
from imsl.data.metrics import Metric, accuracy
from imsl.data.open_questions import judged_by_containment
from imsl.data.runs import Prediction
from imsl.report.chance import ChanceTest
from imsl.report.changes import INTACT, BySeed, ConditionPredictions, restricted
from imsl.report.comparison import model_name
from imsl.report.context_use.shortcut import plain_chance_test
from imsl.report.statistics import Sample
from imsl.report.variants import Variant, label_variants

WORDY = 0.2  # the share of the answers that hold an accepted one, and are still no exact match
REMOVE_PASSAGE = "remove_context"
SWAP_PASSAGE = "swap_context"  # which leaves the question, where an example has one beside its passage


@dataclass(frozen=True, eq=False)
class DiagnosedModel:
    """A row of a diagnosis.

    Args:
        label: Its name in tables.
        variant: Its runs.
        split: The one that is diagnosed.
        is_lenient: Whether an answer in words counts as right if it holds an accepted one.
    """

    label: str
    variant: Variant
    split: str
    is_lenient: bool = False

    @cached_property
    def answers(self) -> ConditionPredictions:
        exact = ConditionPredictions.of(self.variant, self.split)
        if not self.is_lenient:
            return exact
        lenient = {}
        for condition, by_seed in exact.predictions.items():
            lenient[condition] = {seed: list(map(judged_by_containment, own)) for seed, own in by_seed.items()}
        return ConditionPredictions(lenient, exact.has_classes)

    @cached_property
    def is_wordy(self) -> bool:
        """Whether it often gives the right answer inside a sentence, which exact match takes for a mistake."""
        return self.is_open and replace(self, is_lenient=True).whole.mean - self.whole.mean > WORDY

    @property
    def is_open(self) -> bool:
        """Whether it answers in words."""
        return not self.answers.examples()[0].scores

    @property
    def partial_input(self) -> str | None:
        """What is left of an example without its context, in words, if anything is."""
        return self.variant.record["data"].get("partial_input")

    @property
    def partial_condition(self) -> str:
        return REMOVE_PASSAGE if self.is_open else PARTIAL

    @property
    def swaps(self) -> list[str]:
        """The conditions that give an example another's whole context."""
        return [name for name in self.answers.predictions if re.fullmatch(r"swap_\d+", name)]

    @property
    def deciding_swaps(self) -> list[str]:
        """Those that a verdict rests on. With the question swapped too, a model that recites would seem to read."""
        return [SWAP_PASSAGE] if SWAP_PASSAGE in self.answers.predictions else self.swaps

    def sample(self, conditions: Sequence[str], metric: Metric = accuracy) -> Sample | None:
        """Each example's mean over those conditions, or None if no labelled example has them all."""
        samples = [Sample.of(self.answers.predictions.get(name, {}), metric) for name in conditions]
        present = [sample for sample in samples if sample]
        if not present or len(present) < len(samples):
            return None
        shared = set(present[0].ids).intersection(*(sample.ids for sample in present))
        narrowed = [restricted(sample, shared) for sample in present]
        return replace(narrowed[0], values=np.mean([sample.values for sample in narrowed], axis=0))

    @cached_property
    def whole(self) -> Sample:
        """Its accuracy on the intact input."""
        sample = self.sample([INTACT])
        assert sample, "only a model with labelled examples is diagnosed"
        return sample

    @cached_property
    def partial(self) -> Sample | None:
        return self.sample([self.partial_condition])

    @cached_property
    def chance_test(self) -> ChanceTest:
        """Of its accuracy on the intact input."""
        test = plain_chance_test(self.answers.predictions[INTACT], self.answers.has_classes)
        assert test, "only a model with labelled examples is diagnosed"
        return test

    @cached_property
    def changed_share(self) -> float:
        """How many of its answers the deciding swaps change."""
        return fmean(self.answers.flips(name) or 0.0 for name in self.deciding_swaps)

    @property
    def cut_share(self) -> float:
        """How many of the examples it did not see whole."""
        return fmean(bool(prediction.details.get(CUT)) for prediction in self.answers.examples())


def diagnosed_models(variants: Sequence[Variant], split: str) -> list[DiagnosedModel]:
    """In the order of the `variants`, without those that have no labelled example in the split."""
    labels = label_variants(variants, model_name)
    return [DiagnosedModel(labels[variant], variant, split) for variant in variants if variant.sample(split, accuracy)]


def share_that_differs(by_seed: BySeed, has_classes: bool) -> float:
    """How often a model's answers to two unrelated examples differ."""
    predictions: list[Prediction] = []
    for own in by_seed.values():
        predictions += own
    if predictions[0].scores and not has_classes:
        return fmean(1 - 1 / len(prediction.scores) for prediction in predictions)
    counts = Counter(prediction.given for prediction in predictions)
    return 1 - sum((count / len(predictions)) ** 2 for count in counts.values())
