"""Pages in Chromium, offline. Whatever a page logs or throws fails its test."""

import shutil
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import KINDS
from tests.browser.screens import DESKTOP

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.fail("chromium is not on PATH. `make test-browser` installs it.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture(scope="session")
def built(imsl, tmp_path_factory):
    """`built("audit")` is the file of that kind of page. It is made once."""

    save = Figure.savefig

    @wraps(save)  # pyplot checks the method's name when it is imported
    def save_only_for_the_page(figure, target, **options):
        """The figures' own files stay empty. Drawing them would take most of the time."""
        if isinstance(target, Path):
            target.touch()
        else:
            save(figure, target, **options)

    @cache
    def build(kind):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Figure, "savefig", save_only_for_the_page)
            return KINDS[kind](tmp_path_factory.mktemp(kind), imsl)

    return build


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """`with opened(file, "#place") as page` opens a copy of the page that has no other file beside it."""
    context = browser.new_context(offline=True)  # one for all pages, since a new one takes long to start

    @contextmanager
    def open_page(file, place="", screen=DESKTOP):
        address = shutil.copy(file, tmp_path_factory.mktemp("alone") / "alone.html").as_uri()
        complaints = []
        page = context.new_page()
        page.set_viewport_size(screen)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: request.url.startswith(("data:", address)) or complaints.append(request))
        page.goto(address + place)
        yield page
        page.close()
        assert complaints == []

    return open_page


@pytest.fixture
def visit(opened):
    """`visit(file, "#place")` is `opened`, until the test ends."""
    with ExitStack() as pages:
        yield lambda *arguments, **options: pages.enter_context(opened(*arguments, **options))
