"""Follows the tutorial with the model that it names, from the hub, and checks each result that it promises."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from imsl.data.runs import find_runs
from tests.manual.pages import ROOT, blocks_of
from tests.manual.reader import Reader

TUTORIAL = ROOT / "docs/tutorial.md"
BLOCKS = blocks_of(TUTORIAL)


def table(path):
    with Path(path).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def followed(imsl, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        Reader(imsl, patch, tmp_path_factory.mktemp("tutorial"), models={}).follow(TUTORIAL)
        yield


def test_the_files_that_it_names_are_there(followed):
    named = re.findall(r"`((?:audit|tutorial|comparison|paper)/\S+\.\w+)`", TUTORIAL.read_text(encoding="utf-8"))
    assert len(named) == 6 and [name for name in named if not Path(name).is_file()] == []


def test_the_audit_finds_that_the_idiom_alone_gets_nine_in_ten(followed):
    findings = json.loads(Path("audit/audit.json").read_text())["findings"]
    assert "phrase only" in findings[0]["message"] and 0.85 < findings[0]["count"] / findings[0]["total"] < 0.95
    assert "duplicates" in [finding["check"] for finding in findings]


def test_the_model_hardly_reads_the_sentence(followed):
    rows = [row for row in table("tutorial/reports/diagnosis/diagnosis.csv") if row["changed_share"]]
    assert sum(float(row["changed_share"]) for row in rows) / len(rows) < 0.1


def test_both_models_get_nine_in_ten_and_do_not_differ_clearly(followed):
    whole, partial = table("comparison/tables/comparison.csv")
    assert all(85 < float(row["Accuracy, measured"]) < 95 for row in (whole, partial))
    assert partial["Against the baseline, verdict"] == "no clear difference"


def test_the_repair_gets_more_pairs_right_at_a_price(followed):
    with_contrast = [run for run in find_runs("repaired") if "contrast/pair_accuracy" in run.metrics]
    plain, repaired = (run.metrics for run in sorted(with_contrast, key=lambda run: bool(run.config["repair"])))
    assert plain["contrast/pair_accuracy"] < 1 / 3 and repaired["contrast/pair_accuracy"] > 2 / 3
    assert repaired["test/accuracy"] < plain["test/accuracy"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_are_typeset_with_the_packages_that_it_names(followed):
    (preamble,) = (block.code for block in BLOCKS if block.language == "latex")
    tables = r"\input{comparison/tables/comparison.tex} \input{paper/tables/repairs.tex}"
    Path("mine.tex").write_text(rf"\documentclass{{article}} {preamble} \begin{{document}} {tables} \end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "mine.tex"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
