"""Abductive scorers with their observations removed or shuffled. See docs/context-exhibits.md."""

from imsl.abductive.exhibits.measures import describe
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.changes import ConditionPredictions
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import Naming
from imsl.report.probes import Probed, conditions_exhibit, probed_name
from imsl.report.variants import Setting, caveats, label_variants

NAME = "abductive-conditions"


def _exhibits(setting: Setting) -> list[Exhibit]:
    """One for each probed split."""
    files = (name for variant in setting.variants for run in variant.finished for name in run.prediction_names())
    labels = label_variants(setting.variants, lambda variant: probed_name(variant) or variant.config["system"])
    return [
        conditions_exhibit(
            f"{NAME}-{split}",
            f"Does the scorer read the observations? ({setting.data_label}, {split})",
            describe(setting, setting.variants),
            [Probed(label, v.seeds_text, ConditionPredictions.of(v, split)) for v, label in labels.items()],
            Naming(("observation 1", "observation 2")),
            caveats(setting.variants),
        )
        for split in sorted({name.partition(".")[0] for name in files if "." in name}) or ["dev"]
    ]


PROBE_CATALOGUE = Catalogue({NAME: Entry(_exhibits)})
