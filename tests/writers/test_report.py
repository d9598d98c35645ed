"""The report, as a browser shows it."""

import os
import shutil

import pytest

import xsieve as xs
from tests.writers import examples
from xsieve.writers.overlay import Overlay
from xsieve.writers.report import write_report

QUIET = (
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
)  # fmt: skip
DESKTOP, PHONE = 1280, 360


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("XSIEVE_REQUIRE_BROWSER") else pytest.skip)("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Open a result's report offline. The page may ask for nothing else, and log nothing."""
    page, events, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def show(result, overlays=()):
        write_report(result, path, overlays=overlays)
        assert path.stat().st_size < 3e6
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]


def assert_fits(page, result):
    for width in (DESKTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("#verdict").bounding_box()["y"] < 200
        images = page.evaluate("[...document.images].map(i => [i.naturalWidth, i.width, i.height, i.alt])")
        assert len(images) == 4
        assert all(natural > shown > 300 and height > 150 and alt for natural, shown, height, alt in images)
    assert page.inner_text("#verdict strong") == result.verdict
    assert page.locator(".legend li").count() == len(result.data.labels)
    assert page.locator(".legend").bounding_box()["height"] < 250


def test_the_page_has_every_part_in_order(show):
    result = examples.fitted()
    page = show(result, [Overlay("Lib", [1, 20], [4, 4], "Not in MF3 below 1 MeV.")])
    assert_fits(page, result)
    sections = page.evaluate("[...document.querySelectorAll('section')].map(section => section.id)")
    assert sections == ["curve", "ratio", "uncertainty", "parameters", "ledger", "checks", "coh3"]
    assert "Lib. Not in MF3 below 1 MeV." in page.inner_text("#curve figcaption")
    assert page.locator("#ledger a").get_attribute("href").endswith("subID=90001002")
    assert f"{result.parameters['OV'][0]:.7g}" in page.inner_text("#coh3 pre")
    assert page.locator("#parameters td.heat").count() == 36


def test_a_hundred_datasets_and_100_000_points(show):
    assert_fits(show(examples.crowded()), examples.crowded())


def test_names_stay_text(show):
    page = show(examples.awkward(), [Overlay("<script>1</script>", [1, 20], [4, 4], "<img src=x>")])
    assert_fits(page, examples.awkward())
    assert page.locator("script, a, #ledger b").count() == 0
    for text in (*examples.AWKWARD_NAMES, "<img src=x>", "<b>bold</b>"):
        assert text in page.inner_text("#ledger")


@pytest.mark.parametrize("reaction", ["Sn-124(n,tot)", "Al-27(n,tot)", "Mn-55(n,2n)", "Sm-144(n,tot)"])
def test_real_evaluations(shared, show, reaction):
    result = xs.evaluate(xs.read(shared / "exfor", reaction=reaction))
    page = show(result)
    assert_fits(page, result)
    assert page.locator("#ledger table a").count() == len(result.data.labels)
