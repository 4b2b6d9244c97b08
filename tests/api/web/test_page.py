"""The page, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.processes import radsift_json, serving

HAND_OVER = """([bytes, how]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], "example.jpg", {type: "image/jpeg"}));
    const options = {bubbles: true, cancelable: true};
    document.body.dispatchEvent(how === "drop"
        ? new DragEvent("drop", {dataTransfer: data, ...options})
        : new ClipboardEvent("paste", {clipboardData: data, ...options}));
}"""


def toggle(page, name):
    page.get_by_label("Filters").get_by_role("link", name=re.compile(rf"^{name} \d")).click()


def search(page, words):
    page.get_by_label("Search words").fill(words)
    page.keyboard.press("Enter")


def expect_total(page, total):
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(rf"^{total} figures?$"))


def test_a_clinician_finds_real_effusions_narrows_to_ct_and_sees_similar_ones(
    page, real_data, tmp_path
):
    sources = real_data / "figures" / "figures.jsonl", real_data / "articles"
    assert radsift_json("ingest", *sources, "--data", tmp_path)["added"] == 3163 + 97
    with serving("serve", "--data", tmp_path) as address:
        page.goto(address)
        search(page, "pleural effusion")
        toggle(page, "CT")
        expect(page.locator(".card .modality-ct")).to_have_count(24)
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_label("Pages")).to_contain_text("25–48")
        page.get_by_role("link", name="Previous").click()
        page.locator(".card a").first.click()
        expect(page.locator(".caption mark").first).to_have_text(re.compile("pleural", re.I))
        expect(page.locator(".similar .card")).to_have_count(12)
        assert page.locator(".similar .modality-ct").count() >= 10


def test_the_url_holds_words_and_several_values_of_a_facet(page):
    page.goto("/")
    toggle(page, "CT")
    search(page, "pleural")
    expect_total(page, 3)
    toggle(page, "X-ray")
    expect(page).to_have_url("/?q=pleural&modality=ct&modality=xray")
    page.reload()
    expect_total(page, 4)
    toggle(page, "CT")
    expect_total(page, 1)
    page.go_back()
    expect_total(page, 4)


def test_the_detail_view_has_caption_citation_link_votes_and_similar_figures(page):
    page.goto("/?q=large")
    page.locator(".card a").click()
    expect(page.locator(".caption")).to_have_text("Chest CT shows a large pleural effusion.")
    expect(page.locator(".citation")).to_have_text("A. Author. Effusions in adults. Thorax. 2019.")
    expect(page.get_by_role("link", name="Open the source")).to_have_attribute(
        "href", re.compile("PMC11")
    )
    expect(page.get_by_role("row", name="rules")).to_contain_text("CT")
    expect(page.locator(".picture img")).to_have_js_property("naturalWidth", 96)
    page.get_by_role("link", name="See more").click()
    toggle(page, "CT")
    expect_total(page, 1)


def test_highlights_are_right_after_characters_outside_ascii(page):
    page.goto("/?q=sjogren+metastasis")
    expect(page.locator("mark")).to_have_text(["Sjögren’s", "metastases"])


def test_markup_in_a_caption_or_query_stays_text(page):
    page.goto("/")
    search(page, '"><script>alert')
    expect(page.locator(".excerpt")).to_contain_text("<script>alert(1)</script> <b>ultrasound</b>")
    toggle(page, '<i>Echo<.i> & "Sound"')
    page.locator(".card a").click()
    expect(page.locator(".caption")).to_contain_text("<b>ultrasound</b>")


def test_a_missing_image_and_an_empty_result_are_explained(page):
    page.goto("/?q=drained")
    expect(page.locator(".card")).to_contain_text("Image missing")
    page.goto("/?q=drained&modality=pet")
    expect(page.locator("main")).to_contain_text("Nothing matches")
    toggle(page, "PET")
    page.locator(".card a").click()
    expect(page.locator(".picture")).to_contain_text("gone.png")


@pytest.mark.parametrize("how", ["drop", "paste", "choose"])
def test_search_by_image_survives_filters_back_and_reload(page, library, how):
    image = library.folder.parent / "2.jpg"
    page.goto("/")
    if how == "choose":
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Search by image").click()
        chooser.value.set_files(image)
    else:
        page.evaluate(HAND_OVER, [list(image.read_bytes()), how])
    expect(page).to_have_url("/#image")
    toggle(page, "CT")
    expect(page).to_have_url("/?modality=ct#image")
    page.locator(".card a").first.click()
    expect(page.locator(".caption")).to_contain_text("pericardial")
    page.go_back()
    expect_total(page, 2)
    page.reload()
    expect(page.locator(".card").first).to_contain_text("pericardial")
    page.get_by_role("link", name="Most like your image").click()
    expect_total(page, 3)


def test_dropping_something_else_says_why(page):
    page.goto("/")
    page.evaluate(HAND_OVER, [list(b"words"), "drop"])
    expect(page.get_by_role("alert")).to_contain_text("not an image")


@pytest.mark.parametrize("path", ["/", "/records/a", "/docs"])
def test_a_page_fits_a_phone(page, path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
