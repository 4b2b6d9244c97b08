"""axe-core over each kind of page, and what it cannot see: keyboards, phones and dark rooms."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from radsift.api import open_archive
from tests.processes import serving
from tests.samples import CAPTIONS, write_manifest

PAGES = (
    "/?q=pleural&modality=ct&limit=2",
    "/?q=nothing+at+all",
    "/?kind=lesion&limit=2",
    "/records/a?q=effusion",
    "/records/f",
    "/records/p100",
    "/terms",
    "/draw?record=p100",
    "/records/unknown",
    "/collections",
    "/collections/chest?back=/",
    "/collections/save?record=a&record=f",
    "/docs",
)
# The wrapper's own `run` takes far longer, in sending back every check that passed.
VIOLATIONS = """async (runOnly) => {
    const options = {resultTypes: ["violations"], rules: {"target-size": {enabled: true}}};
    const {violations} = await axe.run(runOnly ? {runOnly, resultTypes: ["violations"]} : options);
    return violations.map((violation) => `${violation.id}: ${violation.nodes[0].html}`);
}"""
# The only rules whose result a theme or a width can change.
OF_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "target-size"]


@pytest.fixture(scope="module")
def address(trained_site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with open_archive(shutil.copytree(trained_site / "data", folder / "data")) as archive:
        archive.ingest(write_manifest(folder, CAPTIONS), processes=1)
        archive.collections.add("Chest", "a", "d", "f", "p100")
    with serving("serve", "--data", folder / "data") as found:
        yield found


@pytest.mark.parametrize(
    ("theme", "width_px", "rules"), [("light", 1280, None), ("dark", 360, OF_LOOKS)]
)
def test_every_kind_of_page_passes_axe_and_fits_the_screen(page, theme, width_px, rules):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width_px, "height": 740})
    page.add_init_script(Axe().axe_script)
    faults = []
    for path in PAGES:
        page.goto(path)
        for box in page.locator(".tick input").all()[:1]:
            box.check()
        faults += [(path, fault) for fault in page.evaluate(VIOLATIONS, rules)]
        if page.evaluate("document.documentElement.scrollWidth") > width_px:
            faults.append((path, "too wide"))
    assert faults == []


def test_tab_alone_reaches_the_content_and_the_filters(page):
    page.goto("/")
    for name in ("Skip to the content", "Filters"):
        page.keyboard.press("Tab")
        expect(page.get_by_role("link", name=name)).to_be_focused()
        expect(page.locator(":focus")).to_have_css("opacity", "1")
        page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?modality=ct")


def test_a_chosen_dark_theme_outranks_a_light_system_on_later_pages(page):
    page.emulate_media(color_scheme="light")
    page.goto("/")
    page.get_by_role("button", name="Dark theme").click()
    page.goto("/collections")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 19, 24)")
