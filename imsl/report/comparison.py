"""Any systems on the same examples: their answers side by side, and the ensembles of their seeds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from imsl.data.doubts import doubts_of
from imsl.data.metrics import accuracy
from imsl.data.runs import Prediction, winner
from imsl.errors import InputError
from imsl.report.chance import ChanceTest, against_chance
from imsl.report.changes import BySeed
from imsl.report.probes import probed_name
from imsl.report.statistics import Sample
from imsl.report.variants import Variant, label_variants

NEVER = "9999"  # sorts after any date


@dataclass(frozen=True, eq=False)
class Contender:
    """A row of a comparison: a variant, or the ensemble of its seeds."""

    label: str
    seeds: str
    variant: Variant
    file: str  # the name of its predictions, such as `test.remove_context`
    by_seed: BySeed
    is_ensemble: bool = False

    @cached_property
    def accuracy(self) -> Sample:
        sample = Sample.of(self.by_seed, accuracy)
        assert sample is not None, "only labelled examples are compared"
        return sample

    @cached_property
    def chance_test(self) -> ChanceTest | None:
        return against_chance(self.by_seed.values(), has_classes=bool(self.classes))

    @cached_property
    def answers(self) -> dict[str, Prediction]:
        """One for each example: its only seed's, or else its seeds' together."""
        first, *others = self.by_seed.values()
        return {prediction.id: prediction for prediction in (ensemble(self.by_seed) if others else first)}

    @property
    def classes(self) -> Sequence[str]:
        return self.variant.classes

    def answer_name(self, index: int | None) -> str:
        return answer_name(index, self.classes)


def answer_name(index: int | None, classes: Sequence[str]) -> str:
    """The class or the candidate with that index. A tie has none."""
    if index is None:
        return "none"
    return classes[index] if classes else f"candidate {index + 1}"


def label_name(answers: Sequence[int | None], classes: Sequence[str]) -> str:
    """The names of all of an example's right answers. It is empty for an example without a label."""
    return ", ".join(answer_name(index, classes) for index in answers if index is not None)


