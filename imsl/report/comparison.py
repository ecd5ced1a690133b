"""Our runs as the systems of a table: their names, their order, their predictions, and the ensembles of their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from scipy.special import softmax

from imsl.data.doubts import doubts_of
from imsl.data.metrics import accuracy
from imsl.data.runs import Prediction, winner
from imsl.errors import InputError
from imsl.report.changes import BySeed
from imsl.report.probes import probed_name
from imsl.report.statistics import Sample
from imsl.report.variants import Variant, label_variants
from imsl.report.wording import with_condition

NEVER = "9999"  # sorts after any date


@dataclass(frozen=True, eq=False)
class Contender:
    """A variant, with the predictions that a table shows of it."""

    label: str
    seeds: str
    variant: Variant
    file: str  # the name of its predictions, such as `test.remove_context`
    only: frozenset[str] | None = None  # the ids of the examples that count, if not all do

    @property
    def split(self) -> str:
        return self.file.partition(".")[0]

    @cached_property
    def by_seed(self) -> BySeed:
        by_seed = self.variant.predictions(self.file)
        if self.only is None:
            return by_seed
        narrowed = {}
        for seed, predictions in by_seed.items():
            narrowed[seed] = [prediction for prediction in predictions if prediction.id in self.only]
        return narrowed

    @cached_property
    def accuracy(self) -> Sample:
        sample = Sample.of(self.by_seed, accuracy)
        assert sample is not None, "only labelled examples are compared"
        return sample

    @cached_property
    def answers(self) -> dict[str, Prediction]:
        """One for each example: its only seed's, or else its seeds' together."""
        first, *others = self.by_seed.values()
        return {prediction.id: prediction for prediction in (ensemble(self.by_seed) if others else first)}

    @property
    def classes(self) -> Sequence[str]:
        return self.variant.classes


def answer_name(index: int | None, classes: Sequence[str]) -> str:
    """The class or the candidate with that index. A tie has none."""
    if index is None:
        return "none"
    return classes[index] if classes else f"candidate {index + 1}"


def label_name(answers: Sequence[int | None], classes: Sequence[str]) -> str:
    """The names of all of an example's right answers. It is empty for an example without a label."""
    return ", ".join(answer_name(index, classes) for index in answers if index is not None)


def given_name(prediction: Prediction, classes: Sequence[str]) -> str:
    """Its answer: a class, a candidate by its number, or the words that answer an open question."""
    return prediction.given_name(partial(answer_name, classes=classes)) or "none"


def right_names(prediction: Prediction, classes: Sequence[str]) -> tuple[str, ...]:
    """Those of its right answers, likewise."""
    return prediction.right_names(partial(answer_name, classes=classes))


