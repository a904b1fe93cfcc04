import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from fairgap.report.page import render_page

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
A4_TEXT_WIDTH = 680


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if path is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="module", params=["reference", "hostile"])
def opened(request, browser, figures, tmp_path_factory):
    """The page, and everything that it asked for or complained of while it loaded."""
    path = tmp_path_factory.mktemp("page") / "report.html"
    content = request.getfixturevalue(request.param)
    path.write_bytes(render_page(content, figures[request.param]).encode())
    page, events = browser.new_page(offline=True), []
    page.on("request", lambda asked: events.append(asked.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.goto(path.as_uri())
    yield page, [event for event in events if event != path.as_uri()]
    page.close()


def show(page, width, media="screen"):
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
    assert page.get_by_text("What can be done?").bounding_box()["y"] < 750


@pytest.mark.parametrize("width", [380, 700, 1280])
def test_the_page_never_scrolls_sideways(opened, width):
    page, _ = opened
    show(page, width)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_nothing_runs_off_the_paper(opened):
    page, _ = opened
    show(page, A4_TEXT_WIDTH, "print")
    edges = "[...document.querySelectorAll('table, img')].map(e => e.getBoundingClientRect().right)"
    assert max(page.evaluate(edges)) <= A4_TEXT_WIDTH + 1
