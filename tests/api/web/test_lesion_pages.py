"""The lesion pages, in real Chromium."""

import base64
import re
import shutil

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.processes import serving

MIDDLE_GREY = "c => c.getContext('2d').getImageData(c.width / 2, c.height / 2, 1, 1).data[0]"


@pytest.fixture(scope="module")
def address(trained_site, tmp_path_factory):
    data = shutil.copytree(trained_site / "data", tmp_path_factory.mktemp("served") / "data")
    with serving("serve", "--data", data) as found:
        yield found


def total(address, **filters):
    return httpx.get(f"{address}/api/search", params=filters).json()["total"]


def drag(page, points):
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(".stage").bounding_box()
    for number, (x, y) in enumerate(points):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not number:
            page.mouse.down()
    page.mouse.up()


def test_a_radiologist_filters_by_term_windows_a_lesion_and_sees_where_the_term_is(page):
    page.goto("/")
    page.get_by_label("Filters").get_by_role("link", name=re.compile(r"^heterogeneous \d")).click()
    page.locator(".card a").first.click()
    row = page.locator(".term", has_text=re.compile(r"heterogeneous\s+predicted"))
    expect(row.locator(".percent")).to_have_text(re.compile(r"[5-9]\d%"))
    expect(page.locator(".outline")).to_have_attribute("d", re.compile("^M"))
    before = page.locator("canvas").evaluate(MIDDLE_GREY)
    page.get_by_label("Level").fill("-100")
    assert page.locator("canvas").evaluate(MIDDLE_GREY) > before + 50
    with page.expect_response(re.compile("likelihood")) as response:
        row.get_by_role("button").click()
    assert response.value.headers["content-type"] == "image/png"
    expect(page.locator(".map")).to_be_visible()
    page.get_by_role("link", name="How the terms relate").click()
    expect(page.get_by_role("region", name="Liver, CT").locator("[class^=heat-]")).to_have_count(16)


def test_the_form_starts_from_the_predictions_and_its_answer_is_searchable(page, address):
    page.goto("/records/p100")
    expect(page.get_by_role("checkbox", name="circumscribed margin")).to_be_checked()
    page.get_by_role("checkbox", name="internal nodules").check()
    page.get_by_role("button", name="Confirm these terms").click()
    expect(page.locator(".term.present", has_text="internal nodules")).to_contain_text("corrected")
    assert total(address, term="internal-nodules") == 1
    page.get_by_role("button", name="Withdraw the annotation").click()
    expect(page.get_by_role("button", name="Confirm these terms")).to_be_visible()
    assert total(address, term="internal-nodules") == 0


def test_drawing_gives_terms_and_neighbours_and_stores_nothing_unasked(page, address, trained_site):
    page.goto("/draw")
    page.locator("#lesion-file").set_input_files(trained_site / "new" / "100.png")
    page.get_by_label("Modality").select_option("ct")
    for label, value in (("Anatomy", "liver"), ("Pixel size", "0.7"), ("Add to get HU", "-1024")):
        page.get_by_label(label).fill(value)
    drag(page, [(0.5 + 0.146 * np.cos(a), 0.5 + 0.146 * np.sin(a)) for a in np.arange(0, 6.3, 0.3)])
    expect(page.get_by_role("checkbox", name="circumscribed margin")).to_be_checked()
    expect(page.locator(".neighbour").first).to_contain_text("cyst")
    expect(page.locator(".diagnoses")).to_contain_text("metastasis 6")
    page.get_by_role("link", name="Less like this").first.click()
    expect(page.locator(".neighbour")).to_have_count(11)
    expect(page.get_by_role("checkbox", name="round")).to_be_checked()
    drag(page, [(0.646, 0.5), (0.75, 0.5), (0.85, 0.5)])
    expect(page.get_by_role("checkbox", name="round")).not_to_be_checked()
    assert total(address) == 12
    page.get_by_label("Diagnosis").fill("<b>abscess</b>")
    page.get_by_role("button", name="Store this lesion").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("abscess")
    assert total(address) == 13


def test_the_api_reads_a_drawing_and_refuses_a_bad_one(address, trained_site):
    image = base64.b64encode((trained_site / "new" / "100.png").read_bytes()).decode()
    drawn = {"image": image, "outline": [[34, 34], [62, 34], [62, 62], [34, 62]], "modality": "CT"}
    url = f"{address}/api/lesions/search?limit=2"
    reading = httpx.post(url, json=drawn | {"anatomy": "liver"}).json()
    assert "Hounsfield" in reading["lesion"]["unpredicted"]
    assert len(reading["similar"]["hits"]) == 2
    for bad in (drawn | {"image": "!"}, drawn | {"outline": [[1, 1]]}, []):
        assert httpx.post(url, json=bad).status_code == 422
    refused = httpx.patch(f"{address}/api/records/p100/correction", json={"modality": "mri"})
    assert "comes from its source" in refused.json()["detail"]
