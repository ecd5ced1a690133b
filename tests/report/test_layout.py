"""What a reader sees: the marks in a table, LaTeX that fits, vector figures, and each note once."""

import csv
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas
from matplotlib.text import Text

from context_probe import exhibits as context
from imsl.abductive import exhibits as abductive
from imsl.report.baselines import Baselines
from imsl.report.dots import dot_plot
from imsl.report.exhibit import CONDITION, Column, Exhibit, Interval, Rank, Spread, Summary, Table
from imsl.report.figures import STYLE
from imsl.report.layout import TableLayout
from imsl.report.outline import Outline
from imsl.report.publish import publish, write_report
from tests.context_probe.exhibits.synthetic import write_whole_study
from tests.report.examples import EXHIBIT
from tests.report.synthetic import write_every_sweep

ROWS = [("A", "none", 70.0), ("B", "none", 48.6), ("A", "remove", 60.001), ("B", "remove", 60.0), ("A", "x", 99.0)]
TABLE = Table.of(
    "Accuracy.",
    ["System", CONDITION, Column.of_accuracy("Accuracy", "", Baselines(50.0, 54.4))],
    [(name, condition, Spread(mean, None)) for name, condition, mean in ROWS],
    blocks=[row[1] for row in ROWS],
)
# The ACL's page, columns and font.
PREAMBLE = (
    r"\documentclass[11pt,twocolumn,a4paper]{article}\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}"
    r"\usepackage{times,booktabs,graphicx}\usepackage[T1]{fontenc}\renewcommand{\resizebox}[3]{#3}\begin{document}"
)


@pytest.fixture(scope="module")
def both_papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    ranking = write_every_sweep(folder / "abductive", (0, 1), dev=60, test=60, backbone="owner/a-long_model-name-v3")
    names = [f"context-{name}" for name in ("table1", "table8", "table9", "grid", "claims", "conditions")]
    idioms = [run for run in write_whole_study(folder / "context") if run.config["data"]["name"] != "flute"]
    exhibits = [*abductive.build(ranking), *context.CATALOGUE.draw(idioms, names), EXHIBIT]
    return write_report(exhibits, folder / "report", "Both").parent, exhibits


def test_the_best_of_comparable_rows_is_marked_and_a_tie_of_all_is_not():
    layout = TableLayout(TABLE)
    assert [(row[2].text, row[2].is_best) for row in layout.body] == [
        *(("70.00", True), ("48.60†", False)),
        *(("60.00", False), ("60.00", False), ("99.00", False)),
    ]


def test_every_format_has_the_marks_the_baselines_and_the_data(tmp_path):
    write_report([Exhibit("t", "Table 3: all systems", "Data: a sample.", (TABLE,))], tmp_path, "Mine")
    markdown, latex = ((tmp_path / f"tables/t.{ending}").read_text("utf-8") for ending in ("md", "tex"))
    assert "| A | intact | **70.00** |" in markdown and "| The best constant answer |  | 54.40 |" in markdown
    assert r"A & intact & \textbf{70.00} \\" in latex and r"Chance &  & 50.00 \\" in latex
    assert re.search(r"\\begin\{table\}.*\\caption\{All systems\. Accuracy\. .* Data: a sample\.\}", latex, re.DOTALL)
    with (tmp_path / "tables/t.csv").open(encoding="utf-8") as stream:
        first = next(csv.DictReader(stream))
    assert list(first.values()) == ["A", "none", "70.0", "", "50.0", "54.4", "Data: a sample."]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_table_fits_a_two_column_paper_without_shrinking(both_papers, tmp_path):
    tables = r"\clearpage ".join(file.read_text("utf-8") for file in sorted(both_papers[0].glob("tables/*.tex")))
    (tmp_path / "paper.tex").write_text(f"{PREAMBLE}\n{tables}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout
    too_wide = [points for points in re.findall(r"Overfull .hbox \(([\d.]+)pt", result.stdout) if float(points) > 10]
    assert not too_wide and "Float too large" not in result.stdout


def test_figures_are_vectors_throughout(both_papers):
    files = {file.stem: file.read_text("utf-8") for file in both_papers[0].glob("figures/*.svg")}
    assert {"figure7", "context-grid-impli"} < set(files) and not [name for name in files if "<image" in files[name]]


def test_no_label_is_smaller_than_seven_and_a_half_points(both_papers):
    for stem, (figure, _) in Outline("", both_papers[1]).figures.items():
        with rc_context(STYLE):
            figure.draw(canvas := Canvas())
            assert min(text.get_fontsize() for text in canvas.findobj(Text)) >= 7.5, stem


def test_a_long_dot_plot_keeps_the_first_row_and_the_best():
    rows = {f"row {n}": [Interval(n, n - 1, n + 1)] for n in range(40)}
    dot_plot("", rows, None, ["measured"]).draw(canvas := Canvas())
    assert [text.get_text() for text in canvas.axes[0].get_yticklabels()] == [f"row {n}" for n in (0, *range(25, 40))]


def test_each_note_stands_once(both_papers):
    folder, exhibits = both_papers
    page = unescape((folder / "index.html").read_text("utf-8"))
    notes = [note.removeprefix("Stand-in: ") for exhibit in exhibits[:-1] for note in exhibit.all_notes]
    assert len(notes) > 1.5 * len(set(notes))
    assert {note: count for note in notes if (count := page.count(f"{note}</")) != 1} == {}


def test_the_terminal_gets_the_first_answer_its_table_and_a_line_for_each_equal_one(tmp_path, capsys):
    def exhibit(name, rank):
        summary = Summary(f"Question {name}?", f"Answer {name}.", rank=rank)
        tables = (replace(TABLE, caption=f"Table {name}."),)
        return Exhibit(name, name, "Data.", tables, notes=(f"Stand-in: {name}.", "A remark."), summary=summary)

    ranks = {"a": Rank.DETAIL, "b": Rank.MAIN, "c": Rank.MAIN, "d": Rank.SECONDARY}
    publish([exhibit(*item) for item in ranks.items()], tmp_path, "Mine")
    printed = capsys.readouterr().out
    assert re.findall(r"(?:Question|Answer|Table|Stand-in:) \w", printed) == [
        *("Question b", "Answer b", "Table b", "Stand-in: b", "Question c", "Answer c")
    ]
    assert "Answer c. These runs use stand-ins" in printed
