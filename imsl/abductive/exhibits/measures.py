"""The study's metrics, and the cells and sentences that its exhibits share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from imsl.abductive.exhibits.systems import MAJORITY, System, SystemRow, counterpart
from imsl.data.metrics import Metric, accuracy, auc, centred_auc, flips
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Cell, Figure, Interval, Spread, Table
from imsl.report.statistics import Sample, compare
from imsl.report.variants import Setting, Variant, amount

Label = Callable[[SystemRow], str]
Parts = tuple[Sequence[Table], Sequence[Figure], Sequence[str]]  # of an exhibit; the texts are its own notes


@dataclass(frozen=True)
class Measure:
    title: str
    split: str
    metric: Metric

    def sample(self, variant: Variant | None) -> Sample | None:
        if variant is None:
            return None
        if self.metric in (auc, centred_auc) and System.of(variant) == MAJORITY:
            return None  # its scores are positions, and say nothing of a hypothesis
        if self.metric is flips:
            seeds = variant.predictions(self.split).values()
            if not all(p.details.get("swapped_scores") for predictions in seeds for p in predictions):
                return None
        return variant.sample(self.split, self.metric)

    def spread(self, variant: Variant | None) -> Spread | None:
        return Spread.of(self.sample(variant))

    def difference(self, first: Variant | None, second: Variant | None) -> Estimate | None:
        ours, theirs = self.sample(first), self.sample(second)
        return compare(ours, theirs) if ours and theirs else None

    def interval(self, first: Variant | None, second: Variant | None) -> Interval | None:
        return Interval.of(difference) if (difference := self.difference(first, second)) else None


DEV_ACCURACY = Measure("Dev accuracy", "dev", accuracy)
DEV_AUC = Measure("Dev AUC", "dev", auc)
DEV_CENTRED_AUC = Measure("Dev centred AUC", "dev", centred_auc)
DEV_FLIPS = Measure("Dev flips", "dev", flips)
TEST_ACCURACY = Measure("Test accuracy", "test", accuracy)
NAMED_MEASURES = {"dev_accuracy": DEV_ACCURACY, "dev_auc": DEV_AUC, "test_accuracy": TEST_ACCURACY}  # as in files


def systems_table(caption: str, heading: str, rows: list[SystemRow], label: Label, shown: Sequence[Measure]) -> Table:
    body = ((label(row), row.seeds, *(measure.spread(row.variant) for measure in shown)) for row in rows)
    return Table.of(caption, [heading, "Seeds", *(measure.title for measure in shown)], body)


def gains(rows: list[SystemRow], label: Label, baseline: System, shown: Sequence[Measure]) -> list[tuple[Cell, ...]]:
    """From its counterpart of that `baseline`, for each row that has one."""
    variants = [row.variant for row in rows if row.variant]
    return [
        (label(row), *(measure.interval(row.variant, other) for measure in shown))
        for row in rows
        if row.variant and row.system != baseline and (other := counterpart(row.variant, baseline, variants))
    ]


def held_out(variants: Sequence[Variant]) -> Measure:
    """Test accuracy if every finished variant has it, else dev accuracy."""
    return TEST_ACCURACY if all(TEST_ACCURACY.sample(v) for v in variants if v.finished) else DEV_ACCURACY


def describe(setting: Setting, variants: Sequence[Variant]) -> str:
    shares = {variant.fraction for variant in variants}
    data = setting.data_label + (f" at {percent(min(shares))}" if len(shares) == 1 and shares != {1.0} else "")
    nouns = {"train_stories": "training stories", "dev": "dev examples", "test": "test examples"}
    return setting.describe(variants, [data, *(amount(variants, key, noun) for key, noun in nouns.items())])


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def unclustered(variants: Sequence[Variant]) -> list[str]:
    """A note on runs of release 0.1.0, whose predictions do not say which story a row belongs to."""
    own = (variant for variant in variants if variant.config.get("data.name") != "art")  # ART's rows are each a story
    if all("cluster" in rows[0].details for variant in own for rows in variant.predictions("dev").values() if rows):
        return []
    return [
        "Some runs do not record the story of each row. If a story has several rows, their intervals are too narrow. "
        "Repeat them with rerun=true."
    ]
