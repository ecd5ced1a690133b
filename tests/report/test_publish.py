import csv
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from imsl.errors import InputError
from imsl.report.exhibit import Column, Spread, Table
from imsl.report.publish import publish
from tests.report.examples import AWKWARD, BROWSER_FLAGS, EXHIBIT, SCRIPT


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return publish([EXHIBIT], tmp_path_factory.mktemp("report"), "A report").parent


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*.*")}


def test_every_file_is_the_same_the_second_time(output, tmp_path):
    publish([EXHIBIT], tmp_path, "A report")
    assert contents(tmp_path) == contents(output)
    assert set(contents(output)) == {
        "index.html",
        "report.md",
        *(f"figures/sample.{suffix}" for suffix in ("svg", "pdf", "png")),
        *(f"tables/{stem}.{suffix}" for stem in ("sample", "sample-verdicts") for suffix in ("md", "tex", "csv")),
    }


def test_csv_has_a_number_to_a_cell_and_no_formula(output):
    with (output / "tables/sample.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[1] == {
        "Name": "'=SUM(A1)",
        "Accuracy, measured": "81.234",
        "Accuracy, measured (sd)": "0.5",
        "Accuracy, paper": "",
        "Gain": "-1.5",
        "Gain (low)": "-3.25",
        "Gain (high)": "0.25",
        "p": "0.0002",
        "Setting": EXHIBIT.setting,
    }


def test_markdown_and_latex_keep_text_as_text(output):
    markdown = (output / "report.md").read_text(encoding="utf-8")
    assert r"| [bold]50%\_a\|b | 81.23 ± 0.50 | – | -1.50 [-3.25, +0.25] | \< 0.001 |" in markdown
    assert "<script>" not in markdown
    latex = (output / "tables/sample.tex").read_text(encoding="utf-8")
    assert r"{}[bold]50\%\_a|b & 81.23" in latex
    assert r"\oops" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(output, tmp_path):
    tables = "".join(file.read_text(encoding="utf-8") for file in output.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{tables}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("columns", [80, 120])
def test_the_terminal_keeps_every_number_whole(tmp_path, capsys, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    row = ("a long name " * 6, *(Spread(10.0 + index, 0.25) for index in range(12)))
    wide = Table("Wide.", (Column("Name"), *(Column(f"c{index}", "Group") for index in range(12))), (row,), "wide")
    publish([replace(EXHIBIT, tables=(*EXHIBIT.tables, wide), figures=())], tmp_path, "A report")
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= columns
    assert all(f"{10 + index}.00 ± 0.25" in printed for index in range(12))
    assert "[bold]50%_a|b" in printed
    assert "\x1b[2J" not in printed


def test_the_files_are_written_even_if_printing_ends_the_process(tmp_path, monkeypatch):
    monkeypatch.setattr("imsl.report.terminal.show", lambda *_: sys.exit(1))  # as rich does on a closed pipe
    with pytest.raises(SystemExit):
        publish([replace(EXHIBIT, figures=())], tmp_path, "A report")
    assert (tmp_path / "index.html").is_file()


def test_an_output_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="output: cannot write"):
        publish([EXHIBIT], tmp_path / "file", "A report")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_page_stands_alone_in_a_browser(output, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    alone = tmp_path / "index.html"
    shutil.copy(output / "index.html", alone)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 420, "height": 800})
        requests, messages = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.goto(alone.as_uri())

        assert page.title() == "A report"
        assert page.locator("tbody th").all_inner_texts()[:4] == list(AWKWARD[:4])
        assert page.locator(".verdict.supported p").first.inner_text() == f"Supported: {SCRIPT}"
        assert page.locator("img").evaluate("image => image.naturalWidth") > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.path().read_bytes() == (output / "tables/sample.csv").read_bytes()
        assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
        assert messages == []
