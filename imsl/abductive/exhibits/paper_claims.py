"""The paper's claims, each turned into comparisons between runs. docs/reports.md states the rules."""

from collections.abc import Sequence
from functools import lru_cache

from imsl.abductive.exhibits import systems
from imsl.abductive.exhibits.measures import DEV_ACCURACY, DEV_AUC, Measure, held_out, percent
from imsl.abductive.exhibits.systems import IMSL, L2R2, MHKA, ROBERTA, System
from imsl.report.claims import Claim, Comparison, Verdict, judge
from imsl.report.variants import Setting, Variant


@lru_cache(maxsize=8)  # several exhibits show them
def verdicts(setting: Setting) -> dict[str, Verdict]:
    main = systems.at_main_fraction(setting.variants)[0].fraction

    def claim(
        name: str,
        statement: str,
        rivals: Sequence[System],
        sweep: str,
        *,
        size: float = 0.0,
        measure: Measure | None = None,
        fractions: Sequence[float] = (),
    ) -> Claim:
        groups = [_pairs(setting.variants, share, rivals) for share in fractions or [main]]
        if not all(groups):
            needs = f"finished, comparable runs that are not here; experiment={sweep} makes them"
            return Claim(name, statement, size=size, needs=needs)
        pairs = [pair for group in groups for pair in group]
        involved = [variant for pair in pairs for variant in pair]
        comparisons = [_comparison(*pair, measure or held_out(involved), setting.variants) for pair in pairs]
        stand_in = any(variant.is_stand_in for variant in involved) or (not fractions and main < 1)
        return Claim(name, statement, tuple(comparisons), size, stand_in=stand_in)

    family = [
        claim("l2r2", "IMSL is more accurate than L2R2.", [L2R2], "table3"),
        claim("mhka", "IMSL is more accurate than MHKA.", [MHKA], "table3"),
        claim("roberta", "IMSL gains about 3.5 points of accuracy over RoBERTa.", [ROBERTA], "table3", size=0.035),
        claim(
            "roberta_auc",
            "IMSL gains about 7.5 points of AUC over RoBERTa.",
            [ROBERTA],
            "table3",
            size=0.075,
            measure=DEV_AUC,
        ),
        claim(
            "loss",
            "The joint softmax focal loss brings accuracy.",
            [IMSL.with_loss(systems.CROSS_ENTROPY)],
            "ablation",
        ),
        claim(
            "bilstm",
            "The BiLSTM brings about 5 points of AUC.",
            [systems.WITHOUT_BILSTM],
            "figure6",
            size=0.05,
            measure=DEV_AUC,
        ),
        claim(
            "one_percent",
            "With 1% of the training data, IMSL is about 4 points more accurate than L2R2 and MHKA.",
            [L2R2, MHKA],
            "figure5",
            size=0.04,
            fractions=[0.01],
        ),
        claim(
            "low_resource",
            "With 1% to 10% of the training data, IMSL is always more accurate than RoBERTa, L2R2 and MHKA.",
            [ROBERTA, L2R2, MHKA],
            "figure5",
            fractions=systems.LOW_FRACTIONS,
        ),
        claim(
            "focal",
            "γ=2, α=0.55 is the best of the nine settings.",
            [system for system in systems.GRID if system != IMSL],
            "figure7",
            measure=DEV_ACCURACY,
        ),
    ]
    return {verdict.claim.name: verdict for verdict in judge(family)}


def _pairs(variants: Sequence[Variant], share: float, rivals: Sequence[System]) -> list[tuple[Variant, Variant]]:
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
    labels = {row.variant: row.label for row in systems.rows([IMSL, System.of(theirs)], peers)}
    difference = measure.difference(ours, theirs)
    assert difference is not None  # both have labelled dev predictions, and test is used only if both have it
    where = f" at {percent(share)}" if share < 1 else ""
    return Comparison(f"{measure.title}{where} of {labels[ours]} minus that of {labels[theirs]}", difference)
