import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
A4_TEXT_WIDTH = 680


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="module", params=["reference", "hostile", "compas"])
def opened(request, browser, tmp_path_factory):
    """The page, and everything that it asked for or complained of while it loaded."""
    run = request.getfixturevalue(request.param)
    if request.param == "reference":
        path = run.folder / "report.html"
    else:
        path = run.report(tmp_path_factory.mktemp("page") / "report.html")
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda asked: events.append(asked.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(path.as_uri())
    yield page, [event for event in events if event != path.as_uri()]
    page.close()


def show(page, width, media="screen", unfolded=True):
    page.evaluate(
        "open => document.querySelectorAll('details').forEach(d => d.open = open)", unfolded
    )
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})


def test_it_opens_offline_with_every_figure(opened):
    page, events = opened
    assert events == []
    assert set(page.evaluate("[...document.images].map(i => i.naturalWidth)")) == {1200}
    assert page.evaluate("[...document.links].every(a => document.querySelector(a.hash))")


def test_the_answers_are_on_the_first_screen(opened):
    page, _ = opened
    show(page, 1280)
    assert page.locator("header figure").bounding_box()["y"] < 780


@pytest.mark.parametrize("width", [380, 1280])
def test_the_contents_stay_in_reach(opened, width):
    page, _ = opened
    show(page, width)
    page.evaluate("scrollTo(0, 3000)")
    assert page.locator("nav").bounding_box()["y"] == 0
    page.evaluate("scrollTo(0, 0)")


def test_on_a_phone_the_row_names_stay_in_view(opened):
    page, _ = opened
    show(page, 380)
    table = page.locator("#rates .scroll").first
    assert table.evaluate("e => { e.scrollLeft = 500; return e.scrollLeft }") > 100
    name = table.locator("tbody th").first.bounding_box()
    assert name["x"] >= 0 and name["width"] < 190


def test_it_is_short_until_folds_are_opened_and_prints_what_is_open(opened):
    page, _ = opened
    sheets = []
    for unfolded in (False, True):
        show(page, 1280, "print", unfolded)
        sheets.append(len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))))
    assert 2 <= sheets[0] < sheets[1]
    if "African-American" in page.content():
        show(page, 1280, unfolded=False)
        assert sheets[0] <= 8 and len(page.inner_text("body").split()) < 1500


@pytest.mark.parametrize("width", [380, 700, 1280])
def test_the_page_never_scrolls_sideways(opened, width):
    page, _ = opened
    show(page, width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_nothing_runs_off_the_paper(opened):
    page, _ = opened
    show(page, A4_TEXT_WIDTH, "print")
    edges = "[...document.querySelectorAll('table, img')].map(e => e.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= A4_TEXT_WIDTH + 1
