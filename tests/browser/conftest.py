import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture
def page(site):
    """Signed in as the first administrator. A script error or a request to another host fails the test."""
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    chromium = next(filter(None, map(shutil.which, names)), None) or pytest.skip("Chromium is not installed")
    site.start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, problems = browser.new_page(viewport={"width": 1280, "height": 800}), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith((site.url, "data:")) or problems.append(r.url))
        page.on(
            "console",
            lambda m: m.type == "error" and "/api/" not in m.location["url"] and problems.append(m.text),
        )
        page.goto(site.setup_link)
        page.get_by_label("Username").fill("ana")
        for field in page.get_by_label("Password").all():
            field.fill("bearing-shelf-7")
        page.get_by_role("button", name="Create administrator").click()
        page.wait_for_load_state()
        yield page
        browser.close()
    assert problems == []
