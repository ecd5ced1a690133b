"""The paper's claims, each turned into comparisons between runs. docs/reference/statistics.md states the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import NAMED_MEASURES, Measure, percent, reported_accuracy
from imsl.abductive.exhibits.systems import IMSL, PaperSystem
from imsl.data.files import read_published
from imsl.report.chance import against_chance
from imsl.report.claims import Claim, Comparison, Verdict, judge
from imsl.report.departures import departures, lasting_departures
from imsl.report.variants import Setting, Variant

RIVALS = {
    **{name: [system] for name, system in systems.USUAL.items()},
    "imsl_with_cross_entropy": [IMSL.with_loss(systems.CROSS_ENTROPY)],
    "imsl_without_bilstm": [systems.WITHOUT_BILSTM],
    "other_focal_settings": [system for system in systems.GRID if system != IMSL],
}


@lru_cache(maxsize=8)  # several exhibits show them
def verdicts(setting: Setting) -> dict[str, Verdict]:
    family = [_claim(setting, name, stated) for name, stated in read_published("imsl_claims.yaml").items()]
    return {verdict.claim.name: verdict for verdict in judge(family)}


def _claim(setting: Setting, name: str, stated: Mapping[str, Any]) -> Claim:
    claim = Claim(name, stated["statement"], size=stated.get("size", 0.0), is_published=True)
    main = systems.at_main_fraction(setting.variants)[0].fraction
    rivals = [system for key in stated["rivals"] for system in RIVALS[key]]
    groups = [_pairs(setting.variants, share, rivals) for share in stated.get("fractions", [main])]
    if not all(groups):
        needs = f"finished, comparable runs that are not here; experiment={stated['sweep']} makes them"
        return replace(claim, needs=needs)
    involved = [variant for group in groups for pair in group for variant in pair]
    measure = NAMED_MEASURES[stated["measure"]] if "measure" in stated else reported_accuracy(involved)
    comparisons = tuple(_comparison(*pair, measure, setting.variants) for group in groups for pair in group)
    stand_in = any(variant.is_stand_in for variant in involved) or ("fractions" not in stated and main < 1)
    varied = ("loss.gamma", "loss.alpha", *(["data.fraction"] if "fractions" in stated else []))
    found = [sentence for variant in dict.fromkeys(involved) for sentence in departures_of(variant, varied)]
    found += [sentence for variant in involved for sentence in lasting_departures("abductive", variant)]
    return replace(claim, comparisons=comparisons, stand_in=stand_in, departures=tuple(dict.fromkeys(found)))


def departures_of(variant: Variant, varied: Sequence[str] = ()) -> list[str]:
    """From the paper's job that has the same system, head and loss."""
    system = PaperSystem.of(variant)
    choices = [f"{group}={name}" for group, name in (("head", system.head), ("loss", system.loss)) if name]
    # The label leaves γ and α out, so that the cells of their grid share one sentence.
    return departures(system.with_loss(system.loss).label, variant, choices, varied)


def _pairs(variants: Sequence[Variant], share: float, rivals: Sequence[PaperSystem]) -> list[tuple[Variant, Variant]]:
    """The preferred IMSL that has a counterpart among every rival's runs, paired with each of them."""
    candidates = [v for v in variants if v.fraction == share and systems.dev_accuracy(v) >= 0]
    for ours in sorted(systems.matching(IMSL, candidates), key=systems.preference, reverse=True):
        found = [systems.counterpart(ours, rival, candidates) for rival in rivals]
        if all(found):
            return [(ours, theirs) for theirs in found if theirs]
    return []


def _comparison(ours: Variant, theirs: Variant, measure: Measure, variants: Sequence[Variant]) -> Comparison:
    share = ours.fraction
    peers = [variant for variant in variants if variant.fraction == share]
    labels = {row.variant: row.label for row in systems.rows([IMSL, PaperSystem.of(theirs)], peers)}
    difference = measure.difference(ours, theirs)
    assert difference is not None  # both have labelled dev predictions, and test is used only if both have it
    where = f" at {percent(share)}" if share < 1 else ""
    sides = {
        labels[variant] + where: against_chance(variant.predictions(measure.split).values(), has_classes=False)
        for variant in (ours, theirs)
    }
    return Comparison.of(f"{measure.title}{where} of {labels[ours]} minus that of {labels[theirs]}", difference, sides)