def named_texts(texts: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """An example's fields by their names, and then its candidates by number."""
    names = [*fields, *(f"candidate {n}" for n in range(1, len(texts) - len(fields) + 1))]
    return dict(zip(names, texts, strict=False))


def system_name(variant: Variant) -> str:
    """What a comparison calls a variant: its system or model, and how it was trained."""
    config = variant.config
    if config["system"] == "probe":
        predictor = (config.get("predictor._target_") or "").rpartition(".")[2]  # without its module
        name = probed_name(variant) or predictor or short_name(variant.backbone)
    elif config.get("model"):
        name = f"{config['system']}, {short_name(config['model'])}"
    else:
        name = config["system"]

    repair = repair_name(variant)
    if repair:
        return f"{name}, repair={repair}"
    if variant.condition:
        return f"{name}, trained {with_condition(variant.condition)}"
    return name


def model_name(variant: Variant) -> str:
    """For a sentence about a ready-made model, its name without that of the system which scores it."""
    is_prompted = variant.config.get("evaluate_only") and variant.config.get("model")
    return short_name(variant.config["model"]) if is_prompted else system_name(variant)


def repair_name(variant: Variant) -> str | None:
    name = variant.config.get("repair.name")
    return variant.config["repair._target_"] if name == "custom" else name


def short_name(model: object) -> str:
    return Path(str(model)).name


def in_order_of_running(variants: Sequence[Variant]) -> list[Variant]:
    """The plainly trained variants first, and each kind by its start.

    The others are compared with the first, so that one must not be chosen by its result.
    """

    def place(variant: Variant) -> tuple[bool, str, str]:
        is_special = bool(variant.condition or repair_name(variant))
        starts = [run.record.get("time", {}).get("started", "") for run in variant.finished]
        return is_special, min(starts, default=NEVER), system_name(variant)

    return sorted(variants, key=place)


def labelled_file(variant: Variant, splits: Sequence[str]) -> str | None:
    """The name of a variant's predictions for the first of the `splits` that has labels.

    For a model that was trained under a condition, they are its predictions under that condition.
    """
    for split in splits:
        has_own_condition = variant.condition and "." not in split
        name = f"{split}.{variant.condition}" if has_own_condition else split
        if _has_stored_accuracy(variant, name) or variant.sample(name, accuracy):
            return name
    return None


def _has_stored_accuracy(variant: Variant, name: str) -> bool:
    """Which shows that those predictions have labels, without reading them."""
    runs = variant.finished
    return bool(runs) and all(f"{name}/accuracy" in run.metrics and name in run.prediction_names() for run in runs)


def contenders_of(variants: Sequence[Variant], split: str | None) -> list[Contender]:
    """The finished variants, each with its predictions for `split`. By default, that is test if all have its labels."""
    finished = [variant for variant in variants if variant.finished]
    labels = label_variants(variants, system_name)
    splits = [split] if split else ["test", "dev"]
    shared_splits = [name for name in splits if _all_have_labels(finished, name)]

    systems = []
    for variant in finished:
        file = labelled_file(variant, shared_splits or splits)
        if not file:
            names = ", ".join(variant.finished[0].prediction_names())
            fault = f"{labels[variant]} has no labelled {' or '.join(splits)} examples. It has: {names}."
            raise InputError(" ".join([fault, *doubts_of(variant.finished)]))
        systems.append(Contender(labels[variant], variant.seeds_text, variant, file))
    return systems


def _all_have_labels(variants: Sequence[Variant], split: str) -> bool:
    return all(labelled_file(variant, [split]) for variant in variants)


def on_shared_examples(systems: Sequence[Contender]) -> list[Contender]:
    """Systems on the same data, without the examples that any of them lacks, such as those that it was trained on."""
    if not systems:
        return []
    ids = frozenset.intersection(*(frozenset(system.accuracy.ids) for system in systems))
    return [replace(system, only=ids) for system in systems]


def ensemble(by_seed: BySeed) -> list[Prediction]:
    """For each example, the prediction that the mean of the seeds' probabilities gives."""
    of_each_seed = defaultdict(list)
    for predictions in by_seed.values():
        for prediction in predictions:
            of_each_seed[prediction.id].append(prediction)

    together = []
    for predictions in of_each_seed.values():
        mean = tuple(np.mean([_probabilities(prediction) for prediction in predictions], axis=0).tolist())
        # Any right candidate solves an example, so of several, the one that scored best stands as the label.
        first = predictions[0]
        right = [index for index in first.answers if index is not None]
        label = max(right, key=mean.__getitem__, default=None)
        together.append(replace(first, scores=mean, prediction=winner(mean), label=label))
    return together


def has_probabilities(prediction: Prediction) -> bool:
    """Whether its scores are probabilities. Those of a ranker may be any numbers, and need a softmax."""
    is_of_classifier = "subset" in prediction.details  # which is the example's class
    is_of_server = "reply" in prediction.details
    return is_of_classifier or is_of_server


def _probabilities(prediction: Prediction) -> Sequence[float]:
    return prediction.scores if has_probabilities(prediction) else softmax(prediction.scores)
