"""The runs behind a diagnosis, and what they say of each example."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from imsl.conditions.context import PARTIAL, SWAP, ContextChange
from imsl.data.contrast import Group, contrast_groups
from imsl.data.doubts import TRAINED_ON
from imsl.data.metrics import Floats
from imsl.data.probabilities import SMALLEST_PROBABILITY, label_probability, out_of_fold
from imsl.data.runs import DATA_MAP, Prediction, Run, read_versioned
from imsl.report.changes import BySeed
from imsl.report.comparison import answer_name, label_name, named_texts
from imsl.report.context_use.shortcut import input_key
from imsl.report.statistics import Sample
from imsl.report.variants import Variant

FEWEST_POINTS = 3  # of training, for a data map
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Evidence:
    whole: Variant  # trained on the whole input
    partial: Variant  # trained in the same way on the partial input
    model: Variant  # the one that is diagnosed: `whole`, or the probe of a user's
    folds: Sequence[Run]  # of the partial model that predicts the training examples
    split: str
    contrast: str | None
    swaps: int

    @property
    def data(self) -> Mapping[str, Any]:
        return self.whole.record["data"]

    def answer_name(self, index: int | None, variant: Variant | None = None) -> str:
        return answer_name(index, (variant or self.whole).classes)

    def named_texts(self, texts: Sequence[str]) -> dict[str, str]:
        return named_texts(texts, self.whole.fields)

    @property
    def _first_on_contrast(self) -> Sequence[Prediction]:
        return next(iter(self.model.predictions(self.contrast).values())) if self.contrast else ()

    @cached_property
    def pairs(self) -> tuple[BySeed, BySeed]:
        """The two models' predictions for the labelled examples that have a partial input."""
        both = self.whole.predictions(self.split), self.partial.predictions(f"{self.split}.{PARTIAL}")
        ids = {p.id for p in next(iter(both[1].values())) if p.label is not None}
        whole, partial = ({seed: [p for p in row if p.id in ids] for seed, row in side.items()} for side in both)
        return whole, partial

    @cached_property
    def swapped(self) -> dict[int, dict[str, list[Prediction]]]:
        """By seed and id, the model's predictions under each swap."""
        found: dict[int, dict[str, list[Prediction]]] = defaultdict(lambda: defaultdict(list))
        for draw in range(1, self.swaps + 1):
            for seed, row in self.model.predictions(f"{self.split}.{ContextChange(SWAP, draw).name}").items():
                for prediction in row:
                    found[seed][prediction.id].append(prediction)
        return found

    @cached_property
    def changes(self) -> dict[int, list[tuple[Prediction, float]]]:
        """By seed, the answers outside the default class, with the share of the swaps that change them."""
        default = self.data["default_class"]
        return {
            seed: [
                (p, fmean(other.prediction != p.prediction for other in self.swapped[seed][p.id]))
                for p in row
                if p.id in self.swapped[seed]
                and (default is None or p.prediction != default)
                and not p.details.get(TRAINED_ON)
            ]
            for seed, row in self.model.predictions(self.split).items()
        }

    @cached_property
    def unchanged(self) -> list[tuple[Prediction, Prediction]]:
        """The answers that no swap changes in any seed, each with that under its first swap."""
        ever_changed = {p.id for row in self.changes.values() for p, share in row if share}
        found = {p.id: (p, self.swapped[seed][p.id][0]) for seed, row in self.changes.items() for p, _ in row}
        return [pair for id, pair in found.items() if id not in ever_changed]

    @cached_property
    def groups(self) -> list[Group]:
        """Of the contrast set, as the model's first seed answers them."""
        return list(contrast_groups(self._first_on_contrast).values())

    @cached_property
    def groups_that_need_context(self) -> list[Group]:
        """Those whose examples have one partial input. A group that a column names may differ in more than context."""
        by_seed = self.partial.predictions(f"{self.contrast}.{PARTIAL}")
        inputs = {p.id: input_key(p.details["texts"]) for p in next(iter(by_seed.values()), ())}

        def differs_in_context_alone(group: Group) -> bool:
            return all(p.id in inputs for p in group) and len({inputs[p.id] for p in group}) == 1

        return list(filter(differs_in_context_alone, self.groups))

    @cached_property
    def probabilities(self) -> tuple[Sample, Sample]:
        """Of the label, under the models of the whole and of the partial input."""

        def of_label(predictions: Sequence[Prediction]) -> Floats:
            found = [label_probability(p.scores, p.answers, not self.whole.classes) for p in predictions]
            return np.maximum(found, SMALLEST_PROBABILITY)

        whole, partial = (Sample.of(by_seed, of_label) for by_seed in self.pairs)
        assert whole and partial, "a diagnosis starts only with enough labelled examples"
        return whole, partial

    @cached_property
    def bits(self) -> Sample:
        whole, partial = self.probabilities
        return replace(whole, values=np.log2(whole.values) - np.log2(partial.values))

    @cached_property
    def held_out(self) -> list[Row]:
        """A row for each example of the split. Its figures are means over the seeds."""
        samples = dict(
            zip(("whole_probability", "partial_probability", "bits"), (*self.probabilities, self.bits), strict=True)
        )
        means = {name: dict(zip(s.ids, s.values.mean(axis=0).tolist(), strict=True)) for name, s in samples.items()}
        changes = defaultdict(list)
        for prediction, share in chain(*self.changes.values()):
            changes[prediction.id].append(share)
        means["changed_share"] = {id: fmean(shares) for id, shares in changes.items()}
        return [
            self._row(self.split, p.id, p.answers, p.details["texts"])
            | {"phrase": p.details.get("idiom")}
            | {name: by_id[p.id] for name, by_id in means.items() if p.id in by_id}
            for p in next(iter(self.whole.predictions(self.split).values()))
        ]

    @cached_property
    def contrasting(self) -> list[Row]:
        """A row for each example of the contrast set, with the answer of the model's first seed."""
        return [
            self._row(str(self.contrast), p.id, p.answers, p.details["texts"])
            | {"phrase": p.details.get("idiom"), "cluster": p.cluster}
            | {"answer": self.answer_name(p.prediction, self.model)}
            for p in self._first_on_contrast
        ]

    @cached_property
    def training(self) -> list[Row]:
        """A row for each mapped training example, from the first seed."""
        partial = out_of_fold(self.folds, not self.whole.classes)
        rows = []
        for example in read_versioned(self.whole.finished[0].path / DATA_MAP).get("examples", ()):
            row = self._row("train", example["id"], example["answers"], example["texts"])
            if scores := partial.get(example["key"]):
                row["partial_probability"] = sum(scores[index] for index in example["answers"])
            if len(history := example["probabilities"]) >= FEWEST_POINTS:
                row |= {"confidence": fmean(history), "variability": pstdev(history)}
            rows.append(row)
        return rows

    def _row(self, split: str, id: str, answers: Sequence[int | None], texts: Sequence[str]) -> Row:
        label = label_name(answers, self.whole.classes)
        return {"split": split, "id": id, "label": label, "texts": self.named_texts(texts)}
