import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.inspection.rebar.ends import empty_bench, scan_of
from tests.inspection.signing import text_of


def test_from_a_scan_of_slices_to_the_structures_condition(page, site):
    def api(route, **fields):
        script = "(request) => import('/static/soffit/api.js').then((api) => api.call(...request))"
        request = ["POST", f"/api/v1/{route}", fields] if fields else ["GET", f"/api/v1/{route}"]
        return page.evaluate(script, request)["data"]

    page.wait_for_load_state()
    structure = api("structures/", reference="B-1", name="Mill Lane")["id"]
    api("elements/", structure=structure, name="Pier 2")
    page.goto(f"{site.url}/structures/{structure}/")
    page.get_by_role("link", name="Add specimen").click()
    for label, typed in {
        "Name": "S1",
        "Nominal size": "Ø16",
        "Steel grade": "b500b",
        "Distance between": "20",
    }.items():
        page.get_by_label(label).fill(typed)
    page.get_by_role("button", name="Save").click()

    files = {"scan.png": scan_of(190, 180, 170, 150), "tray.jpg": empty_bench()}
    page.locator("#files").set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()]
    )
    expect(page.locator("#cuts")).to_contain_text("No cut end of a bar was found")
    page.get_by_role("button", name="Confirm 254 dpi").click()
    expect(page.locator("#summary")).to_contain_text(
        re.compile(r"State 3 Section loss of 2[45]\.\d.* 1 cut was not measured")
    )
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove cut 5").click()
    expect(page.locator("#summary")).not_to_contain_text("not measured")
    page.get_by_label("Position of cut 4").fill("72,5")
    page.keyboard.press("Enter")
    expect(page.locator("#bar")).to_contain_text("Cut 4, at 72.5 mm")

    page.locator(".ends a").first.click()
    area = page.locator("#sections .selected dd").first
    before, box = (
        area.inner_text(),
        page.locator(".grip").evaluate("(path) => path.getBoundingClientRect().toJSON()"),
    )
    page.mouse.move(box["x"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    expect(page.locator("#sections .selected")).to_contain_text("outline by ana")
    assert api("rebar-sections/")["results"][0]["deepest_pit_mm"] == pytest.approx(3.7, abs=0.4)
    page.get_by_role("button", name="Undo").click()
    expect(area).to_have_text(before)

    page.get_by_role("link", name="S1").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF").click()
    assert "Cut 4, at 72.5 mm" in text_of(Path(download.value.path()).read_bytes())
    page.get_by_role("link", name="Mill Lane").click()
    expect(page.locator("#suggestion")).to_contain_text("Poor, suggested")
