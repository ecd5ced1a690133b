"""The exhibits of runs on a user's own choices or texts, which no paper has figures for."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from imsl.data.runs import Run
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.caveats import caveats
from imsl.report.changes import ConditionPredictions
from imsl.report.classes import classes_exhibit
from imsl.report.comparison import (
    Contender,
    contenders_of,
    in_order_of_running,
    labelled_file,
    on_shared_examples,
    system_name,
)
from imsl.report.context_use.exhibit import ContextUse
from imsl.report.context_use.models import diagnosed_models
from imsl.report.contrast_sets import contrast_exhibit
from imsl.report.exhibit import Exhibit, Table
from imsl.report.explorer import Naming
from imsl.report.gains import Probed
from imsl.report.leads import comparison_exhibit
from imsl.report.paired.contest import ContestRules, hold_contest
from imsl.report.probes import conditions_exhibit
from imsl.report.repairs import repairs_exhibit
from imsl.report.sources.own_runs import sheet_of
from imsl.report.variants import Setting, label_variants, settings

SPLITS = ("test", "dev")


class _ByData(Catalogue[Setting]):
    def group(self, runs: Iterable[Run]) -> list[Setting]:
        """Whatever their scale, which a probe does not choose. One fold's model has examples of its own."""
        merged: dict[str, Setting] = {}
        for setting in settings(runs):
            for variant in setting.variants:
                fold = variant.config.get("data.fold")
                key = setting.fingerprint if fold is None else f"{fold}-{setting.fingerprint}"
                found = merged.get(key, Setting("", key, ()))
                merged[key] = replace(found, variants=(*found.variants, variant))
        return list(merged.values())

    def label(self, exhibit: Exhibit, name: str, group: Setting, groups: object) -> Exhibit:
        suffix = f"-{group.fingerprint[:6]}" if groups != [group] else ""
        return replace(exhibit, name=name + suffix, title=f"{exhibit.title} ({group.data_label})")


def _contrast(setting: Setting) -> Exhibit | None:
    """The models that were trained here have their figures among the repairs."""
    variants = in_order_of_running(setting.variants)
    return contrast_exhibit("", [variant for variant in variants if not variant.record.get("training")])


# For the runs of any study.
ON_CONTRAST: Catalogue[Setting] = _ByData({"repairs": Entry(repairs_exhibit), "contrast": Entry(_contrast)})


def questions_catalogue() -> Catalogue[Setting]:
    return _ByData({"questions-passage": Entry(_use_of_passage), "questions-results": Entry(_results)})


def general_catalogue(study: str) -> Catalogue[Setting]:
    entries = {"results": _results, "classes": _classes, "conditions": _conditions}
    return _ByData({f"{study}-{name}": Entry(build) for name, build in entries.items()})


def _systems(setting: Setting) -> list[Contender]:
    scored = [variant for variant in in_order_of_running(setting.variants) if labelled_file(variant, SPLITS)]
    return contenders_of(scored, split=None)


def _results(setting: Setting) -> Exhibit:
    systems = _systems(setting)
    if systems:
        unscored = [variant for variant in setting.variants if all(variant is not s.variant for s in systems)]
        notes = caveats(unscored, beside=setting.variants)
        return comparison_exhibit("", hold_contest(list(map(sheet_of, systems)), ContestRules(), notes))
    rows = ((label, v.seeds_text) for v, label in label_variants(setting.variants, system_name).items())
    table = Table.of("None of these has finished with examples that can be scored.", ["System", "Seeds"], rows)
    return Exhibit("", "Runs", f"Data: {setting.data_label}.", (table,), notes=tuple(caveats(setting.variants)))


def _use_of_passage(setting: Setting) -> Exhibit | None:
    split = next((system.split for system in _systems(setting)), "test")
    models = diagnosed_models(in_order_of_running(setting.variants), split)
    probed = [model for model in models if len(model.answers.predictions) > 1]
    return ContextUse(probed).exhibit("") if probed else None


def _classes(setting: Setting) -> Exhibit | None:
    systems = [system for system in on_shared_examples(_systems(setting)) if system.classes]
    return classes_exhibit("", systems) if systems else None


def _conditions(setting: Setting) -> Exhibit | None:
    labels = label_variants(setting.variants, system_name)
    files = (labelled_file(variant, SPLITS) for variant in labels)
    present = {name for variant in labels for run in variant.finished for name in run.prediction_names()}
    split = next(filter(None, files), "test" if "test" in present else "dev").partition(".")[0]
    answers = partial(ConditionPredictions.of, split=split)
    models = {
        v: Probed(label, v.seeds_text, found, is_trained_intact=not v.condition)
        for v, label in labels.items()
        if len((found := answers(v)).predictions) > 1
    }
    if not models:
        return None
    data = max((variant.record["data"] for variant in models), key=lambda data: len(data["classes"]))
    naming, about = Naming(data["fields"], data["classes"], "candidate"), f"Data: {setting.data_label}. Split: {split}."
    title, notes = "Does the model read its input?", caveats(list(models))
    return conditions_exhibit("", title, about, list(models.values()), naming, notes, setting.data_label)
