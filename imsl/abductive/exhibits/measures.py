"""The study's metrics, and the cells and sentences that its exhibits share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from imsl.abductive.exhibits.systems import MAJORITY, PaperSystem, SystemRow, counterpart
from imsl.data.metrics import Metric, accuracy, auc, centred_auc, flips
from imsl.report.baselines import Baselines
from imsl.report.changes import Change
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Cell, Column, Figure, Interval, Linked, Spread, Summary, Table
from imsl.report.explorer import to_list
from imsl.report.metric_names import metric_meanings
from imsl.report.mistakes import has_texts
from imsl.report.statistics import Sample
from imsl.report.variants import Setting, Variant, amount

Label = Callable[[SystemRow], str]
ON_AUC = metric_meanings(["auc", "centred_auc"])
MEANINGS = f"{ON_AUC} Flips are the answers that change when the hypotheses swap places."


class Parts(NamedTuple):
    """What an exhibit is made of."""

    tables: Sequence[Table]
    figures: Sequence[Figure]
    notes: Sequence[str]
    summary: Summary | None


@dataclass(frozen=True)
class Measure:
    """A metric on one split, such as dev accuracy: a column of the paper's tables."""

    title: str
    split: str
    metric: Metric
    follows_training: bool = False  # whether a model that was trained under a condition is scored under it

    def file_of(self, variant: Variant) -> str:
        """The name of the variant's predictions that are measured."""
        return f"{self.split}.{variant.condition}" if self.follows_training and variant.condition else self.split

    def sample(self, variant: Variant | None) -> Sample | None:
        """The metric for each of the variant's seeds and examples, or None if it cannot be measured."""
        if variant is None:
            return None
        if self.metric in (auc, centred_auc) and PaperSystem.of(variant) == MAJORITY:
            return None  # its scores are positions, and say nothing of a hypothesis
        if self.metric is flips:
            seeds = variant.predictions(self.file_of(variant)).values()
            if not all(p.details.get("swapped_scores") for predictions in seeds for p in predictions):
                return None
        return variant.sample(self.file_of(variant), self.metric)

    def baselines(self, variants: Iterable[Variant | None]) -> Baselines | None:
        found = (variant.baselines(self.split) for variant in variants if variant and self.metric is accuracy)
        return next(filter(None, found), None)

    def column(self, variants: Iterable[Variant | None], title: str = "", group: str = "") -> Column:
        best: Literal["lowest", "highest"] = "lowest" if self.metric is flips else "highest"
        return Column(title or self.title, group, best, self.baselines(variants))

    def spread(self, variant: Variant | None) -> Spread | None:
        return Spread.of(self.sample(variant))

    def cell(self, variant: Variant | None) -> Cell | Linked:
        """The variant's figure. On the page, an accuracy links to the examples that were answered wrongly."""
        if variant and self.can_list_mistakes(variant):
            return to_list(self.spread(variant), self.list_name(variant))
        return self.spread(variant)

    def can_list_mistakes(self, variant: Variant) -> bool:
        """Whether the page can show the examples that the variant got wrong. That needs their labels and texts."""
        if self.metric is not accuracy:
            return False
        has_labels = self.sample(variant) is not None
        return has_labels and has_texts(variant.predictions(self.file_of(variant)))

    def list_name(self, variant: Variant) -> str:
        return f"{variant.id}-{self.file_of(variant)}"

    def difference(self, first: Variant | None, second: Variant | None) -> Estimate | None:
        """`first` less `second`, on the examples that count for both, as each leaves out those it was trained on."""
        change = Change.between(self.sample(second), self.sample(first))
        return change.gain if change else None

    def interval(self, first: Variant | None, second: Variant | None) -> Interval | None:
        difference = self.difference(first, second)
        return Interval.of(difference) if difference else None


DEV_ACCURACY = Measure("Dev accuracy", "dev", accuracy)
DEV_AUC = Measure("Dev AUC", "dev", auc)
DEV_CENTRED_AUC = Measure("Dev centred AUC", "dev", centred_auc)
DEV_FLIPS = Measure("Dev flips", "dev", flips)
TEST_ACCURACY = Measure("Test accuracy", "test", accuracy)
NAMED_MEASURES = {"dev_accuracy": DEV_ACCURACY, "dev_auc": DEV_AUC, "test_accuracy": TEST_ACCURACY}  # as in files


def systems_table(caption: str, heading: str, rows: list[SystemRow], label: Label, shown: Sequence[Measure]) -> Table:
    """A table with the `shown` measures of each system that has runs."""
    body = []
    for row in rows:
        if row.variant:
            cells = [measure.cell(row.variant) for measure in shown]
            body.append((label(row), row.seeds, *cells))
    variants = [row.variant for row in rows]
    columns = [measure.column(variants) for measure in shown]
    return Table.of(caption, [heading, "Seeds", *columns], body)


def without_runs(labels: Iterable[str]) -> list[str]:
    """A note that names the systems without runs, in place of their empty rows."""
    names = "; ".join(labels)
    return [f"These have no runs: {names}."] if names else []


def gains(
    rows: list[SystemRow], label: Label, baseline: PaperSystem, shown: Sequence[Measure]
) -> list[tuple[Cell, ...]]:
    """Table rows with each system's gain over the `baseline` system, where that was trained in the same way."""
    variants = [row.variant for row in rows if row.variant]
    body: list[tuple[Cell, ...]] = []
    for row in rows:
        if not row.variant or row.system == baseline:
            continue
        other = counterpart(row.variant, baseline, variants)
        if other:
            intervals = [measure.interval(row.variant, other) for measure in shown]
            body.append((label(row), *intervals))
    return body


def reported_accuracy(variants: Sequence[Variant]) -> Measure:
    """Test accuracy if every finished variant has it, else dev accuracy."""
    return TEST_ACCURACY if all(TEST_ACCURACY.sample(v) for v in variants if v.finished) else DEV_ACCURACY


def data_name(setting: Setting) -> str:
    return "the embedded sample that stands in for ART" if setting.is_sample else setting.data_label


def describe(setting: Setting, variants: Sequence[Variant]) -> str:
    shares = {variant.fraction for variant in variants}
    data = data_name(setting) + (f" at {percent(min(shares))}" if len(shares) == 1 and shares != {1.0} else "")
    nouns = {"train_stories": "training stories", "dev": "dev examples", "test": "test examples"}
    return setting.describe(variants, [data, *(amount(variants, key, noun) for key, noun in nouns.items())])


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def unclustered(variants: Sequence[Variant]) -> list[str]:
    """A note on runs whose predictions do not say which story a row belongs to."""
    own = (variant for variant in variants if variant.config.get("data.name") != "art")  # ART's rows are each a story
    if all("cluster" in rows[0].details for variant in own for rows in variant.predictions("dev").values() if rows):
        return []
    return [
        "Some runs do not record the story of each row. If a story has several rows, their intervals are too narrow. "
        "Repeat them with rerun=true."
    ]
