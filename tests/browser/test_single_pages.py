"""What one kind of page shows, and where its links lead."""

import re

import pytest
from playwright.sync_api import expect

from imsl.report.exhibit import Exhibit, Interval, Table
from imsl.report.publish import write_report
from tests import known_truth
from tests import made_up_models as made_up
from tests.browser.screens import DESKTOP, PHONE, accessibility_faults, measured, show_on
from tests.report.examples import AWKWARD, EXHIBIT, SCRIPT

TAGS = "names => names.map((name) => [name.firstChild.data, ...[...name.children].map((tag) => tag.textContent)])"


def tagged(card):
    """By the name of each text that has any, the words of its tags."""
    return {name: tags for name, *tags in card.locator("dt").evaluate_all(TAGS) if tags}


def text_named(card, name):
    return card.locator(f'dt:text-is("{name}") + dd').inner_text()


def sides(page):
    """The two sides of the explorer's first card."""
    expect(page.locator(".explorer li").first.locator(".side")).to_have_count(2)
    return page.locator(".explorer li").first.locator(".side").all()


def test_details_are_folded_and_a_table_has_an_anchor(visit, built):
    page = visit(built("context"), "#100%", PHONE)
    expect(page.locator(".opening")).to_be_in_viewport()
    expect(page.locator("#table-context-table8")).to_be_hidden()
    page.evaluate("location.hash = 'table-context-table8-gains'")
    expect(page.locator("#table-context-table8-gains figcaption")).to_be_in_viewport(ratio=0.99)

    show_on(page, PHONE)
    # At 85 pixels to an inch, the usual labels of 8.5 points are 10 pixels high.
    scales = "images => images.map((image) => 100 * image.clientWidth / image.getAttribute('width'))"
    assert min(page.locator("details img").evaluate_all(scales)) > 84.9


def test_a_table_takes_the_roomiest_layout_that_fits_and_stays_a_table(visit, tmp_path):
    def table(count):
        titles = [f"Gain {number}" for number in range(count)]
        return Table.of("Gains.", ["Model", *titles], [["A", *[Interval(-11.5, -13.25, -10.25)] * count]], str(count))

    exhibit = Exhibit("gains", "Gains", "", (table(1), table(7), table(30)))
    page = visit(write_report([exhibit], tmp_path, "A report"))
    for screen, layouts in ((DESKTOP, ["roomy", "tight", "blocks"]), (PHONE, ["roomy", "blocks", "blocks"])):
        show_on(page, screen)
        expect(page.locator("table")).to_have_class(layouts)
        assert measured(page, "cellFaults")["faults"] == []

    # This is the browser's own tree, which a screen reader is given.
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    shown = [(node["role"]["value"], node.get("name", {}).get("value")) for node in nodes if not node["ignored"]]
    assert [role for role, _ in shown].count("table") == 3
    assert shown.count(("columnheader", "Gain 29")) == 1
    assert shown.count(("cell", "-11.50 [-13.25, -10.25]")) == 38


@pytest.mark.parametrize("kind", ["table3", "probe", "attribution"])  # together they have every colour
def test_it_is_accessible_in_both_themes_on_both_screens(visit, built, kind):
    page = visit(built(kind))
    for screen in (DESKTOP, PHONE):
        show_on(page, screen)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
            assert (red < 128) == (theme == "dark")
            # A theme changes only the colours.
            options = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme == "dark" else {}
            assert accessibility_faults(page, **options) == [], (screen, theme)


def test_without_javascript_every_cell_is_still_seen(browser, built):
    page = browser.new_page(viewport=PHONE, java_script_enabled=False, offline=True)
    page.goto(built("comparison").as_uri())
    page.locator("details").evaluate_all("parts => parts.forEach((part) => (part.open = true))")
    found = measured(page, "cellFaults")
    page.close()
    assert found["count"] > 0 and found["faults"] == []


def test_a_figure_leads_to_its_examples_and_back(visit, built):
    page = visit(built("context"), screen=PHONE)
    # The figures of BART without context. A gain is about the answers that flip.
    for table, row, title, expected in [
        ("context-table8", 1, "all: measured", "36 of 36"),
        ("context-table8", 1, "entailment: measured", "12 of 36"),
        ("context-table8-gains", 0, "Gain: measured", "24 of 36"),
        ("context-seen-impli-sentence", 0, "Intact accuracy", "3 of 36"),
    ]:
        page.evaluate(f"location.hash = 'table-{table}'")
        link = page.locator(f"#table-{table} tbody tr").nth(row).locator(f'[data-label="{title}"] a')
        expect(link).to_be_visible()
        link.press("Enter")
        expect(page.locator("output").first).to_contain_text(expected)
        expect(page.locator(".explorer summary")).to_be_focused()
        expect(page.locator(".explorer .controls")).to_be_in_viewport()
        page.go_back()
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()


def test_an_accuracy_of_table3_leads_to_its_mistakes_with_the_chosen_and_the_right_candidate(visit, built):
    page = visit(built("table3"), "#table-table3")
    page.locator("#table-table3").get_by_role("row", name="MHKA").get_by_role("link").last.click()
    expect(page.get_by_label("Mistakes of").locator("option:checked")).to_have_text("MHKA on test, in any of 2 seeds")
    card = page.locator(".explorer[open] li").first
    right = text_named(card, "Right answer")
    (wrong,) = {"candidate 1", "candidate 2"} - {right}
    assert text_named(card, "The model chose") == f"{wrong} (2 seeds)"
    assert tagged(card) == {right: ["right answer"], wrong: ["chosen by the model"]}

    page.evaluate("location.hash += '&page=99'")  # the last mistakes are those that only one seed makes
    card = page.locator(".explorer[open] li").last
    expect(card).to_contain_text("(1 seed)")
    assert sorted(tagged(card).values()) == [["chosen by 1 of 2 seeds"], ["right answer", "chosen by 1 of 2 seeds"]]


