import io
from zipfile import ZipFile

import httpx
import pytest
from playwright.sync_api import expect
from pptx import Presentation


@pytest.fixture(autouse=True)
def _leave_no_collection(library):
    yield
    for collection in library.collections.all():
        library.collections.delete(collection.id)


def test_a_lecture_is_made_by_keyboard_without_javascript(browser, address):
    def press(role, name, key="Enter"):
        page.get_by_role(role, name=name).first.press(key)

    with browser.new_context(base_url=address, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("/?q=pleural")
        press("checkbox", "Select Chest CT", "Space")
        press("checkbox", "Select Radiograph", "Space")
        press("button", "Save the ticked")
        page.get_by_label("To a new collection").fill("<b>Chest</b> / Thorax")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>Chest</b> / Thorax")
        press("link", "Go back for more")
        expect(page).to_have_url("/?q=pleural")
        page.goto("/records/d")
        press("link", "Save to a collection")
        press("button", "<b>Chest</b>")
        press("button", "Move up: figure 3")
        expect(page.locator(".slides li").nth(1)).to_contain_text("NOT REUSABLE")
        press("button", "Remove figure 1")
        expect(page.locator(".slides li")).to_have_count(2)
        with page.expect_download() as download:
            press("button", "Download slides")
        assert download.value.suggested_filename == "b-Chest-b-Thorax.pptx"
        assert len(Presentation(download.value.path()).slides) == 3
        page.locator("summary").press("Enter")
        press("button", "Delete the collection")
        expect(page).to_have_url("/collections")
        expect(page.locator("main li")).to_have_count(0)


def test_the_api_saves_orders_renames_exports_and_deletes(address, library):
    a, b, c = (library.record(name).id for name in "abc")
    with httpx.Client(base_url=address) as client:
        here = "/api/collections"
        assert client.post(here, json={"name": "Q", "records": ["a", b, c]}).status_code == 200
        client.patch(f"{here}/q/records/{c}", json={"position": 1})
        client.delete(f"{here}/q/records/{b}")
        renamed = client.patch(f"{here}/q", json={"name": 'Röntgen "1"'}).json()
        assert (client.get(here).json(), renamed["records"]) == ([renamed], [c, a])
        one = f"{here}/{renamed['id']}"
        reply = client.get(f"{one}/export?format=zip")
        assert reply.headers["content-disposition"].endswith("''R%C3%B6ntgen-1.zip")
        assert len(ZipFile(io.BytesIO(reply.content)).namelist()) == 4
        assert [client.delete(one).status_code, client.get(one).status_code] == [200, 404]


def test_a_form_explains_a_refusal_and_leads_nowhere_else(address, library):
    form = {"name": "Chest", "record": "a", "back": "//elsewhere.example/"}
    with httpx.Client(base_url=address, follow_redirects=True) as client:
        refused = client.post("/collections/save", data=form | {"name": " "})
        assert (refused.status_code, "<h1>That did not work" in refused.text) == (400, True)
        foreign = client.post("/collections/save", data=form, headers={"origin": "null"})
        assert (foreign.status_code, library.collections.all()) == (403, [])
        saved = client.post("/collections/save", data=form)
        assert "large pleural effusion" in saved.text
        assert "elsewhere" not in saved.text + client.get(saved.url, params=form).text