def named_texts(texts: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """An example's fields by their names, and then its candidates by number."""
    names = [*fields, *(f"candidate {n}" for n in range(1, len(texts) - len(fields) + 1))]
    return dict(zip(names, texts, strict=False))


def system_name(variant: Variant) -> str:
    """What a comparison calls a variant: its system or model, and how it was trained."""
    config = variant.config
    if config["system"] == "probe":
        name = probed_name(variant) or config.get("predictor._target_") or short_name(variant.backbone)
    elif config.get("model"):
        name = f"{config['system']}, {short_name(config['model'])}"
    else:
        name = config["system"]

    repair = repair_name(variant)
    if repair:
        return f"{name}, repair={repair}"
    if variant.condition:
        return f"{name}, trained under {variant.condition}"
    return name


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
        if variant.sample(name, accuracy):
            return name
    return None


def systems_of(variants: Sequence[Variant], split: str | None, ensembles: bool) -> tuple[list[Contender], list[str]]:
    """The finished variants on the labelled examples that they all have, and notes on any that were left out."""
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
        systems.append(Contender(labels[variant], variant.seeds_text, variant, file, variant.predictions(file)))
    systems, notes = _on_shared_examples(systems)

    rows = []
    for system in systems:
        rows.append(system)
        if ensembles and len(system.by_seed) > 1:
            rows.append(_ensemble_of(system))
    return rows, notes


def _all_have_labels(variants: Sequence[Variant], split: str) -> bool:
    return all(labelled_file(variant, [split]) for variant in variants)


def _on_shared_examples(systems: Sequence[Contender]) -> tuple[list[Contender], list[str]]:
    """The systems without the examples that any of them lacks, and a note for each system that loses some."""
    ids = set.intersection(*(set(system.accuracy.ids) for system in systems))
    _require_same_examples(systems, ids)

    narrowed = []
    notes = []
    for system in systems:
        by_seed = {}
        for seed, predictions in system.by_seed.items():
            by_seed[seed] = [prediction for prediction in predictions if prediction.id in ids]
        narrowed.append(replace(system, by_seed=by_seed))

        total = len(system.accuracy.ids)
        if total > len(ids):
            notes.append(
                f"{system.label} is scored here on {len(ids):,} of its {total:,} examples: "
                "those that all these runs have."
            )
    return narrowed, notes


def _require_same_examples(systems: Sequence[Contender], ids: set[str]) -> None:
    """Two data sets may number their rows alike, so an id alone does not show that two examples are the same."""
    advice = "Compare runs on the same data, divided in the same way."
    if not ids:
        sizes = "; ".join(f"{system.label} has {len(system.accuracy.ids):,} in {system.file}" for system in systems)
        raise InputError(f"These runs have no labelled example in common: {sizes}. {advice}")

    first, *others = systems
    expected = _identities(first)
    for system in others:
        found = _identities(system)
        for id in sorted(ids):
            if not expected[id].matches(found[id]):
                raise InputError(f"The example {id} is not the same one for {first.label} and {system.label}. {advice}")


class _Identity(NamedTuple):
    """What a run has stored of an example. Early runs have no texts, and a choice has no class."""

    answers: list[int | None]
    texts: Sequence[str] | None
    class_name: str | None

    def matches(self, other: "_Identity") -> bool:
        if self.texts and other.texts and self.texts != other.texts:
            return False
        # Two runs may number the same classes in another order, so the same name is enough.
        has_same_class = bool(self.class_name) and self.class_name == other.class_name
        return has_same_class or self.answers == other.answers


def _identities(system: Contender) -> dict[str, _Identity]:
    """By id. They are taken from the intact predictions if there are any, since a condition changes the texts."""
    split = system.file.partition(".")[0]
    by_seed = system.variant.predictions(split)
    predictions = next(iter(by_seed.values()), None) or next(iter(system.by_seed.values()))
    return {p.id: _Identity(list(p.answers), p.details.get("texts"), p.details.get("subset")) for p in predictions}


def _ensemble_of(system: Contender) -> Contender:
    return replace(
        system,
        label=f"{system.label}, ensemble",
        seeds=f"{len(system.by_seed)} as one",
        by_seed={0: list(system.answers.values())},
        is_ensemble=True,
    )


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


def _probabilities(prediction: Prediction) -> Sequence[float]:
    """A ranker's scores may be any numbers, and need a softmax. Other systems give probabilities already."""
    is_of_classifier = "subset" in prediction.details  # which is the example's class
    is_of_server = "reply" in prediction.details
    return prediction.scores if is_of_classifier or is_of_server else softmax(prediction.scores)


def texts_by_id(systems: Sequence[Contender]) -> dict[str, Sequence[str]]:
    """Each example's texts, from the first system that has stored them."""
    texts: dict[str, Sequence[str]] = {}
    for system in systems:
        for id, identity in _identities(system).items():
            if identity.texts:
                texts.setdefault(id, identity.texts)
    return texts


def fields_of(systems: Sequence[Contender]) -> Sequence[str]:
    return systems[0].variant.fields


def differing(systems: Sequence[Contender]) -> dict[str, dict[str, str]]:
    """By id, each system's answer to the examples on which they do not all give the same."""
    single = [system for system in systems if not system.is_ensemble]
    found = {}
    for id in systems[0].answers:
        answers = {system.label: system.answer_name(system.answers[id].prediction) for system in single}
        if len(set(answers.values())) > 1:
            found[id] = answers
    return found


def differences(systems: Sequence[Contender]) -> list[dict[str, Any]]:
    """The examples on which the systems differ, as the rows of a file."""
    first = systems[0]
    texts = texts_by_id(systems)
    rows = []
    for id, answers in differing(systems).items():
        label = first.answer_name(first.answers[id].label)
        rows.append({"id": id, "label": label, **answers, **named_texts(texts.get(id, ()), fields_of(systems))})
    return rows
