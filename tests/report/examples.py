"""An exhibit full of text that some format would take for a command."""

from imsl.report.claims import Claim, Comparison, judge
from imsl.report.estimates import Estimate
from imsl.report.exhibit import Column, Exhibit, Figure, Interval, PValue, Spread, Table

BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SCRIPT = "<script>document.title='ran'</script>"
AWKWARD = (SCRIPT, "=SUM(A1)", "[bold]50%_a|b", r"$\oops$ ${oc.env:HOME}", "\x1b[2Jγ")

TABLE = Table(
    "A caption with 5% & more.",
    (Column("Name"), Column("measured", "Accuracy"), Column("paper", "Accuracy"), Column("Gain"), Column("p")),
    tuple((text, Spread(81.234, 0.5), None, Interval(-1.5, -3.25, 0.25), PValue(0.0002)) for text in AWKWARD),
)
EXHIBIT = Exhibit(
    "sample",
    f"Title {SCRIPT}",
    r"Scale: demo. Backbone: $\oops$.",
    (TABLE,),
    (Figure(f'A "line" {SCRIPT}', lambda canvas: canvas.subplots().plot([1, 2]), (3, 2)),),
    tuple(judge([Claim("a", SCRIPT, (Comparison(SCRIPT, Estimate(0.1, ((1e-4, 99),), True)),)), Claim("b", "Other.")])),
    (SCRIPT,),
)


def rows_of(table):
    """Each row, by the full titles of the columns."""
    return [dict(zip((column.full_title for column in table.columns), row, strict=True)) for row in table.rows]
