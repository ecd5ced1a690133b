"""What holds for every kind of page, on a desktop and on a phone. Each page is opened once for all these tests."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.pages import KINDS, USERS_FILES
from tests.browser.screens import DESKTOP, PHONE, SCREENS, accessibility_faults, measured, show_on

FILE_NAME = re.compile(r"[\w-]+\.(?:csv|tsv|jsonl?|parquet|xlsx|md|tex|svg|pdf|png|yaml|txt)\b")
# Words that a newcomer may not know, each with the term that must explain it.
HARD_WORDS = {
    "Holm": "Holm p",
    "AUC": "AUC",
    "[Cc]entred AUC": "centred AUC",
    "[Ff]lips": "flips",
    "[Cc]luster": "cluster",
    r"\b[Ss]eeds?\b(?![=\d])": "seed",
    "stand-in": "stand-in",
    "[Pp]artial input": "partial input",
    "contrast (set|group)": "contrast set",
    "[Pp]air accuracy": "pair accuracy",
    "[Oo]rdered share": "ordered share",
    "[Dd]etectable": "detectable",
    "Macro-F1": "macro-F1",
    "[Cc]alibration error": "calibration error",
    "[Ee]xact match": "exact match",
    "trained under": "trained under",
    "intact": "intact",
    "remove_random": "remove_random",
}
# The text of the opening and of each section, without the explanations, and the terms that each explains.
PARTS_AND_TERMS = """() => {
  const main = document.querySelector("main").cloneNode(true);
  const sections = [...main.querySelectorAll(":scope > details")];
  sections.forEach((section) => section.remove());
  return [main, ...sections.filter((section) => !section.matches(".explorer"))].map((part) => {
    const terms = [...part.querySelectorAll(".terms dt")].map((term) => term.textContent);
    part.querySelectorAll(".terms, .earlier-terms, .links, pre").forEach((other) => other.remove());
    return [part.textContent, terms];
  });
}"""

on_each_screen = pytest.mark.parametrize("screen", SCREENS.values(), ids=SCREENS)


@pytest.fixture(scope="module", params=KINDS)
def file(request, built):
    return built(request.param)


@pytest.fixture(scope="module")
def page(opened, file):
    with opened(file) as page:
        yield page


@on_each_screen
def test_the_first_screen_has_the_answer(page, screen):
    show_on(page, screen, is_unfolded=False)
    assert page.locator(".opening h2").inner_text().endswith("?")
    parts = ".opening :is(h2, .answer, .baselines, img)" + ", .opening .findings" * (screen is DESKTOP)
    for part in page.locator(parts).all():
        box = part.bounding_box()
        assert box["x"] + box["width"] <= screen["width"] and box["y"] + box["height"] <= screen["height"]
    assert all(page.locator(".opening img").evaluate_all("images => images.map((image) => image.naturalWidth)"))


@on_each_screen
def test_every_cell_is_seen_whole_with_its_title(page, screen):
    show_on(page, screen)
    found = measured(page, "cellFaults")
    assert found["count"] > 0 and found["faults"] == []
    assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    if screen is DESKTOP:
        assert page.locator("table.blocks").count() == 0


@on_each_screen
def test_every_focused_link_is_seen_whole(page, screen):
    show_on(page, screen)
    page.keyboard.press("Tab")  # after which the browser draws the focus
    found = measured(page, "focusFaults")
    assert found["count"] > 0 and found["faults"] == []


def test_no_column_is_empty(page):
    texts = "bodies => bodies.map((body) => [...body.rows].map((row) => [...row.cells].map((c) => c.textContent)))"
    for rows in page.locator("tbody").evaluate_all(texts):
        assert all(set(column) - {"", "–"} for column in zip(*rows, strict=True))


def test_it_is_accessible(page):
    """On a phone, where tables become blocks. test_single_pages.py checks the colours, which takes long."""
    show_on(page, PHONE)
    assert accessibility_faults(page, rules={"color-contrast": {"enabled": False}}) == []


def test_every_file_that_it_names_or_that_lies_beside_it_can_be_downloaded_whole(page, file):
    show_on(page, DESKTOP)
    text = page.locator("body").inner_text()
    named = set(FILE_NAME.findall(text)) - USERS_FILES
    beside = {other.name for other in file.parent.glob("*.*")} - {"index.html", "report.md"}
    for name in named | beside:
        links = page.get_by_role("link", name=name, exact=True).all()
        assert len(links) == text.count(name) > 0, name
        with page.expect_download() as download:
            links[0].click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == (file.parent / name).read_bytes()


def test_each_term_is_explained_once_and_no_later_than_the_first_part_that_uses_it(page):
    show_on(page, DESKTOP)
    parts = page.evaluate(PARTS_AND_TERMS)
    explained = [term for _, terms in parts for term in terms]
    assert len(explained) == len(set(explained))
    for pattern, term in HARD_WORDS.items():
        so_far = set()
        for text, terms in parts:
            so_far.update(terms)
            assert term in so_far or not re.search(pattern, text), term
    expect(page.locator(".terms dd:visible")).to_have_count(len(explained))
    assert "`" not in page.locator("main").inner_text()
