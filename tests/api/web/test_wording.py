"""Help with the words of a query, over HTTP and on the page."""

import httpx
from playwright.sync_api import expect

from tests.processes import radsift_json


def test_the_command_line_http_and_python_suggest_the_same(library, address):
    by_python = [suggestion.model_dump() for suggestion in library.suggest("pleural eff")]
    by_command = radsift_json("suggest", "pleural", "eff", "--data", library.folder)
    assert httpx.get(f"{address}/api/suggest?q=pleural+eff").json() == by_command == by_python
    assert by_python == [{"q": "pleural effusion", "count": 3}]


def test_the_page_shows_how_words_were_understood_and_undoes_it(page):
    page.goto("/?q=hepatic+tumour")
    expect(page.locator("mark")).to_have_text("liver metastases")
    expect(page.get_by_label("How the words were understood")).to_contain_text("liver tumour")
    page.get_by_role("link", name="Just “hepatic tumour”").click()
    expect(page.get_by_label("Search words")).to_have_value('"hepatic" "tumour"')
    expect(page.locator("main")).to_contain_text("Nothing matches")


def test_a_slip_is_respelt_and_a_word_is_completed_by_keyboard(page):
    page.goto("/?q=pericardail")
    page.get_by_role("link", name="pericardial").click()
    expect(page.locator(".card")).to_have_count(1)
    page.get_by_label("Search words").fill("large eff")
    expect(page.get_by_role("option")).to_have_text(["large effusion 1"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?q=large+effusion")


def test_age_reuse_and_negation_are_filters_that_keep_each_other(page):
    page.goto("/?q=effusion")
    page.get_by_label("Age in years").fill("5-10")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Allowed, with credit").click()
    page.get_by_role("link", name="Include", exact=True).click()
    expect(page).to_have_url("/?q=effusion&reusable=True&age=5-10&negated=include")
    expect(page.locator(".card")).to_contain_text("Radiograph")
