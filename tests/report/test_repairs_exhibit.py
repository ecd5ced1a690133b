"""`make reproduce-repair`, and the exhibit that it draws."""

import csv

import pytest

from imsl.data.runs import find_runs
from tests.report.explored import followed


def table(path):
    with path.open(encoding="utf-8") as stream:
        return {row["Training"]: row for row in csv.DictReader(stream)}


def test_the_exhibit_has_the_runs_figures_the_controls_and_their_differences(imsl, quick, tmp_path):
    lines = quick("data=snli_revised", "repair=none,class_weights,swap", "optimizer.lr=0.01", f"output={tmp_path}")
    assert imsl("reproduce", "experiment=repair", *lines) == 0
    report = tmp_path / "reports/repair"
    figures, leads = (table(report / f"tables/repairs{name}.csv") for name in ("", "-differences"))
    assert list(figures) == ["plain", "plain, threshold moved", "class_weights", "swap"]
    assert (report / "figures/repairs.svg").exists()
    for run in find_runs(tmp_path):
        row = figures[(run.config["repair"] or {}).get("name", "plain")]
        for key in ("test/accuracy", "contrast/accuracy", "contrast/pair_accuracy", "contrast_dev/ordered_share"):
            split, name = key.split("/")
            assert float(row[f"{split}, {name.replace('_', ' ')}"]) == pytest.approx(100 * run.metrics[key], abs=1e-3)

    def figure(row, column):
        return float(figures[row][column])

    assert (
        figure("plain", "contrast, pair accuracy (chance)"),
        figure("plain", "contrast, pair accuracy (constant)"),
    ) == (pytest.approx(100 / 27, abs=1e-3), 0)
    moved, order = "plain, threshold moved", "contrast, ordered share"
    assert figure(moved, order) == figure("plain", order)
    difference = float(leads["swap"]["Against plain, ordered share"])
    assert difference == pytest.approx(figure("swap", order) - figure("plain", order), abs=1e-3)

    run = find_runs(tmp_path)[0]
    sizes = {"test, accuracy": len(run.predictions("test")), "contrast, accuracy": len(run.predictions("contrast"))}
    sizes["contrast, pair accuracy"] = len({p.cluster for p in run.predictions("contrast")})
    for row, links in zip(figures, followed(report / "index.html", "repairs"), strict=True):
        assert len(links) == 7
        # A group with one of its three pairs in the wrong order is listed, but loses only a third.
        listed = len(links[3][1]) / sizes["contrast, pair accuracy"]
        assert listed / 3 - 1e-6 <= 1 - figure(row, order) / 100 <= listed + 1e-6
        for (column, size), (_, mistakes) in zip(sizes.items(), links, strict=False):
            assert figure(row, column) == pytest.approx(100 * (1 - len(mistakes) / size), abs=1e-3)
