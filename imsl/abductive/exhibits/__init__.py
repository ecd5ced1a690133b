"""The tables, figures and verdicts of the IMSL paper, rebuilt from run folders. See docs/reports.md."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from imsl.abductive.exhibits import ablation, claims, figure5, figure6, figure7, overview, table3
from imsl.core.errors import InputError, require_choice
from imsl.core.runs import Run
from imsl.report.exhibit import Exhibit
from imsl.report.variants import Setting, settings

__all__ = ["NAMES", "build"]

_MODULES = {"table3": table3, "figure5": figure5, "figure6": figure6, "figure7": figure7, "ablation": ablation}
NAMES = tuple(_MODULES)


def build(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Exhibit]:
    """The named exhibits, once for each scale and data set. Runs of other studies are passed over.

    Without `names`: those that the runs say something about, and a table of all runs.
    """
    for name in names or ():
        require_choice("exhibits", name, NAMES)
    found = settings(run for run in runs if run.config.get("study") == "abductive")
    exhibits = {setting: _build(setting, names) for setting in found}
    built = {exhibit.name for members in exhibits.values() for exhibit in members}
    for name in names or ():
        if name not in built:
            raise InputError(f"None of the runs belongs in {name}. `imsl reproduce experiment={name}` makes them.")
    if len(found) == 1:
        return exhibits[found[0]]
    return [
        replace(
            exhibit,
            name=f"{exhibit.name}-{setting.scale}-{setting.fingerprint[:6]}",
            title=f"{exhibit.title} ({setting.scale}, {setting.data_label})",
        )
        for setting, members in exhibits.items()
        for exhibit in members
    ]


def _build(setting: Setting, names: Collection[str] | None) -> list[Exhibit]:
    verdicts = claims.verdicts(setting)
    exhibits = []
    for name, module in _MODULES.items():
        variants = module.select(setting)
        if variants and (module.informative(variants) if names is None else name in names):
            exhibits.append(module.build(setting, variants, verdicts))
    return [*exhibits, overview.build(setting)] if names is None else exhibits
