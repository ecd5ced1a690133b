"""A plain table of every variant, so that any sweep has a report, and the explorer of their mistakes."""

from dataclasses import replace
from functools import lru_cache

from imsl.abductive.exhibits import measures, systems
from imsl.abductive.exhibits.measures import DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, DEV_FLIPS, TEST_ACCURACY
from imsl.abductive.exhibits.ranking import ranking
from imsl.report.caveats import caveats
from imsl.report.exhibit import BACKBONE, SPREAD, Exhibit, Rank, Summary, Table
from imsl.report.explorer import list_rows
from imsl.report.mistakes import mistakes
from imsl.report.variants import Setting, Variant
from imsl.report.wording import with_condition

MEASURES = [
    replace(measure, follows_training=True)
    for measure in (DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, DEV_FLIPS, TEST_ACCURACY)
]


def _by_label(setting: Setting) -> dict[str, Variant]:
    variants = {}
    for share in sorted({variant.fraction for variant in setting.variants}, reverse=True):
        own = [variant for variant in setting.variants if variant.fraction == share]
        for row in systems.rows(systems.present(own), own):
            assert row.variant
            label = f"{row.label} at {measures.percent(share)}" if share < 1 else row.label
            if row.variant.condition:
                label += f", trained and scored {with_condition(row.variant.condition)}"
            variants[label] = row.variant
    return variants


@lru_cache(maxsize=8)  # all the exhibits of a setting share it
def explorer(setting: Setting) -> str | None:
    lists = {
        m.list_name(variant): mistakes(f"{label} on {m.split}", variant, variant.predictions(m.file_of(variant)))
        for label, variant in _by_label(setting).items()
        for m in MEASURES
        if m.can_list_mistakes(variant)
    }
    return list_rows("Mistakes of", lists)


def exhibit(setting: Setting) -> Exhibit:
    variants = _by_label(setting)
    body = ((label, v.seeds_text, *(m.cell(v) for m in MEASURES), v.backbone) for label, v in variants.items())
    columns = [m.column(setting.variants, m.title.split(maxsplit=1)[1], m.split.capitalize()) for m in MEASURES]
    table = Table.of(f"{SPREAD} {measures.MEANINGS}", ["System", "Seeds", *columns, BACKBONE], body)
    question = "Which run is the most accurate?"
    unanswered = Summary(question, "None has finished with labelled dev examples.")
    summary = ranking(question, variants, MEASURES[0]) or unanswered
    return Exhibit(
        "runs",
        "All runs",
        measures.describe(setting, setting.variants),
        (table,),
        notes=tuple(caveats(setting.variants)),
        summary=replace(summary, rank=Rank.SECONDARY),
    )
