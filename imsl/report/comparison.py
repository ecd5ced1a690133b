"""Any systems on the same examples: their answers side by side, and the ensembles of their seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True, eq=False)
class System:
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
    return "none" if index is None else classes[index] if classes else f"candidate {index + 1}"


def label_name(answers: Sequence[int | None], classes: Sequence[str]) -> str:
    """Of all the right answers. Empty for an example without a label."""
    return ", ".join(answer_name(index, classes) for index in answers if index is not None)


def named_texts(texts: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """An example's fields by their names, and then its candidates by number."""
    names = [*fields, *(f"candidate {n}" for n in range(1, len(texts) - len(fields) + 1))]
    return dict(zip(names, texts, strict=False))


def system_name(variant: Variant) -> str:
    config, condition = variant.config, variant.condition
    if config["system"] == "probe":
        name = probed_name(variant) or config.get("predictor._target_") or short_name(variant.backbone)
    else:
        name = f"{config['system']}, {short_name(config['model'])}" if config.get("model") else config["system"]
    if repair := repair_name(variant):
        return f"{name}, repair={repair}"
    return f"{name}, trained under {condition}" if condition else name


def repair_name(variant: Variant) -> str | None:
    name = variant.config.get("repair.name")
    return variant.config["repair._target_"] if name == "custom" else name


def short_name(model: object) -> str:
    return Path(str(model)).name


def in_order_of_running(variants: Sequence[Variant]) -> list[Variant]:
    """So the first, which others are compared with, is not chosen by its result."""

    def started(variant: Variant) -> str:
        return min((run.record.get("time", {}).get("started", "") for run in variant.finished), default="9")

    return sorted(variants, key=lambda v: (bool(v.condition or repair_name(v)), started(v), system_name(v)))


def labelled_file(variant: Variant, splits: Sequence[str]) -> str | None:
    """The first of the splits that it has labels for, under the condition that it was trained under."""
    condition = variant.condition
    names = (f"{split}.{condition}" if condition and "." not in split else split for split in splits)
    return next((name for name in names if variant.sample(name, accuracy)), None)


def systems_of(variants: Sequence[Variant], split: str | None, ensembles: bool) -> tuple[list[System], list[str]]:
    """The finished variants on the labelled examples that they all have, and notes on any that were left out."""
    finished, labels = [v for v in variants if v.finished], label_variants(variants, system_name)
    splits = [split] if split else ["test", "dev"]
    shared = [name for name in splits if all(labelled_file(variant, [name]) for variant in finished)]
    systems = []
    for variant in finished:
        if not (file := labelled_file(variant, shared or splits)):
            names = ", ".join(variant.finished[0].prediction_names())
            fault = f"{labels[variant]} has no labelled {' or '.join(splits)} examples. It has: {names}."
            raise InputError(" ".join([fault, *doubts_of(variant.finished)]))
        systems.append(System(labels[variant], variant.seeds_text, variant, file, variant.predictions(file)))
    systems, notes = _on_shared_examples(systems)
    return [row for system in systems for row in (system, *(_ensemble_of(system) if ensembles else ()))], notes


def _on_shared_examples(systems: Sequence[System]) -> tuple[list[System], list[str]]:
    ids = set.intersection(*(set(system.accuracy.ids) for system in systems))
    first, advice = systems[0], "Compare runs on the same data, divided in the same way."
    if not ids:
        sizes = "; ".join(f"{system.label} has {len(system.accuracy.ids):,} in {system.file}" for system in systems)
        raise InputError(f"These runs have no labelled example in common: {sizes}. {advice}")
    expected = _identities(first)
    for system in systems[1:]:
        found = _identities(system)
        if stray := next((id for id in sorted(ids) if not _is_same(expected[id], found[id])), None):
            raise InputError(f"The example {stray} is not the same one for {first.label} and {system.label}. {advice}")
    notes = [
        f"{system.label} is scored here on {len(ids):,} of its {total:,} examples: those that all these runs have."
        for system in systems
        if (total := len(system.accuracy.ids)) > len(ids)
    ]
    kept = ({seed: [p for p in row if p.id in ids] for seed, row in system.by_seed.items()} for system in systems)
    return [replace(system, by_seed=by_seed) for system, by_seed in zip(systems, kept, strict=True)], notes


def _identities(system: System) -> dict[str, tuple[Any, ...]]:
    """What each example's right answers, texts and class are, as far as the run has them."""
    split = system.file.partition(".")[0]
    intact = next(iter(system.variant.predictions(split).values()), None) or next(iter(system.by_seed.values()))
    return {p.id: (list(p.answers), p.details.get("texts"), p.details.get("subset")) for p in intact}


def _is_same(ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> bool:
    """Two runs may have the same classes in another order."""
    answers, texts, classes = (one == other if one and other else None for one, other in zip(ours, theirs, strict=True))
    return bool(answers or classes) and texts is not False


def _ensemble_of(system: System) -> Iterator[System]:
    if len(system.by_seed) > 1:
        label, answers = f"{system.label}, ensemble", {0: list(system.answers.values())}
        yield replace(system, label=label, seeds=f"{len(system.by_seed)} as one", by_seed=answers, is_ensemble=True)


def ensemble(by_seed: BySeed) -> list[Prediction]:
    """The mean of the seeds' probabilities. A ranker's scores become probabilities by a softmax over each example."""
    seeds = [{p.id: p for p in row} for row in by_seed.values()]
    together = []
    for id, first in seeds[0].items():
        scores = np.array([seed[id].scores for seed in seeds])
        are_probabilities = "subset" in first.details or "reply" in first.details
        mean = tuple((scores if are_probabilities else softmax(scores, axis=1)).mean(axis=0).tolist())
        label = max((index for index in first.answers if index is not None), key=mean.__getitem__, default=None)
        together.append(replace(first, scores=mean, prediction=winner(mean), label=label))
    return together


def texts_by_id(systems: Sequence[System]) -> dict[str, Sequence[str]]:
    """From the first system that has stored them."""
    return {id: texts for system in reversed(systems) for id, (_, texts, _) in _identities(system).items() if texts}


def fields_of(systems: Sequence[System]) -> Sequence[str]:
    """Release 0.1.0 did not record them."""
    return next(filter(None, (system.variant.fields for system in systems)), ())


def differing(systems: Sequence[System]) -> dict[str, dict[str, str]]:
    """By id, each system's answer to the examples on which they do not all give the same."""
    single = [system for system in systems if not system.is_ensemble]
    given = {id: {s.label: s.answer_name(s.answers[id].prediction) for s in single} for id in systems[0].answers}
    return {id: answers for id, answers in given.items() if len(set(answers.values())) > 1}


def differences(systems: Sequence[System]) -> list[dict[str, Any]]:
    """`differing` as the rows of a file."""
    first, texts, fields = systems[0], texts_by_id(systems), fields_of(systems)
    return [
        {"id": id, "label": first.answer_name(first.answers[id].label), **given}
        | named_texts(texts.get(id, ()), fields)
        for id, given in differing(systems).items()
    ]
