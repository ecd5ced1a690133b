"""What the page makes of an exhibit's sentences, terms and files. tests/browser looks at the result."""

import base64
import gzip
import re
from dataclasses import replace
from functools import partial
from html import unescape

import openpyxl
import pandas
import pytest

from imsl.api.comparing import compare
from imsl.conditions.condition import Condition
from imsl.data.tables.writing import write_rows
from imsl.errors import InputError
from imsl.report.exhibit import CONDITION, Exhibit, Summary, Table
from imsl.report.publish import write_report
from imsl.report.terms import condition_term
from imsl.report.wording import condition_title


@pytest.fixture
def page_of(tmp_path):
    return lambda *exhibits: write_report(exhibits, tmp_path, "A report").read_text("utf-8")


def terms_in(html):
    return [unescape(term) for term in re.findall("<dt>(.*?)</dt>", html)]


def held_file(html, name):
    return gzip.decompress(base64.b64decode(re.search(f'data-name="{name}" data-content="(.*?)"', html)[1]))


def test_a_term_is_explained_where_it_first_occurs_and_linked_to_from_later_sections(page_of):
    table = Table.of("The AUC of each.", ["Model", CONDITION, "Holm p"], [["B, trained under keep_30", "none", 0.5]])
    first = Exhibit("first", "First", "", (table,), summary=Summary("Which is best?", "B has the highest AUC."))
    second = Exhibit("second", "Second", "", (table,), notes=("12 silver pairs are dropped.",))
    opening, *sections = page_of(first, second).partition("<script>")[0].split("<details")
    assert terms_in(opening) == ["AUC"]
    assert set(terms_in(sections[0])) == {"Holm p", "trained under", "keep_30", "intact"}
    assert "Only the last 30% of the words are kept." in sections[0]
    assert terms_in(sections[1]) == ["silver and gold"]
    assert 'id="term-Holm-p"' in sections[0] and 'href="#term-Holm-p"' in sections[1]


def test_the_users_texts_and_names_bring_no_explanation(page_of):
    examples = Table.of("Some rows.", ["Example", "cluster"], [["A seed flips the AUC under partial.", "Holm"]], "rows")
    systems = Table.of("The best is AUC, on seed.", ["System", "flips"], [["AUC", 1]])
    exhibit = Exhibit(
        "mine",
        "Mine",
        "Data: seed.",
        (systems, replace(examples, quotes_data=True)),
        notes=("The 2 classes: flips, repair.", "cluster.csv was read with seed=3."),
        summary=Summary("Which is best on seed?", "AUC is."),
    )
    assert terms_in(page_of(exhibit)) == []


@pytest.mark.parametrize(
    "name",
    [
        "none",
        "partial",
        "swap_2",
        "remove",
        "shuffle",
        "sentence",
        "keep_30",
        "random",
        "shuffle_random",
        "substitute",
        "remove_obs1",
        "swap_both",
    ],
)
def test_a_built_in_condition_has_a_meaning_of_its_own(name):
    term = condition_term(condition_title(Condition.parse(name).name))
    assert term and ("random letters" in term.meaning) == name.endswith("random")


def test_backticks_make_code_but_a_users_text_stays_as_it_is(page_of):
    table = Table.of("The rows of `x`.", ["System", "Example"], [["`x`", "Say `hello`."]])
    html = page_of(Exhibit("mine", "Mine", "", (table,), notes=("`imsl preview <b>` shows <i>them.",)))
    assert "<code>imsl preview &lt;b&gt;</code> shows &lt;i&gt;them." in html
    assert html.count("<code>") == 1 and "The rows of `x`." in html and "Say `hello`." in html


def test_only_a_column_without_any_value_is_left_out_and_only_on_the_page(page_of, tmp_path):
    table = Table.of("Gains.", ["Model", "Flags", "Paper", "Gain"], [["A", "", None, 0.0], ["B", "", None, None]])
    html = page_of(Exhibit("mine", "Mine", "", (table,)))
    assert re.findall('scope="col".*?>(.*?)<', html) == ["Model", "Gain"]
    assert (tmp_path / "tables/mine.csv").read_text().startswith("Model,Flags,Paper,Gain")


def test_a_users_file_with_the_name_of_one_of_ours_is_not_linked_to_ours(page_of):
    files = {"rows.csv": partial(write_rows, rows=[{"a": 1}])}
    exhibit = Exhibit("mine", "Mine", "Data: other.csv.", notes=("See rows.csv, and not my-rows.csv.",), files=files)
    assert re.search(r"See <a [^>]*>rows.csv</a>, and not my-rows.csv\.", page_of(exhibit))
    assert "See rows.csv, and" in page_of(replace(exhibit, setting="Data: rows.csv."))


def test_a_report_of_ones_own_has_the_files_of_its_exhibits(page_of, tmp_path):
    tables = [pandas.DataFrame({"id": range(99), "correct": [n % every > 0 for n in range(99)]}) for every in (2, 9)]
    result = compare(*tables, names=["A", "B"])
    html = page_of(*result.exhibits)
    assert held_file(html, "differences.csv") == (tmp_path / "differences.csv").read_bytes()
    assert len(pandas.read_csv(tmp_path / "differences.csv")) == len(result.differences) > 5

    other = replace(compare(*tables, names=["C", "D"]).exhibits[0], name="other")
    with pytest.raises(InputError, match=r"Two exhibits have a file differences\.csv"):
        page_of(*result.exhibits, other)


def test_a_page_with_a_workbook_is_the_same_at_another_time(page_of, tmp_path, monkeypatch):
    exhibit = Exhibit("mine", "Mine", "", files={"rows.xlsx": partial(write_rows, rows=[{"a": 1}])})
    first = page_of(exhibit)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert page_of(exhibit) == first
    assert openpyxl.load_workbook(tmp_path / "rows.xlsx").properties.modified.year == 1980
