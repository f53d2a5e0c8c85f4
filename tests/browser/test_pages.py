"""The pages in headless Chromium, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from support import ROOT, searches
from support.cli import call, output
from support.samples import night, stored_run

NAMES = ["<script>alert(1)</script>", "{{ 7*7 }}", "=1+1", '"><img src=//x onerror=alert(1)>']


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "install chromium, or use make test"
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    shutil.copytree(ROOT / "reports/sample", folder / "sample")
    assert call("report", folder / "sample").returncode == 0
    profiles = [{"name": name, "base": "tuned"} for name in NAMES]
    gates = {"metric": "latency_mean", "max": "1 us"}
    keys = {"name": NAMES[0], "profiles": profiles, "gates": gates, "ablation": "router", "control": True}
    assert call("report", stored_run(folder, repetitions=3, **keys).path).returncode == 1
    for day in (0, 1, 3):
        night(folder / "history", day, kernel=NAMES[day], cpu_model=NAMES[day], **keys)
    output("trend", folder / "history")
    searches.drive(searches.begin(folder, name=NAMES[0], profiles=profiles[3:]), searches.by_sleep)
    found = {"sample": "sample/report.html", "names": "run/report.html", "trend": "history/trend.html"}
    return found | {"search": "search/tune.html"}, folder


@pytest.mark.parametrize("width", [1280, 375])
@pytest.mark.parametrize("name", ["sample", "names", "trend", "search"])
def test_a_page_is_quiet_whole_and_fits_its_window(browser, pages, name, width):
    address, events = (pages[1] / pages[0][name]).as_uri(), []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
        page.goto(address)
        assert events == [address]
        assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("script").count() == 0
        text = page.inner_text("body")
        assert [given for given in NAMES if given in text] == {"sample": [], "search": NAMES[::3]}.get(name, NAMES)


def test_the_first_screen_holds_the_verdict_the_ratios_and_the_caveats(browser, pages):
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.goto((pages[1] / pages[0]["sample"]).as_uri())
        for part in (".headline", ".ratios", ".caveats"):
            box = page.locator(part).first.bounding_box()
            assert box["y"] + box["height"] <= 800


def test_no_table_is_cut_off_in_print(browser, pages):
    with browser.new_page(viewport={"width": 718, "height": 1000}) as page:  # A4, less its margins
        page.emulate_media(media="print")
        page.goto((pages[1] / pages[0]["sample"]).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 718
        # A table in a box that scrolls is cut off without widening the page.
        edges = page.evaluate("[...document.querySelectorAll('table')].map(it => it.getBoundingClientRect().right)")
        assert max(edges) <= 718
