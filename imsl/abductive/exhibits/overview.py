"""A plain table of every variant, so that any sweep has a report."""

from imsl.abductive.exhibits import measures, systems
from imsl.abductive.exhibits.measures import DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, DEV_FLIPS, TEST_ACCURACY
from imsl.report.exhibit import SPREAD, Column, Exhibit, Table
from imsl.report.variants import Setting, caveats

MEASURES = (DEV_ACCURACY, DEV_AUC, DEV_CENTRED_AUC, DEV_FLIPS, TEST_ACCURACY)


def exhibit(setting: Setting) -> Exhibit:
    body = []
    for share in sorted({variant.fraction for variant in setting.variants}, reverse=True):
        variants = [variant for variant in setting.variants if variant.fraction == share]
        for row in systems.rows(systems.present(variants), variants):
            label = f"{row.label} at {measures.percent(share)}" if share < 1 else row.label
            if row.variant and row.variant.condition:
                label += f", trained under {row.variant.condition} and scored intact"
            body.append((label, row.seeds, *(measure.spread(row.variant) for measure in MEASURES), row.backbone))
    columns = [Column(measure.title.split(maxsplit=1)[1], measure.split.capitalize()) for measure in MEASURES]
    table = Table.of(SPREAD, ["System", "Seeds", *columns, "Backbone"], body)
    notes = tuple(caveats(setting.variants))
    return Exhibit("runs", "All runs", measures.describe(setting, setting.variants), (table,), notes=notes)
