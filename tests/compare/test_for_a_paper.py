"""The metric, names, pairs and slices of a comparison, and its LaTeX table."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas
import pytest
from sklearn.metrics import f1_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from imsl import InputError, compare
from imsl.data.metrics import auc
from imsl.report.chance import against_chance
from imsl.report.paired.macro_f1 import macro_f1_by_example
from tests.compare.logs import answers, marks
from tests.report.synthetic import write_run
from tests.tables import ODD_TEXTS, read

COLUMN = 219  # points, in the ACL's style
PAPER = r"""
\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{times,booktabs,graphicx}
\renewcommand{\resizebox}[3]{\sbox0{#3}\typeout{WIDTH \the\wd0}\usebox0}
\begin{document}Text.\input{table}\end{document}
"""


def guesses(labels, accuracy, seed):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(labels)) < accuracy, labels, rng.integers(3, size=len(labels)))


def test_macro_f1_is_that_of_scikit_learn_in_the_whole_and_in_each_slice():
    labels = np.random.default_rng(0).choice(3, 300, p=[0.7, 0.2, 0.1])
    first, second, part = guesses(labels, 0.3, 1), guesses(labels, 0.8, 2), np.arange(300) % 2
    result = compare(answers(labels, first, part=part), answers(labels, second), metric="macro_f1", by="part")
    expected = [f1_score(labels, own, average="macro") for own in (first, second)]
    assert result.systems["value"].tolist() == pytest.approx(expected)
    assert result.systems["verdict"].tolist() == ["baseline", "better"]
    assert result.slices["value"].iloc[-1] == pytest.approx(f1_score(labels[1::2], second[1::2], average="macro"))


def test_the_values_of_a_macro_f1_vary_as_the_jackknife_does():
    labels = np.array([0] * 12 + [1] * 7 + [2])
    given = guesses(labels, 0.5, 0)
    without_each = [f1_score(np.delete(labels, n), np.delete(given, n), average="macro") for n in range(20)]
    assert macro_f1_by_example(labels, given, 3).var(ddof=1) / 20 == pytest.approx(19 * np.var(without_each))


def test_a_macro_f1_with_a_rare_class_is_doubted():
    labels = ["common"] * 37 + ["rare"] * 3
    result = compare(answers(labels, labels), answers(labels, ["common"] * 40), metric="macro_f1")
    assert "The class rare has only 3 examples" in result.latex
    with pytest.raises(InputError, match="needs each example's answer"):
        compare(answers(labels, labels), marks(5), metric="macro_f1")


def test_runs_are_compared_by_auc_and_by_a_metric_of_which_less_is_better(tmp_path):
    runs = write_run(tmp_path), write_run(tmp_path, "roberta", skill=0.0)
    expected = [auc(run.predictions("test")).mean() for run in runs]
    assert compare(*runs, metric="auc").systems["value"].tolist() == pytest.approx(expected)
    steady = compare(*runs, metric="flip_rate").systems.loc["roberta"]
    assert steady["difference"] < 0 and steady["verdict"] == "better"


def test_the_test_against_chance_is_that_of_the_other_reports(tmp_path):
    run = write_run(tmp_path, skill=0.15)
    ours = compare(run, write_run(tmp_path, "roberta"))._contest.entrants[0].chance_test
    theirs = against_chance([run.predictions("test")], has_classes=False)
    assert (ours.chance, ours.p_value) == pytest.approx((theirs.chance, theirs.p_value))


def test_all_pairs_are_corrected_together_and_give_ranges_of_ranks():
    tables = [marks(right, count=100) for right in (50, 90, 52, 10)]
    result = compare(*tables, names=list("ABCD"), pairs="all")
    assert result.systems[["best_rank", "worst_rank"]].to_numpy().tolist() == [[2, 3], [1, 1], [2, 3], [4, 4]]

    gains = (100 * result.pairs["difference"]).round()
    plain = [mcnemar([[0, gain], [0, 0]], exact=False, correction=False).pvalue for gain in gains]
    assert result.pairs["holm_p"].tolist() == pytest.approx(multipletests(plain, method="holm")[1], rel=1e-4)
    assert result.systems.loc["D", ["difference", "verdict"]].tolist() == [pytest.approx(-0.4), "worse"]
    assert re.findall(r"^(\w) & .* & (\S+) \\\\", result.latex, re.MULTILINE)[:2] == [
        ("B", "1"),
        ("C", r"2{\textendash}3"),
    ]


def test_a_column_of_clusters_widens_the_intervals():
    tables = marks(20, passage=np.arange(40) // 10), marks(30)
    assert compare(*tables).systems["verdict"].iloc[1] == "better"
    assert compare(*tables, cluster="passage").systems["verdict"].iloc[1] == "no clear difference"


def test_slices_are_in_natural_order_and_may_have_one_example():
    levels = ["level 10"] * 38 + ["level 2", None]
    slices = compare(marks(20, level=levels), marks(39), by="level").slices
    assert slices["slice"].unique().tolist() == ["(none)", "level 2", "level 10"]
    with pytest.raises(InputError, match="describes the examples, and not one system's answers"):
        compare(marks(20, level=levels), marks(39, level="easy"), by="level")


@pytest.mark.parametrize("names", ["[Base,Ours (large)]", "Base,Ours (large)", "{second:'Ours (large)',first:Base}"])
def test_rows_take_the_names_that_are_typed(imsl, tmp_path, capsys, names):
    for name, right in (("first", 10), ("second", 30)):
        marks(right).to_csv(tmp_path / f"{name}.csv", index=False)
    assert imsl("compare", tmp_path, f"names={names}", "baseline=Ours", f"output={tmp_path / 'out'}") == 0
    rows = read(tmp_path / "out/tables/comparison.csv")
    verdicts = {row["System"]: row["Against the baseline, verdict"] for row in rows}
    assert verdicts == {"Base": "worse", "Ours (large)": "baseline"}
    assert "Base is first; Ours (large) is second." in capsys.readouterr().out


@pytest.mark.parametrize(
    "options, message",
    [
        ({"names": ["A"]}, "names has 1 for 2 systems"),
        ({"names": ["A", "A"]}, "a name of its own"),
        ({"names": {"table": "A"}}, "names=table is part of 2 rows' names"),
        ({"metric": "acuracy"}, "Did you mean accuracy"),
        ({"pairs": "every"}, "pairs"),
        ({"split": "dev"}, "split has no effect"),
    ],
)
def test_a_mistaken_key_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(marks(10), marks(30), **options)


def test_a_misspelt_key_gets_a_hint_at_one_that_exists(imsl, capsys):
    assert imsl("compare", "a.csv", "b.csv", "metrics=acc") == 2
    assert "Did you mean metric?" in capsys.readouterr().err


def test_ensembles_are_rows_only_when_asked_for(tmp_path):
    runs = [write_run(tmp_path, system, seed=seed) for system in ("imsl", "roberta") for seed in (0, 1)]
    assert compare(runs).systems.index.tolist() == ["imsl", "roberta"]
    with_ensembles = compare(runs, ensemble=True, names=["A", "B"])
    assert with_ensembles.systems.index.tolist() == ["A", "A, ensemble", "B", "B, ensemble"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_table_fits_one_column_without_shrinking_and_keeps_names_as_text(tmp_path):
    systems = ("imsl", "roberta", "bert", "gpt", "l2r2", "mhka")
    runs = [write_run(tmp_path, name, seed=seed, skill=n - 2) for n, name in enumerate(systems) for seed in (0, 1)]
    names = ["A long name of a model, with_its/settings=and_more_of_them", *ODD_TEXTS]
    latex = compare(runs, names=names).latex
    assert latex.count(r"\begin{tabular}") == 1 and r"\begin{table}" in latex and r"100\% of a\_b" in latex

    (tmp_path / "table.tex").write_text(latex)
    (tmp_path / "paper.tex").write_text(PAPER)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert float(re.search(r"WIDTH ([\d.]+)pt", done.stdout)[1]) <= COLUMN


@pytest.mark.parametrize("models", [[], ["models=[some-model]"]])
def test_the_folder_of_other_commands_is_refused_with_the_key_of_this_one(imsl, capsys, models):
    assert imsl("compare", "a.csv", "b.csv", *models, "report=out") == 2
    assert "output=FOLDER" in capsys.readouterr().err


def table_named(name, result):
    return next(table for table in result.exhibits[0].tables if table.name == name)


def test_the_page_says_who_is_right_where_the_systems_differ():
    # They agree on the first two. Of the other four, the first system gets one, the second two, and neither one.
    result = compare(answers("aaaaaa", "ababbb"), answers("aaaaaa", "abbaac"), names=["First", "Second"])
    table = table_named("right", result)
    assert table.caption == "How many of the 4 examples on which the systems differ each gets right."
    assert table.rows == (("First", 1, 25), ("Second", 2, 50))


def test_a_metric_that_is_no_accuracy_is_not_said_to_count_right_answers(tmp_path):
    result = compare(write_run(tmp_path), write_run(tmp_path, "roberta"), metric="flip_rate")
    assert table_named("right", result).caption.startswith("Share of flipped answers in percent, on the ")


def test_other_metrics_have_plain_titles_and_are_explained(tmp_path):
    figures = {"test/centred_auc": 0.5, "test/flip_rate": 0.5}
    runs = [replace(write_run(tmp_path, system), metrics=figures) for system in ("imsl", "roberta")]
    table = table_named("metrics", compare(*runs))
    assert [column.title for column in table.columns] == ["System", "Centred AUC", "Share of flipped answers"]
    assert "An answer is flipped if" in table.caption


def test_the_slices_of_one_system_are_not_compared_with_itself():
    seeds = pandas.concat([marks(10, seed=seed, half=[n // 20 for n in range(40)]) for seed in (0, 1)])
    answer = compare(seeds, by="half").exhibits[1].summary.answer
    assert answer.startswith("Over 2 slices, its ") and answer.endswith("ranges from 0.0% to 50.0%.")
