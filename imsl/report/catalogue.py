"""A study's exhibits by name, and how runs are turned into them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean, stdev
from typing import Any, Generic, TypeVar

from imsl.data.runs import Run
from imsl.errors import InputError, require_choice
from imsl.report.caveats import caveats
from imsl.report.exhibit import SPREAD, Column, Exhibit, Rank, Spread, Summary, Table
from imsl.report.metric_names import metric_meanings, metric_title
from imsl.report.variants import Setting, Variant, label_variants, settings

Runs = TypeVar("Runs")  # those that may meet in one table


@dataclass(frozen=True)
class Entry(Generic[Runs]):
    """`build` gives nothing if none of the runs belongs in it. Unless it is named, it is drawn if it `is_wanted`."""

    build: Callable[[Runs], Exhibit | list[Exhibit] | None]
    is_wanted: Callable[[Runs], bool] = lambda runs: True


class Catalogue(Generic[Runs]):
    """Draws each entry once for each scale and data set. A subclass may group, label and miss runs in its own way.

    Args:
        entries: The exhibits by name. By default, one table of every metric.
        of_paper: Whether they set runs beside a paper's figures and claims. Repaired runs then stay out of them.

    >>> import imsl
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> [exhibit.name for exhibit in Catalogue().draw([run])]
    ['metrics']
    """

    def __init__(self, entries: Mapping[str, Entry[Runs]] | None = None, of_paper: bool = False) -> None:
        self.of_paper = of_paper
        self.entries: Mapping[str, Entry[Any]] = {"metrics": Entry(metrics_exhibit)} if entries is None else entries

    def draw(self, runs: Iterable[Run], names: Collection[str] | None = None) -> list[Exhibit]:
        for name in names or ():
            require_choice("exhibits", name, self.entries)
        runs = [run for run in runs if not (self.of_paper and run.config.get("repair"))]
        groups, drawn = self.group(runs), dict[str, list[Exhibit]]()
        for name, entry in self.entries.items():
            if names is None or name in names:
                drawn[name] = []
                for group in groups:
                    built = entry.build(group) if names or entry.is_wanted(group) else None
                    exhibits = [built] if isinstance(built, Exhibit) else built or []
                    exhibits = list(map(_answered, exhibits)) if self.of_paper else exhibits
                    drawn[name] += [self.label(exhibit, name, group, groups) for exhibit in exhibits]
        return [*chain(*drawn.values()), *(self.missing(drawn, groups) if names else ())]

    def group(self, runs: Iterable[Run]) -> Sequence[Any]:
        return settings(runs)

    def label(self, exhibit: Exhibit, name: str, group: Any, groups: Sequence[Any]) -> Exhibit:
        """The exhibit with a name and title that tell it from those of the other groups."""
        if len(groups) == 1:
            return exhibit
        name = f"{exhibit.name}-{group.scale}-{group.fingerprint[:6]}"
        has_one_scale = group.is_users_data and len({other.scale for other in groups}) == 1
        return told_apart(
            replace(exhibit, name=name), f"{'' if has_one_scale else f'{group.scale}, '}{group.data_label}"
        )

    def missing(self, drawn: Mapping[str, Sequence[Exhibit]], groups: Sequence[Any]) -> list[Exhibit]:
        """What becomes of the exhibits that were named and have no runs."""
        if empty := next((name for name, exhibits in drawn.items() if not exhibits), None):
            raise InputError(f"None of the runs belongs in {empty}. `imsl reproduce experiment={empty}` makes them.")
        return []


def told_apart(exhibit: Exhibit, about: str) -> Exhibit:
    """From the same exhibit of other runs, in its title and in its question."""
    summary = exhibit.summary and replace(exhibit.summary, question=f"{exhibit.summary.question} ({about})")
    return replace(exhibit, title=f"{exhibit.title} ({about})", summary=summary)


def _answered(exhibit: Exhibit) -> Exhibit:
    """Or an empty table of a paper would be printed in full."""
    unanswered = Summary("What do these runs show here?", "Nothing: see the notes.", rank=Rank.UNANSWERED)
    return replace(exhibit, summary=exhibit.summary or unanswered)


def metrics_exhibit(setting: Setting) -> Exhibit:
    def spread(variant: Variant, key: str) -> Spread | None:
        values = [100 * run.metrics[key] for run in variant.finished if key in run.metrics]
        return Spread(fmean(values), stdev(values) if len(values) > 1 else None) if values else None

    keys = dict.fromkeys(key for variant in setting.variants for run in variant.finished for key in run.metrics)
    labels = label_variants(setting.variants, lambda variant: variant.config["system"])
    rows = tuple((label, v.seeds_text, *(spread(v, key) for key in keys)) for v, label in labels.items())
    columns = []
    metrics = []
    for key in keys:
        file, _, metric = key.rpartition("/")
        columns.append(Column(metric_title(metric), file))
        metrics.append(metric)
    table = Table.of(f"{SPREAD} {metric_meanings(metrics)}".strip(), ["System", "Seeds", *columns], rows)
    about = setting.describe(setting.variants, [setting.data_label])
    return Exhibit("metrics", "All metrics", about, (table,), notes=tuple(caveats(setting.variants)))
