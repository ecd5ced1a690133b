"""The tables, figures and verdicts of the IMSL paper, rebuilt from run folders. See docs/reports.md."""

from collections.abc import Collection, Sequence
from typing import Any

from imsl.abductive.exhibits import ablation, figure5, figure6, figure7, overview, paper_claims, table3
from imsl.abductive.exhibits.measures import describe, unclustered
from imsl.data.runs import Run
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.exhibit import Exhibit
from imsl.report.variants import Setting, caveats

__all__ = ["CATALOGUE", "NAMES", "build"]


def _entry(name: str, module: Any) -> Entry[Setting]:
    """The module's `select` picks its variants, `informative` says if they are worth showing, and `parts` draws."""

    def exhibit(setting: Setting) -> Exhibit | None:
        if not (variants := module.select(setting)):
            return None
        tables, figures, notes = map(tuple, module.parts(variants))
        verdicts = tuple(paper_claims.verdicts(setting)[claim] for claim in module.CLAIMS)
        about, notes = describe(setting, variants), (*notes, *caveats(variants), *unclustered(variants))
        return Exhibit(name, module.TITLE, about, tables, figures, verdicts, notes)

    return Entry(exhibit, lambda setting: module.informative(module.select(setting)))


_MODULES = {"table3": table3, "figure5": figure5, "figure6": figure6, "figure7": figure7, "ablation": ablation}
NAMES = tuple(_MODULES)
CATALOGUE = Catalogue({name: _entry(name, _MODULES[name]) for name in NAMES} | {"runs": Entry(overview.exhibit)})


def build(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Exhibit]:
    """The exhibits, once for each scale and data set.

    Args:
        runs: Any runs. Those of other studies are passed over.
        names: Some of `NAMES`. By default, those that the runs say something about.

    >>> [exhibit.title for exhibit in build(find_runs(runs), ["table3"])]
    ['Table 3: all systems']
    """
    return CATALOGUE.draw((run for run in runs if run.config.get("study") == "abductive"), names)
