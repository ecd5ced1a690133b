"""The report, the audit and the diagnosis, on a desktop and on a phone."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from context_probe.exhibits import CATALOGUE
from imsl.abductive import exhibits as abductive
from imsl.report.publish import write_report
from tests import known_truth
from tests import made_up_models as made_up
from tests.context_probe.exhibits.synthetic import right_unless, write_run
from tests.report import synthetic
from tests.report.examples import AWKWARD, EXHIBIT, SCRIPT

UNFOLD = "document.querySelectorAll('details').forEach((part) => (part.open = true))"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    answers = {"bart": right_unless(none=6, remove=30), "pier": right_unless(none=20, remove=18)}
    runs = [write_run(folder / "runs", system, "impli", answer) for system, answer in answers.items()]
    runs.append(write_run(folder / "runs", answer=answers["bart"], trained="remove"))
    names = [f"context-{name}" for name in ("table8", "figure2", "figure6", "seen", "grid", "claims", "conditions")]
    return write_report(CATALOGUE.draw(runs, names), folder, "The context study")


@pytest.fixture(scope="module")
def audit(imsl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    rows = known_truth.rows(400, phrase_agrees=0.95, cue_agrees=1, seed=0)
    file = known_truth.write(folder / "mine.csv", [*rows, *rows[:3]])
    assert imsl("audit", "data=texts", f"data.path={file}", f"output={folder / 'audit'}") == 0
    return folder / "audit/index.html"


@pytest.fixture(scope="module")
def diagnosis(imsl, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("diagnosis")
    data = known_truth.corpus(folder, phrase_agrees=0.97, cue_agrees=1)
    recipe = "system=phrase tuning.method=full optimizer.lr=2e-3 trainer.max_epochs=3 batch.size=32 partial.folds=2"
    assert imsl("diagnose", *quick(*data, *recipe.split(), f"output={folder / 'runs'}")) == 0
    return folder / "runs/reports/diagnosis/index.html"


@pytest.fixture(scope="module")
def table3(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table3")
    runs = [
        synthetic.write_run(folder / "runs", system, seed=seed, has_texts=True)
        for system in synthetic.SYSTEMS
        for seed in (0, 1)
    ]
    return write_report(abductive.build(runs, ["table3"]), folder, "Table 3")


@pytest.fixture(scope="module")
def comparison(imsl, diagnosis):
    assert imsl("compare", diagnosis.parents[2], f"output={diagnosis.parents[1] / 'comparison'}") == 0
    return diagnosis.parents[1] / "comparison/index.html"


@pytest.fixture(scope="module")
def passages(imsl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("passages")
    rows = [row | {"context": f"{row['context']} {SCRIPT}"} for row in made_up.questions(40, 0)]
    data = ["data=questions", f"data.path={made_up.write(folder / 'marbles.jsonl', rows)}", "system=predictor"]
    lines = [*data, "logger=csv", f"output={folder}"]
    reader = "tests.made_up_models.open_reader"
    assert imsl("diagnose", *lines, f"models=[{reader},tests.made_up_models.open_reciter]") == 0
    assert imsl("attribute", *lines, f"model={reader}_with_probabilities") == 0
    return folder / "reports/diagnosis/index.html"


def test_an_answer_in_words_is_shown_beside_the_label_of_its_own_passage(visit, passages):
    page = visit(passages, "#diagnosis-explorer?model=open_reciter&condition=substitute&answers=same&search=b0x1%3F")
    intact, substituted = (page.locator(".side").nth(place) for place in (0, 1))
    known = made_up.number_for("How many marbles are in box b0x1?")
    expect(intact.locator(".answer")).to_have_text(f"The model says “{known}”. That matches the label.")
    new = made_up.number_in(substituted.locator("dd").first.inner_text(), "")
    expect(substituted.locator(".answer")).to_have_text(f"The model says “{known}”. The label is “{new}”.")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_an_attribution_opens_on_its_shaded_sentences(visit, passages, theme):
    page = visit(passages.parents[1] / "attribution/index.html", theme=theme)
    card = page.locator(".explorer li").first
    expect(card.locator(".strong")).to_have_text(re.compile(r"^\[\+\d+\.\d\]In box b0x0 there are \d+ marbles\. $"))
    shades = card.locator(".for").evaluate_all("parts => parts.map((part) => getComputedStyle(part).backgroundColor)")
    assert len(set(shades)) == 2 and SCRIPT in card.inner_text()
    assert Axe().run(page).violations_count == 0


@pytest.fixture(params=["report", "table3", "comparison", "audit", "diagnosis", "passages"])
def file(request):
    return request.getfixturevalue(request.param)


def test_the_first_screen_has_the_answer(visit, file, width):
    page = visit(file)
    parts = [".opening h2", ".opening .answer", ".baselines", ".opening img"]
    for part in parts + [".opening .findings"] * (width > 800):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator(".opening h2").inner_text().endswith("?")
    assert page.locator(".opening img").evaluate("image => image.naturalWidth") > 0


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_whole_page_fits_the_screen_and_is_accessible(visit, file, width, theme):
    page = visit(file, theme=theme)
    page.evaluate(UNFOLD)
    for explorer in page.locator(".explorer").all():
        expect(explorer.locator("li").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor").removeprefix("rgb(").split(",")[0])
    assert (red < 128) == (theme == "dark")
    found = Axe().run(page).response["violations"]
    assert [(f["id"], f["nodes"][0]["html"]) for f in found if f["impact"] in ("serious", "critical")] == []


def test_details_are_folded_and_a_table_has_an_anchor(visit, report):
    expect(visit(report).locator("#table-context-table8")).to_be_hidden()
    expect(visit(report, "#100%").locator(".opening")).to_be_in_viewport()
    expect(visit(report, "#table-context-table8-gains").locator("#table-context-table8-gains")).to_be_in_viewport()


def test_the_names_of_rows_stay_in_view_and_labels_stay_readable(visit, report):
    page = visit(report, "#table-context-conditions-impli")
    table = page.locator("#table-context-conditions-impli")
    table.locator(".scroll").evaluate("box => box.scrollLeft = box.scrollWidth")
    for name in table.locator("tbody tr").first.locator(".name").all():
        name.evaluate("cell => window.scrollBy(0, cell.getBoundingClientRect().top - 100)")
        expect(name).to_be_in_viewport(ratio=0.99)
    page.evaluate(UNFOLD)
    # At 85 pixels to an inch, the usual labels of 8.5 points are 10 pixels high.
    assert min(page.evaluate("[...document.images].map((i) => 100 * i.clientWidth / i.getAttribute('width'))")) > 84.9


@pytest.mark.parametrize(
    ("table", "row", "column", "expected"),
    [
        ("context-table8", 1, 2, "36 of 36"),  # BART without context: its accuracy,
        ("context-table8", 1, 4, "12 of 36"),  # that on one class,
        ("context-table8-gains", 0, 3, "24 of 36"),  # and its gain, which is about the answers that flip
        ("context-seen-impli-sentence", 0, 2, "3 of 36"),
    ],
)
def test_a_figure_leads_to_its_examples_and_back(visit, report, table, row, column, expected):
    page = visit(report, f"#table-{table}")
    cell = page.locator(f"#table-{table} tbody tr").nth(row).locator("td:not(.name)").nth(column)
    cell.get_by_role("link").press("Enter")
    expect(page.locator("output").first).to_contain_text(expected)
    expect(page.locator(".explorer summary")).to_be_focused()
    expect(page.locator(".explorer .controls")).to_be_in_viewport()
    page.go_back()
    expect(cell.get_by_role("link")).to_be_focused()
    expect(cell).to_be_in_viewport()


def test_an_accuracy_of_table3_leads_to_its_mistakes(visit, table3):
    page = visit(table3)
    page.locator("#table-table3").get_by_role("row", name="MHKA").get_by_role("link").last.click()
    expect(page.get_by_label("Mistakes of").locator("option:checked")).to_have_text("MHKA on test, in any of 2 seeds")
    expect(page.locator(".explorer li").first).to_contain_text("(2 seeds)")


def test_the_audit_shows_every_row_of_a_finding_with_its_label(visit, audit):
    page = visit(audit)
    findings = page.locator("#table-audit-findings tbody tr")
    assert findings.locator("th").all_inner_texts() == ["shortcut", "duplicates"]
    findings.last.get_by_role("link").click()
    expect(page.locator("output").first).to_have_text("3 of 3 entries; showing 1 to 3")
    first = known_truth.rows(1, 0.95, 1, 0)[0]
    headings = [f"mine.csv, line {line} · label: {first['label']}" for line in (2, 402)]
    expect(page.locator(".explorer li").first.locator("h3")).to_have_text(headings)
    page.get_by_label("Text, label or place").fill("line 403")
    expect(page.locator("output").first).to_contain_text("1 of 3")


def test_odd_texts_stay_text_and_the_files_can_be_downloaded(visit, tmp_path):
    file = write_report([EXHIBIT], tmp_path / "report", "A report")
    page = visit(file)
    assert page.title() == "A report"
    assert page.locator("tbody th").all_inner_texts()[:4] == list(AWKWARD[:4])
    assert page.locator(".verdict.supported p").first.inner_text() == f"Claim: “{SCRIPT}” Supported."
    names = {"CSV": "tables/sample.csv", "LaTeX": "tables/sample.tex"}
    for link, name in (names | {"SVG": "figures/sample.svg", "PDF": "figures/sample.pdf"}).items():
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        assert download.value.path().read_bytes() == (file.parent / name).read_bytes()
