import shutil

import pytest

from imsl.data.runs import Prediction
from imsl.report.changes import ConditionPredictions
from imsl.report.explorer import Naming, explore
from imsl.report.probes import Probed, conditions_exhibit
from imsl.report.publish import write_report
from tests.report.examples import BROWSER_FLAGS, SCRIPT

NAMING = Naming(("premise", "hypothesis"), ("no", "yes"))


def answered(index, answer, **details):
    return Prediction(f"e{index}", (0.0, 1.0), answer, index % 2, details)


def test_examples_of_one_cluster_count_as_one():
    def width(cluster):
        by_condition = {
            "none": [answered(index, index % 2, cluster=cluster(index)) for index in range(200)],
            "remove": [answered(index, (index + (index < 60)) % 2, cluster=cluster(index)) for index in range(200)],
        }
        gain = ConditionPredictions({name: {0: row} for name, row in by_condition.items()}).change("remove").gain
        assert gain.value == pytest.approx(-0.3)
        return gain.interval()[1] - gain.value

    assert width(lambda index: f"c{index // 10}") > 3 * width(lambda index: "")


def test_one_degenerate_seed_is_flagged():
    by_seed = {0: [answered(0, 0), answered(1, 1)], 1: [answered(0, 1), answered(1, 1)]}
    assert ConditionPredictions({"none": by_seed}).flags("none") == ["one class only (1 of 2 seeds)"]


def answers(size):
    """Removal turns every fifth answer wrong, and cannot be done to the last example."""

    def texts(index, context):
        return {"texts": [f"{context}at sea", SCRIPT], "spans": [[[len(context), len(context) + 6]], []]}

    intact = [answered(index, index % 2, **texts(index, f"🌊 {index} <b>{index**3:x} ")) for index in range(size)]
    removed = [answered(index, (index + (index % 5 == 0)) % 2, **texts(index, "")) for index in range(size - 1)]
    return ConditionPredictions({"none": {0: intact}, "remove": {0: removed}, "same": {0: intact}})


def test_runs_share_their_texts():
    sizes = [len(explore([(f"run {n}", answers(300)) for n in range(count)], NAMING)) for count in (1, 20)]
    assert sizes[1] < 1.3 * sizes[0]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_explorer_in_a_browser(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    models = [Probed(SCRIPT, "1", answers(10_000)), Probed("small", "1", answers(4))]
    file = write_report([conditions_exhibit("probe", "A probe", "A setting.", models, NAMING)], tmp_path, "A report")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 420, "height": 800}, offline=True)
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(file.as_uri())
        cards = page.locator(".explorer li")

        def expect_count(text):
            playwright.expect(page.locator("output")).to_contain_text(text, timeout=60_000)

        expect_count("10,000 of 10,000 examples; showing 1 to 10")
        assert cards.count() == 10
        assert cards.first.locator("dd").all_inner_texts() == ["🌊 0 <b>0 at sea", SCRIPT, "at sea", SCRIPT]
        assert cards.first.locator("mark").all_inner_texts() == ["at sea", "at sea"]
        assert cards.first.locator(".answer").all_inner_texts() == ["answer: no ✓", "answer: yes ✗"]
        page.select_option("[name=outcome]", "broken")
        expect_count("2,000 of")
        page.select_option("[name=group]", "yes")
        expect_count("1,000 of")
        page.click("[name=next]")
        assert cards.first.locator(".about").inner_text() == "class: yes · e105"
        page.fill("[name=search]", " 9995 <B>")
        expect_count("1 of 10,000 examples; showing 1 to 1")
        page.fill("[name=search]", "")
        page.select_option("[name=condition]", "same")
        playwright.expect(cards).to_have_count(0)
        page.select_option("[name=condition]", "remove")
        page.select_option("[name=run]", "small")
        page.select_option("[name=outcome]", "absent")
        assert cards.locator(".about").all_inner_texts() == ["class: yes · e3"]

        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert (page.title(), complaints) == ("A report", [])
