"""The exhibit of repairs: what each gains on the contrast set, what it costs on the natural one, and the controls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure as Canvas

from imsl.data.contrast import all_right, ordered_share
from imsl.data.doubts import DOUBT
from imsl.report.caveats import caveats
from imsl.report.comparison import in_order_of_running, labelled_file, repair_name
from imsl.report.context_use.grades import FEWEST_CLUSTERS
from imsl.report.exhibit import SPREAD, Cell, Column, Exhibit, Figure, Interval, Linked, Spread, Table
from imsl.report.explorer import list_rows, to_list
from imsl.report.figures import COLOURS, MARKERS, wrapped
from imsl.report.mistakes import has_texts, mistakes
from imsl.report.repair_rows import (
    CLASS_WEIGHTS,
    CONTRAST,
    CONTRAST_DEV,
    CONTROLS,
    PLAIN,
    THRESHOLD,
    RepairRow,
    best_of,
    difference_of,
)
from imsl.report.repair_summary import repairs_summary
from imsl.report.statistics import Sample
from imsl.report.threshold import MOST_CLASSES, best_offsets, shifted
from imsl.report.variants import SCORING, Setting, Variant, label_variants
from imsl.report.wording import counted

NO_CONTRAST = (
    "Only a contrast set shows what a repair gains: name one as data.contrast_path. "
    "Under cross-validation, its figures are stored with each fold's run."
)
METRICS = ("accuracy", "pair accuracy", "ordered share")
# What a list behind each of them holds, and by which metric of a group.
MISTAKES = {"mistakes": None, "groups with a mistake": all_right, "groups in the wrong order": ordered_share}


def repairs_exhibit(setting: Setting) -> Exhibit | None:
    variants = _trained_variants(setting)
    if not any(repair_name(v) or v.predictions(CONTRAST) or v.predictions(CONTRAST_DEV) for v in variants):
        return None
    natural = labelled_file(variants[0], ("test", "dev")) or "test"
    labels, rows = label_variants(variants, lambda variant: repair_name(variant) or PLAIN), []
    for variant in variants:
        files = {name: variant.predictions(name) for name in (natural, CONTRAST, CONTRAST_DEV)}
        rows.append(RepairRow.of(labels[variant], repair_name(variant) or PLAIN, variant, files, natural))
    baselines = [row for row in rows if row is best_of(rows, PLAIN, row)]
    rows += filter(None, (_with_threshold_moved(plain, natural) for plain in baselines))
    rows.sort(key=lambda row: CONTROLS.index(row.kind) if row.kind in CONTROLS else len(CONTROLS))

    splits = [split for split in (CONTRAST, CONTRAST_DEV) if any(row.pairs(split) for row in rows)]
    tables = [_figures_table(rows, natural, splits), *filter(None, [_leads_table(rows, natural)])]
    shown = splits[0] if splits else CONTRAST
    drawn = [row for row in rows if row.natural and row.pairs(shown)]
    caption = (
        f"Accuracy on {natural} against accuracy on {shown}. Open marks are plain training and the controls. "
        "The bars are standard deviations over seeds."
    )
    figures = [Figure(caption, partial(_draw, drawn, natural, shown), (5.0, 3.3 + 0.09 * len(drawn)))] if drawn else []
    about = replace(setting, scale=variants[0].config["scale"]).describe(variants, [setting.data_label])
    notes = caveats([v for v in setting.variants if v in variants or not v.finished])
    notes += [] if splits else [NO_CONTRAST]
    groups = drawn[0].group_count(shown) if drawn else 0
    if 0 < groups < FEWEST_CLUSTERS:
        notes.append(f"{DOUBT}The split {shown} has only {counted(groups, 'group')}, which is too few to judge by.")
    summary = repairs_summary(setting.data_label, drawn, natural, shown) if drawn else None
    explorer = _explorer(rows, natural, splits)
    return Exhibit(
        "", "Repairs", about, tuple(tables), tuple(figures), notes=tuple(notes), explorer=explorer, summary=summary
    )


def _trained_variants(setting: Setting) -> list[Variant]:
    """Those trained on intact input. Of several that are one model, the one with most seeds and predictions."""
    trained = [v for v in in_order_of_running(setting.variants) if v.record.get("training") and not v.condition]
    fullest = sorted(trained, key=lambda v: (-len(v.finished), not v.predictions(CONTRAST_DEV)))

    def is_twin(one: Variant, other: Variant) -> bool:
        # Equal configs of two variants differ in something else, such as a model's revision.
        return one is other or (one.config != other.config and one.matches(other, SCORING))

    return [v for v in trained if v is next(other for other in fullest if is_twin(v, other))]


def _with_threshold_moved(plain: RepairRow, natural: str) -> RepairRow | None:
    variant = plain.variant
    if not plain.pairs(CONTRAST_DEV) or not 2 <= len(variant.classes) <= MOST_CLASSES:
        return None
    offsets = {seed: best_offsets(predictions) for seed, predictions in variant.predictions(CONTRAST_DEV).items()}
    files = {
        name: {seed: shifted(predictions, offsets[seed]) for seed, predictions in variant.predictions(name).items()}
        for name in (natural, CONTRAST, CONTRAST_DEV)
    }
    return RepairRow.of(f"{plain.label}, threshold moved", THRESHOLD, variant, files, natural)


def _figures_table(rows: Sequence[RepairRow], natural: str, splits: Sequence[str]) -> Table:
    caption = (
        f"{SPREAD} Pair accuracy is the share of groups that are wholly right. The ordered share is that of pairs "
        "whose scores are in the right order, which no threshold can change."
    )
    if any(row.kind == THRESHOLD for row in rows):
        caption += f" The threshold is the best one for the pairs of {CONTRAST_DEV}, which flatters it there."
    cells = ((row.label, row.variant.seeds_text, *_cells(row, natural, splits)) for row in rows)
    columns: list[str | Column] = ["Training", "Seeds"]
    for split in (natural, *splits):
        baselines = next(filter(None, (row.variant.baselines(split) for row in rows)), None)
        columns.append(Column.of_accuracy(METRICS[0], split, baselines))
        if split in splits:
            guessing = next(row for row in rows if row.pairs(split)).pair_baselines(split)
            columns += [Column.of_accuracy(METRICS[1], split, guessing), Column(METRICS[2], split, "highest")]
    return Table.of(caption, columns, cells)


def _figures(row: RepairRow, natural: str, splits: Sequence[str]) -> Iterator[tuple[Sample | None, str, str]]:
    """In the order of the table, each with its split and the kind of mistakes that lower it."""
    yield row.natural, natural, "mistakes"
    for split in splits:
        yield from ((sample, split, kind) for sample, kind in zip(row.contrast[split], MISTAKES, strict=True))


def _cells(row: RepairRow, natural: str, splits: Sequence[str]) -> Iterator[Cell | Linked]:
    for sample, split, kind in _figures(row, natural, splits):
        cell = Spread.of(sample)
        yield to_list(cell, _list_name(row, split, kind)) if has_texts(row.files[split]) else cell


def _list_name(row: RepairRow, split: str, kind: str) -> str:
    return f"{row.label} on {split}: {kind}"


def _explorer(rows: Sequence[RepairRow], natural: str, splits: Sequence[str]) -> str | None:
    lists = {
        (name := _list_name(row, split, kind)): mistakes(name, row.variant, row.files[split], MISTAKES[kind])
        for row in rows
        for sample, split, kind in _figures(row, natural, splits)
        if sample and has_texts(row.files[split])
    }
    return list_rows("Examples", lists)


def _leads_table(rows: Sequence[RepairRow], natural: str) -> Table | None:
    def lead(row: RepairRow, kind: str, sample_of: Callable[[RepairRow], Sample | None]) -> Interval | None:
        rival = best_of(rows, kind, row)
        difference = difference_of(sample_of(row), sample_of(rival)) if rival and rival is not row else None
        return Interval.of(difference) if difference else None

    titles = {PLAIN: "plain", CLASS_WEIGHTS: "class weights", THRESHOLD: "threshold"}
    measures: dict[Column, tuple[str, Callable[[RepairRow], Sample | None]]] = {
        **{Column(f"over {title}", "Lead in pair accuracy"): (kind, RepairRow.pairs) for kind, title in titles.items()},
        Column(METRICS[2], "Against plain"): (PLAIN, lambda row: row.contrast[CONTRAST][2]),
        Column(f"{natural} accuracy", "Against plain"): (PLAIN, lambda row: row.natural),
    }
    others = [row for row in rows if row is not best_of(rows, PLAIN, row)]
    every = {column: [lead(row, *measure) for row in others] for column, measure in measures.items()}
    if not (columns := {column: cells for column, cells in every.items() if any(cells)}):
        return None
    caption = "Paired differences in points, with uncorrected 95% intervals. A contrast group is one cluster."
    if sum(row.kind == PLAIN for row in rows) > 1:
        caption += f" Each row meets the control on its own model and data that is best on {CONTRAST_DEV}."
    cells = zip([row.label for row in others], *columns.values(), strict=True)
    return Table.of(caption, ["Training", *columns], cells, "differences")


def _draw(rows: Sequence[RepairRow], natural: str, split: str, canvas: Canvas) -> None:
    axes = canvas.subplots()
    for index, row in enumerate(rows):
        x, y = Spread.of(row.natural), Spread.of(row.contrast[split][0])
        assert x and y
        is_repair = row.kind not in CONTROLS
        style = {"color": COLOURS[index % len(COLOURS)], "markerfacecolor": None if is_repair else "white"}
        marker = MARKERS[index % len(MARKERS)]
        axes.errorbar(
            x.mean, y.mean, y.deviation, x.deviation, marker, label=wrapped(row.label, 26), elinewidth=0.8, **style
        )
    axes.set(xlabel=f"Accuracy on {natural} (%)", ylabel=f"Accuracy on {split} (%)")
    axes.grid()
    canvas.legend(loc="outside upper center", ncols=2)
