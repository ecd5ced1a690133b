"""The screens that a page must fit, and measuring what it hides on them."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 800}
SCREENS = {"desktop": DESKTOP, "phone": PHONE}

_MEASURING = (Path(__file__).parent / "measuring.js").read_text(encoding="utf-8")
_SHOW = """async (isUnfolded) => {
  document.querySelectorAll("details").forEach((part) => (part.open = isUnfolded));
  scrollTo(0, 0);
  const nextFrame = () => new Promise(requestAnimationFrame);
  await nextFrame();
  for (let frames = 0; document.querySelector(".explorer[open] ol:empty"); frames++) {
    if (frames > 1000) throw new Error("An explorer shows no example.");
    await nextFrame();
  }
}"""


def show_on(page, screen, is_unfolded=True):
    """Changes the window's size, unfolds or folds every section, and waits until the page has answered to both."""
    page.set_viewport_size(screen)
    page.evaluate(_SHOW, is_unfolded)


def accessibility_faults(page, **options):
    """What axe-core finds. It skips the later rows and cards, which repeat the markup and the colours of the first."""
    parts = {"exclude": ["tbody tr:nth-child(n + 3)", ".explorer li:nth-child(n + 4)"]}
    found = Axe().run(page, parts, {"resultTypes": ["violations"], **options}).response["violations"]
    return [(fault["id"], fault["nodes"][0]["html"]) for fault in found]


def measured(page, function):
    """What that function of measuring.js finds: the `count` of the things that it checked, and their `faults`."""
    return page.evaluate(f"() => {{ {_MEASURING}; return {function}(); }}")
