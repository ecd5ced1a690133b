"""The exhibit of repairs: what each gains on the contrast set, what it costs on the natural one, and the controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.data.contrast import all_right, ordered_share
from imsl.data.metrics import accuracy
from imsl.report.changes import BySeed
from imsl.report.comparison import in_order_of_running, labelled_file, repair_name
from imsl.report.exhibit import SPREAD, Exhibit, Figure, Interval, Spread, Table, grouped
from imsl.report.figures import COLOURS, MARKERS, wrapped
from imsl.report.statistics import Sample, compare
from imsl.report.threshold import MOST_CLASSES, best_offsets, shifted
from imsl.report.variants import Setting, Variant, caveats, label_variants

PLAIN, CLASS_WEIGHTS, THRESHOLD = "plain", "class_weights", "plain, threshold moved"
CONTRAST, CONTRAST_DEV = "contrast", "contrast_dev"
METRICS = ("accuracy", "pair accuracy", "ordered share")


@dataclass(frozen=True)
class Row:
    label: str
    kind: str  # the repair's name, PLAIN or THRESHOLD
    variant: Variant
    natural: Sample | None
    contrast: Mapping[str, Sequence[Sample | None]]  # by split, one for each of METRICS

    @classmethod
    def of(cls, label: str, kind: str, variant: Variant, files: Mapping[str, BySeed], natural: str) -> "Row":
        contrast = {split: _contrast_samples(files[split]) for split in (CONTRAST, CONTRAST_DEV)}
        return cls(label, kind, variant, Sample.of(files[natural], accuracy), contrast)

    def pairs(self, split: str = CONTRAST) -> Sample | None:
        return self.contrast[split][1]


def repairs_exhibit(setting: Setting) -> Exhibit | None:
    trained = (v for v in in_order_of_running(setting.variants) if v.config["system"] != "probe" and not v.condition)
    variants = [v for v in trained if any(v.sample(split, accuracy) for split in (CONTRAST, CONTRAST_DEV))]
    if not variants:
        return None
    natural = labelled_file(variants[0], ("test", "dev")) or "test"
    labels, rows = label_variants(variants, lambda variant: repair_name(variant) or PLAIN), []
    for variant in sorted(variants, key=lambda v: (bool(repair_name(v)), repair_name(v) != CLASS_WEIGHTS)):
        files = {name: variant.predictions(name) for name in (natural, CONTRAST, CONTRAST_DEV)}
        rows.append(Row.of(labels[variant], repair_name(variant) or PLAIN, variant, files, natural))
    if (plain := _best(rows, PLAIN)) and (moved := _with_threshold_moved(plain, natural)):
        rows.insert(sum(row.kind == PLAIN for row in rows), moved)

    splits = [split for split in (CONTRAST, CONTRAST_DEV) if any(row.pairs(split) for row in rows)]
    tables = [_figures_table(rows, natural, splits), *filter(None, [_leads_table(rows, natural)])]
    drawn = [row for row in rows if row.natural and row.pairs(splits[0])]
    caption = (
        f"Accuracy on {natural} against accuracy on {splits[0]}. The bars are standard deviations over seeds. "
        "A repair that only moves the threshold has not taught the model to read."
    )
    figures = [Figure(caption, partial(_draw, drawn, natural, splits[0]), (6.5, 3.8))] if drawn else []
    about = Setting(variants[0].config["scale"], "", ()).describe(variants, [setting.data_label])
    notes = caveats([v for v in setting.variants if v in variants or not v.finished])
    return Exhibit("", "Does a repair teach it to read?", about, tuple(tables), tuple(figures), notes=tuple(notes))


def _contrast_samples(by_seed: BySeed) -> list[Sample | None]:
    return [Sample.of(by_seed, accuracy), *(Sample.of_groups(by_seed, metric) for metric in (all_right, ordered_share))]


def _best(rows: Sequence[Row], kind: str) -> Row | None:
    """Of that kind, by its pairs in `contrast_dev`. Without those, the first that was run."""
    own = (row for row in rows if row.kind == kind)
    return max(own, key=lambda row: pairs.mean if (pairs := row.pairs(CONTRAST_DEV)) else 0, default=None)


def _with_threshold_moved(plain: Row, natural: str) -> Row | None:
    variant = plain.variant
    if not plain.pairs(CONTRAST_DEV) or not 2 <= len(variant.record["data"]["classes"]) <= MOST_CLASSES:
        return None
    offsets = {seed: best_offsets(predictions) for seed, predictions in variant.predictions(CONTRAST_DEV).items()}
    files = {
        name: {seed: shifted(predictions, offsets[seed]) for seed, predictions in variant.predictions(name).items()}
        for name in (natural, CONTRAST, CONTRAST_DEV)
    }
    return Row.of(f"{plain.label}, threshold moved", THRESHOLD, variant, files, natural)


def _figures_table(rows: Sequence[Row], natural: str, splits: Sequence[str]) -> Table:
    caption = (
        f"{SPREAD} Pair accuracy is the share of groups that are wholly right. The ordered share is that of pairs "
        "whose scores are in the right order, which no threshold can change."
    )
    if any(row.kind == THRESHOLD for row in rows):
        caption += f" The threshold is the best one for the pairs of {CONTRAST_DEV}, which flatters it there."
    cells = (
        (
            row.label,
            row.variant.seeds_text,
            Spread.of(row.natural),
            *(Spread.of(s) for n in splits for s in row.contrast[n]),
        )
        for row in rows
    )
    return Table.of(caption, ["Training", "Seeds", *grouped([natural], "accuracy"), *grouped(splits, *METRICS)], cells)


def _leads_table(rows: Sequence[Row], natural: str) -> Table | None:
    def lead(ours: Sample | None, theirs: Sample | None) -> Interval | None:
        return Interval.of(compare(ours, theirs)) if ours and theirs and ours is not theirs else None

    if not (plain := _best(rows, PLAIN)) or not plain.pairs() or len(rows) == 1:
        return None
    rivals = {"plain": plain, "class weights": _best(rows, CLASS_WEIGHTS), "threshold": _best(rows, THRESHOLD)}
    against = {name: rival for name, rival in rivals.items() if rival}
    cells = (
        (
            row.label,
            *(lead(row.pairs(), rival.pairs()) for rival in against.values()),
            lead(row.contrast[CONTRAST][2], plain.contrast[CONTRAST][2]),
            lead(row.natural, plain.natural),
        )
        for row in rows
        if row is not plain
    )
    caption = "Paired differences in points, with uncorrected 95% intervals. A contrast group is one cluster."
    if sum(row.kind == PLAIN for row in rows) > 1:
        caption += f" Plain is {plain.label}."
    columns = [
        *grouped(["Pair accuracy, against"], *against),
        *grouped(["Against plain"], METRICS[2], f"{natural} accuracy"),
    ]
    return Table.of(caption, ["Training", *columns], cells, "differences")


def _draw(rows: Sequence[Row], natural: str, split: str, canvas: Canvas) -> None:
    axes = canvas.subplots()
    for index, row in enumerate(rows):
        x, y = Spread.of(row.natural), Spread.of(row.contrast[split][0])
        assert x and y
        is_repair = row.kind not in (PLAIN, CLASS_WEIGHTS, THRESHOLD)
        style = {"color": COLOURS[index % len(COLOURS)], "markerfacecolor": None if is_repair else "white"}
        marker = MARKERS[index % len(MARKERS)]
        axes.errorbar(
            x.mean, y.mean, y.deviation, x.deviation, marker, label=wrapped(row.label, 30), elinewidth=0.8, **style
        )
    axes.set(xlabel=f"Accuracy on {natural} (%)", ylabel=f"Accuracy on {split} (%)")
    axes.grid()
    canvas.legend(loc="outside right upper", title="Open: no repair")
