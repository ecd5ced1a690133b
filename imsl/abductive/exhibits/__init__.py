"""The tables, figures and verdicts of the IMSL paper, rebuilt from run folders. See docs/reference/imsl.md."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from imsl.abductive.exhibits import ablation, figure5, figure6, figure7, overview, paper_claims, probes, table3
from imsl.abductive.exhibits.measures import Parts, describe, unclustered
from imsl.abductive.exhibits.ranking import with_claims
from imsl.data.runs import Run
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.caveats import caveats
from imsl.report.exhibit import Exhibit
from imsl.report.variants import STAND_IN, Setting, Variant

__all__ = ["build"]


def _entry(name: str, module: Any) -> Entry[Setting]:
    """The module's `select` picks its variants, `informative` says if they are worth showing, and `parts` draws."""

    def selected(setting: Setting) -> list[Variant]:
        return module.select(intact) if (intact := _trained_intact(setting)).variants else []

    def exhibit(setting: Setting) -> Exhibit | None:
        if not (variants := selected(setting)):
            return None
        parts: Parts = module.parts(variants)
        verdicts = tuple(paper_claims.verdicts(_trained_intact(setting))[claim] for claim in module.CLAIMS)
        about, notes = describe(setting, variants), (*parts.notes, *caveats(variants), *unclustered(variants))
        if setting.is_users_data:
            notes += (f"{STAND_IN}The paper's figures and claims are about ART, and these runs are on other data.",)
        summary = parts.summary and with_claims(parts.summary, verdicts)
        shown = tuple(parts.tables), tuple(parts.figures)
        return Exhibit(name, module.TITLE, about, *shown, verdicts, notes, summary=summary)

    return Entry(exhibit, lambda setting: bool(variants := selected(setting)) and module.informative(variants))


def _trained_intact(setting: Setting) -> Setting:
    """A baseline that was trained without part of its input is none of the paper's systems."""
    variants = (v for v in setting.variants if v.config.get("perturbation.name") in (None, "none"))
    return replace(setting, variants=tuple(variants))


class _WithMistakes(Catalogue[Setting]):
    def label(self, exhibit: Exhibit, name: str, group: Setting, groups: Sequence[Setting]) -> Exhibit:
        exhibit = super().label(exhibit, name, group, groups)
        if exhibit.explorer or not any(table.links for table in exhibit.tables):
            return exhibit
        about = f", {group.scale}, {group.data_label}, data {group.fingerprint[:6]}" * (len(groups) > 1)
        return replace(exhibit, explorer=overview.explorer(group), shared_explorer=f"mistakes{about}")


_MODULES = {"table3": table3, "figure5": figure5, "figure6": figure6, "figure7": figure7, "ablation": ablation}
NAMES = tuple(_MODULES)
_GENERAL = {"runs": Entry(overview.exhibit), "runs-conditions": Entry(probes.of_trained_runs)}
CATALOGUE = _WithMistakes({name: _entry(name, _MODULES[name]) for name in NAMES} | _GENERAL, of_paper=True)


def build(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Exhibit]:
    """The exhibits, once for each scale and data set.

    Args:
        runs: Any runs. Those of other studies are passed over.
        names: Some of `NAMES`. By default, those that the runs say something about.

    >>> import imsl
    >>> from imsl.abductive.exhibits import build
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> [exhibit.title for exhibit in build([run], ["table3"])]
    ['Table 3: all systems']
    """
    return CATALOGUE.draw((run for run in runs if run.config.get("study") == "abductive"), names)
