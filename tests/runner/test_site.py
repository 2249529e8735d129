"""The published site in results/, as a reader meets it in a browser."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright
from running import ROOT
from selectolax.lexbor import LexborHTMLParser

from healthposts.studies import STUDIES

BOOK = ROOT / "results"
PAGES = sorted(path.relative_to(BOOK).as_posix() for path in BOOK.rglob("*.html"))
DESKTOP, PHONE = 1280, 360
# For each thing that can scroll: whether it does, and whether it says so.
SCROLLERS = """() => [...document.querySelectorAll("main *")]
    .filter(each => getComputedStyle(each).overflowX != "visible" && each.tagName != "IMG" && each.checkVisibility())
    .map(each => [each.scrollWidth > each.clientWidth, getComputedStyle(each, "::before").display == "block"])"""
UNFOLD = """async () => {
    document.querySelectorAll("details").forEach(each => each.open = true);
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, chromium_sandbox=not is_root, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(params=["disk", "server"])
def address(request):
    if request.param == "disk":
        yield BOOK.as_uri()
        return
    # From the folder above, as a project's pages are served.
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=ROOT)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{BOOK.name}"
        server.shutdown()


def test_every_link_leads_to_a_file_and_a_heading_in_the_site():
    trees = {BOOK / name: LexborHTMLParser((BOOK / name).read_text(encoding="utf-8")) for name in PAGES}
    anchors = {path: [node.id for node in tree.css("[id]")] for path, tree in trees.items()}
    broken = []
    for path, tree in trees.items():
        assert len(set(anchors[path])) == len(anchors[path]) and not tree.css("script, [src^=http], [src^='//']")
        for node in tree.css("a[href], img[src]"):
            link = urlsplit(node.attrs.get("href") or node.attrs["src"])
            if not link.scheme:
                target = (path.parent / link.path).resolve() if link.path else path
                found = link.fragment in anchors.get(target, []) if link.fragment else target.is_file()
                broken += [] if found and target.is_relative_to(BOOK) else [(path.name, link.geturl())]
    assert broken == [] and len(trees) > len(STUDIES) + 1


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_nothing_overflows_a_page_and_whatever_scrolls_says_so(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    scrollers = []
    for name in PAGES:
        page.goto((BOOK / name).as_uri())
        page.evaluate(UNFOLD)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert page.evaluate("[...document.images].every(each => each.naturalWidth && each.alt)"), name
        scrollers += [(name, *each) for each in page.evaluate(SCROLLERS)]
    assert [name for name, scrolls, says_so in scrollers if scrolls != says_so] == []
    assert any(scrolls for _, scrolls, _ in scrollers) or width == DESKTOP


@pytest.mark.parametrize(("address", "width"), [("disk", DESKTOP), ("server", PHONE)], indirect=["address"])
def test_a_reader_finds_the_way_round(page, address, width):
    page.set_viewport_size({"width": width, "height": 800})
    first, second, *_ = STUDIES
    page.goto(f"{address}/index.html")
    page.locator("h2 a").first.click()
    expect(page).to_have_url(f"{address}/{first}/notebook.html")
    expect(page.locator("main h2").first).to_have_text("Summary")

    parameters = page.locator("details", has_text="The parameters of this run")
    expect(parameters.locator("pre")).to_be_hidden()
    parameters.locator("summary").click()
    expect(parameters.locator("pre")).to_contain_text("seed = ")

    if width == PHONE:
        page.locator("details.contents summary").click()
    entry = page.locator(".contents a:visible").last
    heading = page.locator(entry.get_attribute("href"))
    entry.click()
    expect(heading).to_be_in_viewport()

    with page.expect_download() as saved:
        page.get_by_role("link", name="Download the notebook").click()
    assert saved.value.suggested_filename == f"{STUDIES[first]}.ipynb"
    nbformat.validate(nbformat.read(saved.value.path(), 4))

    for turn, study in (("next", second), ("prev", first)):
        page.locator(f"[rel={turn}]").click()
        expect(page).to_have_url(f"{address}/{study}/notebook.html")
    page.get_by_role("link", name="Manual", exact=True).click()
    page.locator("[rel=next]").click()
    expect(page).to_have_url(f"{address}/manual/running.html")
    page.get_by_role("link", name="Studies", exact=True).click()
    expect(page).to_have_url(f"{address}/index.html")


def test_dark_mode_is_dark_and_print_is_light_and_cuts_nothing_off(page):
    page.set_viewport_size({"width": 700, "height": 800})
    page.goto((BOOK / next(iter(STUDIES)) / "notebook.html").as_uri())
    ink_is_darker = """() => {
        const style = getComputedStyle(document.body), red = colour => parseInt(colour.slice(4));
        return red(style.color) < red(style.backgroundColor);
    }"""
    page.emulate_media(color_scheme="dark")
    assert not page.evaluate(ink_is_darker)
    page.emulate_media(media="print")
    assert page.evaluate(ink_is_darker) and not page.evaluate(SCROLLERS)
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
