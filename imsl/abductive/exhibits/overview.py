"""A plain table of every variant, so that any sweep has a report."""

from collections import defaultdict

from imsl.abductive.exhibits import measures, systems
from imsl.report.exhibit import SPREAD, Column, Exhibit, Table
from imsl.report.variants import Setting, caveats

MEASURES = (
    measures.DEV_ACCURACY,
    measures.DEV_AUC,
    measures.DEV_CENTRED_AUC,
    measures.DEV_FLIPS,
    measures.TEST_ACCURACY,
)


def exhibit(setting: Setting) -> Exhibit:
    by_share = defaultdict(list)
    for variant in setting.variants:
        by_share[variant.fraction].append(variant)
    body = tuple(
        (
            row.label + (f" at {measures.percent(share)}" if share < 1 else ""),
            row.seeds,
            *(measure.spread(row.variant) for measure in MEASURES),
            row.backbone,
        )
        for share, variants in sorted(by_share.items(), reverse=True)
        for row in systems.rows(systems.present(variants), variants)
    )
    columns = [Column(measure.title.split(maxsplit=1)[1], measure.split.capitalize()) for measure in MEASURES]
    table = Table(SPREAD, (Column("System"), Column("Seeds"), *columns, Column("Backbone")), body)
    notes = tuple(caveats(setting.variants))
    return Exhibit("runs", "All runs", measures.describe(setting, setting.variants), (table,), notes=notes)
