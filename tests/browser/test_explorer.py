"""The explorer of a model's answers: its filters, its URL and its pager."""

import pytest
from playwright.sync_api import expect

from imsl.report.changes import ConditionPredictions
from imsl.report.exhibit import Exhibit
from imsl.report.explorer import explore
from imsl.report.gains import Probed
from imsl.report.probes import conditions_exhibit
from imsl.report.publish import write_report
from tests.report.examples import NAMING, SCRIPT, answered, answers

CONTROLS = "Object.fromEntries([...document.querySelectorAll('select, input')].map((c) => [c.name, c.value]))"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    models = [Probed(SCRIPT, "1", answers(1000)), Probed("a & b?", "1", answers(4))]
    exhibit = conditions_exhibit("probe", "A probe", "A setting.", models, NAMING)
    return write_report([exhibit], tmp_path_factory.mktemp("report"), "A report")


@pytest.fixture
def page(visit, file):
    page = visit(file)
    page.get_by_role("link", name="Explore the examples").click()
    expect_count(page, "999 of 1,000 examples; showing 1 to 10")
    return page


def expect_count(page, text):
    expect(page.locator("output").first).to_contain_text(text)


def view(page):
    return page.evaluate(CONTROLS), page.locator("output").first.inner_text()


def test_the_filters(page):
    cards = page.locator(".explorer li")
    assert cards.first.locator("dd").all_inner_texts() == ["🌊 0 <b>0 at sea", SCRIPT, "at sea", SCRIPT]
    assert cards.first.locator("mark").all_inner_texts() == ["at sea", "at sea"]
    assert cards.first.locator(".answer").all_inner_texts() == [
        "The model chose “no”. That is right.",
        "The model chose “yes”. The right answer is “no”.",
    ]
    page.fill("[name=search]", "Be at sea")  # the idiom's dictionary form, which no text has
    expect(cards.locator(".about")).to_have_text(["class: yes · idiom: be at sea · e7"])
    page.fill("[name=search]", " 995 <B>")
    expect_count(page, "1 of 1,000 examples; showing 1 to 1")
    page.fill("[name=search]", "")
    page.select_option("[name=answers]", "broken")
    expect_count(page, "200 of")
    page.select_option("[name=class]", "yes")
    expect_count(page, "100 of")
    page.select_option("[name=condition]", "same")
    expect(cards).to_have_count(0)
    page.select_option("[name=condition]", "remove")
    page.select_option("[name=model]", "a & b?")
    page.select_option("[name=answers]", "absent")
    expect(cards.locator(".about")).to_have_text(["class: yes · e3"])
    assert page.title() == "A report"


def test_the_url_holds_the_view_and_back_undoes_one_step(page, visit, file):
    steps = [
        lambda: page.select_option("[name=answers]", "same"),
        lambda: page.select_option("[name=class]", "yes"),
        lambda: page.select_option("[name=condition]", "same"),
        lambda: page.locator("[name=search]").press_sequentially("1 <b"),
        lambda: page.locator("[name=next]").first.click(),
        lambda: page.select_option("[name=model]", "a & b?"),
    ]
    views = [view(page)]
    addresses = [page.url]
    for step in steps:
        step()
        views.append(view(page))
        addresses.append(page.url)
        assert views[-1] != views[-2]
    for before in views[-2::-1]:
        page.go_back()
        expect(page.locator("output").first).to_have_text(before[1])
        assert view(page) == before

    # This view has every filter, a search and a second page.
    shared = visit(file, "#" + addresses[-2].partition("#")[2])
    expect(shared.locator("output").first).to_have_text(views[-2][1])
    assert view(shared) == views[-2]


def test_a_link_within_the_page_keeps_the_filters_and_back_still_undoes_them(page):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    page.select_option("[name=answers]", "broken")
    filtered = view(page)
    address = page.url
    for name in ("Details", "Link", "Explore the examples"):
        follow(name)
        assert view(page) == filtered
    assert page.url == address

    follow("Details")
    page.select_option("[name=answers]", "mended")
    expect_count(page, "0 of 1,000")
    page.go_back()
    expect(page.locator("[name=answers]")).to_have_value("broken")


def explore_texts(visit, folder, pairs):
    """The explorer of a model that has seen each pair's first text intact, and its second under a condition."""
    by_condition = {}
    for condition, texts in zip(("none", "edit"), zip(*pairs, strict=True), strict=True):
        by_condition[condition] = {0: [answered(index, 0, texts=[text]) for index, text in enumerate(texts)]}
    explorer = explore([("A", ConditionPredictions(by_condition))], NAMING)
    page = visit(write_report([Exhibit("a", "A", "", explorer=explorer, opens_explorer=True)], folder, "A report"))
    expect(page.locator(".explorer li")).to_have_count(len(pairs))
    return page


def test_a_search_matches_whatever_the_quotes(visit, tmp_path):
    texts = ["She said “don’t”.", 'She said "don\'t".', "She said dont."]
    page = explore_texts(visit, tmp_path, [(text, "") for text in texts])
    for words in ('"don\'t"', "“DON’T”"):
        page.fill("[name=search]", words)
        expect(page.locator(".side:first-of-type dd")).to_have_text(texts[:2])


def test_the_changed_words_are_marked_on_both_sides(visit, tmp_path):
    long = " ".join(f"w{number}" for number in range(3000))
    changes = {
        ("The cat sat on the mat.", "The dog sat on the red mat."): (["cat"], ["dog", "red"]),
        ("One two three four.", "Three four."): (["One two three"], ["Three"]),
        ("Nothing changes.", "Nothing changes."): ([], []),
        ("Rain hit the roof hard", "We like the new one"): (["Rain hit the roof hard"], ["We like the new one"]),
        ("我喜欢猫。", "我喜欢狗。"): (["猫"], ["狗"]),
        (f"{long} old {long}", f"{long} new {long}"): (["old"], ["new"]),
    }
    cards = explore_texts(visit, tmp_path, list(changes)).locator(".explorer li").all()
    for card, (texts, changed) in zip(cards, changes.items(), strict=True):
        assert tuple(card.locator("dd").all_inner_texts()) == texts
        assert (card.locator("del").all_inner_texts(), card.locator("ins").all_inner_texts()) == changed


def test_a_link_to_what_the_page_lacks_says_so(visit, file):
    expect_count(visit(file, "#probe-explorer?model=gone&page=-4"), "This page has no model “gone”. 999 of")


def test_a_search_after_back_is_a_step_of_its_own(page):
    page.select_option("[name=answers]", "flipped")
    for words in ("1", "2"):
        page.locator("[name=search]").press_sequentially(f"{words}0 ")
        page.go_back()
        expect(page.locator("[name=search]")).to_have_value("")
        expect(page.locator("[name=answers]")).to_have_value("flipped")


def test_both_pagers_leave_the_focus_at_the_top_of_the_new_page(page):
    page.fill("[name=search]", "99")
    expect_count(page, "showing 1 to 10")
    top = page.locator(".pager").first
    for pager in page.locator(".pager").all():
        for name, start in (("Next", "showing 11 to"), ("Previous", "showing 1 to")):
            pager.get_by_role("button", name=name).press("Enter")
            expect(pager.locator("output")).to_contain_text(start)
            expect(top.get_by_role("button", name=name)).to_be_focused()
            expect(top).to_be_in_viewport()
