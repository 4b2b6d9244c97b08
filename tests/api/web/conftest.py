import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import serving


@pytest.fixture(scope="session")
def address(library):
    with serving("serve", "--data", library.folder) as found:
        yield found


expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("RADSIFT_TEST_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not on PATH; set RADSIFT_TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, address):
    with browser.new_context(base_url=address) as context:
        opened, problems = context.new_page(), []
        opened.on("pageerror", problems.append)
        opened.on("dialog", problems.append)
        yield opened
        assert problems == []
