"""The daily report in Chromium: on a store's first day, on a long record, and with the shipped specs."""

import shutil
from datetime import datetime

import pytest

from tests.support import exported

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="no chromium on PATH"),
]
PAGES = ["first day", "long", "shipped specs"]
A4_WIDTH = 703  # pixels within the margins. Letter is wider
# Whatever sticks out of the page, or out of a box that would have to be scrolled.
CUT = """[...document.querySelectorAll('main *')].filter(part =>
    part.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || (part.matches('.scroll, pre') && part.scrollWidth > part.clientWidth + 1)
).map(part => part.outerHTML.slice(0, 80))"""
GO_TO = "view => new Promise(done => { onhashchange = done; location.hash = view })"
HIDDEN = "[...document.querySelectorAll('.view, img, tbody tr')].filter(e => !e.checkVisibility()).length"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])


@pytest.fixture
def opened(browser, pages):
    """Opens a page, and fails the test if it loads anything or its script breaks or is refused."""
    trouble, contexts = [], []

    def open_page(name, view="", now=None, **options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 900}, **options))
        tab = contexts[-1].new_page()
        tab.on("request", lambda sent: sent.url.startswith(("data:", "file:")) or trouble.append(sent.url))
        tab.on("pageerror", trouble.append)
        tab.on("console", trouble.append)
        if now:
            tab.clock.install(time=datetime.fromisoformat(now))
        tab.goto(f"{pages[name].as_uri()}#{view}")
        return tab

    yield open_page
    for context in contexts:
        context.close()
    assert not trouble


def shown(tab, selector):
    visible = "all => all.filter(part => part.checkVisibility()).map(part => part.id || part.innerText)"
    return tab.eval_on_selector_all(selector, visible)


@pytest.mark.parametrize("name", PAGES)
def test_each_view_is_shown_alone_and_fits_three_widths(opened, name):
    tab = opened(name)
    assert shown(tab, ".view") == ["overview"]
    assert len(tab.inner_text("main").split()) <= 500
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    for width in (390, 768, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        for view in tab.eval_on_selector_all(".tabs a", "links => links.map(link => link.hash.slice(1))"):
            tab.evaluate(GO_TO, view)
            assert shown(tab, ".view") == [view]
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, view


def test_links_lead_to_a_place_in_another_view_and_to_the_report_before(opened, pages):
    tab = opened("long")
    assert tab.evaluate("[...document.links].every(a => !a.hash || document.getElementById(a.hash.slice(1)))")
    tab.click("#overview a[href='#today-ranks']")
    tab.wait_for_selector("#today-ranks")
    assert shown(tab, ".view") == ["today"]
    tab.go_back()
    tab.click("text=the report through 2024-07-02")
    assert tab.url == pages["first day"].as_uri()
    tab.click("text=All reports")
    assert shown(tab, "tbody a") == ["2024-10-30", "2024-07-02"]


@pytest.mark.parametrize("name", PAGES)
def test_on_paper_nothing_is_cut_or_hidden(opened, name):
    tab = opened(name, "today")
    tab.fill("#today input >> nth=0", "SIM0003")
    tab.set_viewport_size({"width": A4_WIDTH, "height": 1000})
    assert tab.evaluate(HIDDEN) > 0
    tab.emulate_media(media="print")
    assert tab.evaluate(HIDDEN) == 0
    assert tab.evaluate(CUT) == []
    tab.set_viewport_size({"width": 200, "height": 1000})
    assert tab.evaluate(CUT)


def test_without_scripts_it_reads_from_top_to_bottom(opened):
    tab = opened("long", java_script_enabled=False)
    views = tab.locator(".view")
    assert views.count() == 8 and all(view.is_visible() for view in views.all())
    assert tab.locator("#today-tiny .names tbody tr").last.is_visible()
    assert not tab.locator("input").first.is_visible()


@pytest.mark.parametrize(("name", "last_fresh"), [("first day", "2024-07-05"), ("long", "2024-11-01")])
def test_it_turns_stale_by_the_readers_clock(opened, name, last_fresh):
    tab = opened(name, now=f"{last_fresh}T09:20-04:00")
    assert shown(tab, ".if-stale") == [] and shown(tab, ".if-fresh") == ["fresh"]
    tab.clock.fast_forward("15:00")  # past the open, with the page left on the screen
    assert "This report is stale" in shown(tab, ".if-stale")[0] and shown(tab, ".if-fresh") == []
    tab.click(".tabs >> text=Today")
    tab.wait_for_selector("#today-tiny >> text=These signals and trades have expired")


def test_names_are_searched_and_sorted(opened, live_store):
    tab, rows = opened("long", "today"), "#today-ranks .names tbody th"
    latest = exported(live_store, "forecasts", spec="ranks").query("date >= '2024-10-30'")
    ranked = latest.sort_values("score", ascending=False)["ticker"].tolist()
    assert shown(tab, rows) == ranked[:15]
    tab.click("#today-ranks .more")
    assert shown(tab, rows) == ranked
    for _ in range(2):
        tab.click("#today-ranks .names thead >> text=Momentum")
    assert shown(tab, rows) == ranked[::-1]
    for typed, found in {"sim0004": ["SIM0004"], "SIM0004 nothing": []}.items():
        tab.fill("#today-ranks input", typed)
        assert shown(tab, rows) == found
    assert shown(tab, "#today-ranks .more") == ["Nothing matches"]
    tab.fill("#today-ranks input", "<brokers>")
    assert 0 < len(shown(tab, rows)) < len(ranked)


def test_findings_are_found_by_date_and_by_ticker(opened):
    tab = opened("long", "data")
    # SIM0003 has been halted for weeks, and the day lies within that run.
    for typed, found in {"2024-10-29": ["SIM0003"], "SIM0007": ["SIM0007"]}.items():
        tab.fill("#data input", typed)
        assert shown(tab, "#data .searchable tbody th") == found
