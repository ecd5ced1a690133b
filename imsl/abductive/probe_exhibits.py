"""Abductive scorers with their observations removed or shuffled. See docs/context-exhibits.md."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from imsl.abductive.exhibits.measures import describe
from imsl.core.errors import require_choice
from imsl.core.runs import Run
from imsl.report.conditions import Outcomes
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import Naming
from imsl.report.probes import Probed, conditions_exhibit, probed_name
from imsl.report.variants import Setting, caveats, distinguish, settings

__all__ = ["NAMES", "build"]

NAMES = ("abductive-conditions",)
NAMING = Naming(("observation 1", "observation 2"))


def build(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Exhibit]:
    """An exhibit for each probed split of each scale and data set. Runs of other studies are passed over."""
    for name in names or ():
        require_choice("exhibits", name, NAMES)
    found = settings(run for run in runs if run.config.get("study") == "abductive_probe")
    return [
        _exhibit(setting, split, f"-{setting.scale}-{setting.fingerprint[:6]}" if len(found) > 1 else "")
        for setting in found
        for split in _probed_splits(setting) or ["dev"]
    ]


def _probed_splits(setting: Setting) -> list[str]:
    files = (name for variant in setting.variants for run in variant.finished for name in run.prediction_names())
    return sorted({name.partition(".")[0] for name in files if "." in name})


def _exhibit(setting: Setting, split: str, suffix: str) -> Exhibit:
    by_name = defaultdict(list)
    for variant in setting.variants:
        by_name[probed_name(variant) or variant.config["system"]].append(variant)
    models = [
        Probed(f"{name} ({detail})" if detail else name, variant.seeds_text, Outcomes.of(variant, split))
        for name, alike in sorted(by_name.items())
        for variant, detail in zip(alike, distinguish(alike), strict=True)
    ]
    return conditions_exhibit(
        f"{NAMES[0]}-{split}{suffix}",
        f"Does the scorer read the observations? ({setting.data_label}, {split})",
        describe(setting, setting.variants),
        models,
        NAMING,
        caveats(setting.variants),
    )
