import shutil

import pytest
from playwright.sync_api import sync_playwright

CSP = "Content Security Policy"


@pytest.fixture
def new_page():
    """Each page is another person's browser, on a small laptop. No script may fail in any,
    and the content security policy may block nothing."""
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def page(url):
            made = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
            made.set_default_timeout(180_000)
            made.on("pageerror", lambda error: errors.append(error))
            made.on("console", lambda line: CSP in line.text and errors.append(line.text))
            made.goto(url)
            return made

        yield page
        browser.close()
    assert errors == []