def test_a_comparison_says_which_system_chose_each_candidate(visit, built, imsl, tmp_path):
    runs = built("table3").parents[1] / "runs"
    systems = [next(runs.glob(f"{system}-*-seed0")) for system in ("bert", "imsl")]
    assert imsl("compare", *systems, "names=old,new", f"output={tmp_path}") == 0
    card = visit(tmp_path / "index.html", "#comparison-explorer").locator(".explorer li").first
    answers = dict(line.split(": ") for line in text_named(card, "The systems' answers").splitlines())
    expected = {candidate: [f"chosen by {system}"] for system, candidate in answers.items()}
    expected[text_named(card, "Right answer")].insert(0, "right answer")
    assert len(expected) == 2 and tagged(card) == expected


def test_each_side_of_a_card_marks_its_own_chosen_candidate(visit, built):
    place = "#diagnosis-explorer?model=reader&condition=partial&answers=broken"
    intact, partial = sides(visit(built("ready_made_diagnosis"), place))
    ((right, tags),) = tagged(intact).items()
    assert tags == ["right answer", "chosen by the model"]
    (wrong,) = set(tagged(partial)) - {right}
    assert tagged(partial) == {right: ["right answer"], wrong: ["chosen by the model"]}
    expect(partial.locator(".answer")).to_have_text(f"The model chose “{wrong}”. The right answer is “{right}”.")


def test_an_answer_in_words_is_shown_beside_the_right_one_of_its_own_passage(visit, built):
    place = "#diagnosis-explorer?model=open_reciter&condition=substitute&answers=same&search=b0x1%3F"
    page = visit(built("open_questions"), place)
    intact, substituted = sides(page)
    known = made_up.number_for("How many marbles are in box b0x1?")
    new = made_up.number_in(substituted.locator("dd").first.inner_text(), "")
    expect(intact.locator(".answer")).to_have_text(f"The model answered “{known}”. That is right.")
    expect(substituted.locator(".answer")).to_have_text(f"The model answered “{known}”. The right answer is “{new}”.")
    expect(intact.locator("del")).to_have_text([known])
    expect(substituted.locator("ins")).to_have_text([new])
    expect(page.locator(".legend")).to_contain_text("substitute: The answer in the passage is replaced")


def test_a_list_of_unchanged_answers_marks_the_swapped_context_and_is_searched_whatever_the_quotes(visit, built):
    page = visit(built("trained_diagnosis"), "#diagnosis-explorer?list=diagnosis-unchanged&search=colleague's")
    changed = [side.locator("del, ins").all_inner_texts() for side in sides(page)]
    assert all(changed) and "colleague’s joke" in str(changed) and "on day" not in str(changed)


def test_an_attribution_opens_on_its_shaded_sentences(visit, built):
    card = visit(built("attribution")).locator(".explorer li").first
    expect(card.locator(".strong")).to_have_text(re.compile(r"^\[\+\d+\.\d\]In box b0x0 there are \d+ marbles\. $"))
    shades = card.locator(".for").evaluate_all("parts => parts.map((part) => getComputedStyle(part).backgroundColor)")
    assert len(set(shades)) == 2 and SCRIPT in card.inner_text()
    known = made_up.number_for("How many marbles are in box b0x0?")
    expect(card.locator(".answer")).to_have_text(f"The model answered “{known}”. That is right.")


def test_the_audit_shows_every_row_of_a_finding_with_its_label(visit, built):
    page = visit(built("audit"))
    findings = page.locator("#table-audit-findings tbody tr")
    assert findings.locator("th").all_inner_texts() == ["shortcut", "duplicates"]
    findings.last.get_by_role("link").click()
    expect(page.locator("output").first).to_have_text("3 of 3 entries; showing 1 to 3")
    first = known_truth.rows(1, 0.95, 1, 0)[0]
    headings = [f"mine.csv, line {line} · label: {first['label']}" for line in (2, 402)]
    expect(page.locator(".explorer li").first.locator("h3")).to_have_text(headings)
    page.get_by_role("searchbox").fill("line 403")
    expect(page.locator("output").first).to_contain_text("1 of 3")


def test_odd_texts_stay_text_and_each_table_and_figure_can_be_downloaded(visit, tmp_path):
    file = write_report([EXHIBIT], tmp_path / "report", "A report")
    page = visit(file)
    assert page.title() == "A report"
    assert page.locator("tbody th").all_inner_texts()[:4] == list(AWKWARD[:4])
    assert page.locator(".verdict.supported p").first.inner_text() == f"Claim: “{SCRIPT}” Supported."
    names = {"CSV of these 5 rows": "tables/sample.csv", "LaTeX": "tables/sample.tex"}
    for link, name in (names | {"SVG": "figures/sample.svg", "PDF": "figures/sample.pdf"}).items():
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        assert download.value.path().read_bytes() == (file.parent / name).read_bytes()


def test_an_audit_of_choices_marks_each_rows_right_candidate(visit, imsl, tmp_path):
    row = {"context": "It fell.", "choices": ["It flew.", "It broke."]}
    file = made_up.write(tmp_path / "mine.jsonl", [row | {"answer": "A"}, row | {"answer": "B"}])
    assert imsl("audit", "data=choices", f"data.path={file}", f"output={tmp_path / 'audit'}") == 0
    first, second = sides(visit(tmp_path / "audit/index.html", "#audit-explorer"))
    assert (tagged(first), tagged(second)) == ({"candidate 1": ["right answer"]}, {"candidate 2": ["right answer"]})
