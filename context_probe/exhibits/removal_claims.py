"""The paper's claims about removing the context, as comparisons. docs/reference/context-study.md states the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from context_probe.exhibits.corpus_runs import GENERAL, IDIOM_AWARE, SYSTEM_NAMES, CorpusRuns, Model, variants_of
from imsl.report.chance import ChanceTest, against_chance
from imsl.report.changes import INTACT, restricted
from imsl.report.claims import Claim, Comparison, Verdict, judge
from imsl.report.departures import departures, lasting_departures
from imsl.report.gains import Correction, corrected
from imsl.report.statistics import Sample, compare

REMOVE = "remove"
SIDES = {"the answers with context": INTACT, "those without it": REMOVE}


@lru_cache(maxsize=8)  # every table of gains needs them
def verdicts(runs: CorpusRuns) -> dict[str, Verdict]:
    """By the name of a group of systems, or of one system."""
    chosen = chosen_models(runs)
    general, aware = ([name for name in runs.paper_systems if name in group] for group in (GENERAL, IDIOM_AWARE))
    family = [
        _claim(runs, "general", "General models gain accuracy, on average,", general, chosen),
        _claim(runs, "idiom_aware", "Idiom-aware models lose accuracy, on average,", aware, chosen),
        *(_claim(runs, name, f"{SYSTEM_NAMES[name]} gains accuracy", [name], chosen) for name in general),
        *(_claim(runs, name, f"{SYSTEM_NAMES[name]} loses accuracy", [name], chosen) for name in aware),
    ]
    return {verdict.claim.name: verdict for verdict in judge(family)}


@lru_cache(maxsize=16)
def correction(runs: CorpusRuns, baseline: str) -> Correction:
    """A gain that a claim is about has its verdict's p in every table, so that the two cannot disagree."""
    judged = verdicts(runs) if baseline == INTACT and runs.paper_systems else {}
    claimed = {
        (model.label, REMOVE): p_value
        for system, model in chosen_models(runs).items()
        if system in judged and (p_value := judged[system].p_value) is not None
    }
    family = "the report's gains on this corpus"
    if claimed:
        family = "the paper's claims if the gain is the subject of one, and else over the report's other gains"
    return Correction({**corrected(runs.all_models, baseline, claimed), **claimed}, family)


def chosen_models(runs: CorpusRuns) -> dict[str, Model]:
    """One model for each system, picked without a look at its results: the nearest to a full reproduction."""
    usable = [(model, model.variant) for model in runs.models if model.variant and model.answers.change(REMOVE)]
    usable.sort(key=lambda pair: (not pair[1].is_stand_in, pair[1].count("train"), len(pair[1].finished)))
    return {model.system: model for model, _ in usable}


def _claim(runs: CorpusRuns, name: str, start: str, systems: Sequence[str], chosen: Mapping[str, Model]) -> Claim:
    claim = Claim(name, f"{start} when the context is removed.", is_published=True)
    if absent := [SYSTEM_NAMES[system] for system in systems if system not in chosen]:
        needs = f"finished runs of {', '.join(absent)}; experiment=context-claims makes them"
        return replace(claim, needs=needs)
    models = [chosen[system] for system in systems]
    changes = [change for model in models if (change := model.answers.change(REMOVE))]
    before, after = _mean([change.before for change in changes]), _mean([change.after for change in changes])
    if before is None or after is None:
        return replace(claim, needs="runs of these systems that share a seed and examples")
    subject = f"{'Mean accuracy' if len(models) > 1 else 'Accuracy'} of {', '.join(model.label for model in models)}"
    sides = {side: _chance_test(models, condition) for side, condition in SIDES.items()}
    if systems[0] in GENERAL:
        comparison = Comparison.of(f"{subject} without context minus that with it", compare(after, before), sides)
    else:
        comparison = Comparison.of(f"{subject} with context minus that without it", compare(before, after), sides)
    found = [s for m in models if m.variant for s in departures(m.label, m.variant, [f"data={runs.corpus}"])]
    found += [sentence for variant in variants_of(models) for sentence in lasting_departures("context", variant)]
    stand_in = any(variant.is_stand_in for variant in variants_of(models))
    return replace(claim, comparisons=(comparison,), stand_in=stand_in, departures=tuple(dict.fromkeys(found)))


def _chance_test(models: Sequence[Model], condition: str) -> ChanceTest | None:
    """Of the mean over all their seeds."""
    runs = [run for model in models for run in model.answers.predictions[condition].values()]
    return against_chance(runs, has_classes=True)


def _mean(samples: Sequence[Sample]) -> Sample | None:
    """The mean over systems, for the seeds and examples that all of them have."""
    seeds = sorted(set.intersection(*({*sample.seeds} for sample in samples)))
    ids = set.intersection(*({*sample.ids} for sample in samples))
    if not seeds or not ids:
        return None
    parts = [restricted(sample, ids) for sample in samples]
    values = np.mean([part.values[[part.seeds.index(seed) for seed in seeds]] for part in parts], axis=0)
    return replace(parts[0], values=values, seeds=tuple(seeds))
