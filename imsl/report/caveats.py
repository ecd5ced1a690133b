"""What a reader must know about the runs behind an exhibit."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from imsl.data.doubts import attributed, doubts_of
from imsl.report.comparison import system_name
from imsl.report.variants import LEFT_OUT, STAND_IN, Variant, label_variants

NameOf = Callable[[Variant], str]
ONE_SEED = "Where there is one seed, seed variance is not covered: intervals cover the examples only."


def caveats(variants: Sequence[Variant], beside: Sequence[Variant] = (), name_of: NameOf = system_name) -> list[str]:
    """Doubts about their figures, stand-ins, notes on the data, single seeds and failures.

    `beside` are further variants of the exhibit, which those doubts do not concern. `name_of` names a variant
    as the exhibit does.
    """
    records = [run.record for variant in variants for run in variant.finished]
    notes = _doubts(variants, beside, name_of)
    notes += [STAND_IN + sentence for record in records for sentence in record.get("stand_ins", ())]
    notes += [sentence for record in records for sentence in record["data"].get("notes", ())]
    if any(len(variant.finished) == 1 for variant in variants):
        notes.append(ONE_SEED)
    if any(variant.config.get("data.folds") and variant.config.get("data.fold") is None for variant in variants):
        notes.append("The folds' predictions are pooled. Intervals do not cover the luck of the training rows.")
    for run in (run for variant in variants for run in variant.runs if run.status != "finished"):
        reason = f" ({run.record['error']})" if run.record.get("error") else ""
        notes.append(f"{LEFT_OUT}{run.path.name}, {run.status}{reason}.")
    return list(dict.fromkeys(notes))


def _doubts(variants: Sequence[Variant], beside: Sequence[Variant], name_of: NameOf) -> list[str]:
    """Each names its systems, unless it holds for all of them."""
    finished = list(dict.fromkeys(variant for variant in [*variants, *beside] if variant.finished))
    systems_by_doubt = defaultdict(list)
    for variant, label in label_variants(finished, name_of).items():
        for sentence in doubts_of(variant.finished if variant in variants else ()):
            systems_by_doubt[sentence].append(label)
    return [attributed(sentence, labels, len(finished)) for sentence, labels in systems_by_doubt.items()]
