"""Abductive scorers with their observations removed or shuffled. See docs/reference/imsl.md."""

from dataclasses import replace

from imsl.abductive.exhibits.measures import data_name, describe
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.caveats import caveats
from imsl.report.changes import ConditionPredictions
from imsl.report.comparison import system_name
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import Naming
from imsl.report.gains import Probed
from imsl.report.probes import conditions_exhibit
from imsl.report.variants import Setting, label_variants

NAME = "abductive-conditions"


def _exhibits(setting: Setting, name: str = NAME) -> list[Exhibit]:
    """One for each probed split."""
    files = (file for variant in setting.variants for run in variant.finished for file in run.prediction_names())
    labels = label_variants(setting.variants, system_name)
    return [
        conditions_exhibit(
            f"{name}-{split}",
            f"Does the scorer read the observations? ({setting.data_label}, {split})",
            describe(setting, setting.variants),
            [
                Probed(label, v.seeds_text, ConditionPredictions.of(v, split), is_trained_intact=not v.condition)
                for v, label in labels.items()
            ],
            Naming(("observation 1", "observation 2")),
            caveats(setting.variants),
            f"the {split} split of {data_name(setting)}",
        )
        for split in sorted({file.partition(".")[0] for file in files if "." in file}) or ["dev"]
    ]


def of_trained_runs(setting: Setting) -> list[Exhibit]:
    """Of those that were given conditions."""
    variants = [
        v for v in setting.variants if any("." in file for run in v.finished for file in run.prediction_names())
    ]
    return _exhibits(replace(setting, variants=tuple(variants)), "runs-conditions") if variants else []


PROBE_CATALOGUE = Catalogue({NAME: Entry(_exhibits)})
