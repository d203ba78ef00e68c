"""A crew's drive, from upload to the worklist."""

from playwright.sync_api import expect

from tests.drives import at, drive, gpx


def test_a_drive_is_uploaded_marked_corrected_and_ranked(site, page):
    road = {"reference": "A1", "name": "North Road", "kind": "road", "line": [[at(0), at(400)]]}
    page.goto(f"{site.url}/structures/{site.api().post('structures/', json=road).json()['id']}/")
    page.get_by_role("link", name="New drive").click()
    page.get_by_label("A frame every").fill("20")
    page.get_by_role("button", name="Start drive").click()
    files = {"a.mp4": drive(), "a.gpx": gpx()}
    page.locator("#files").set_input_files(
        [{"name": n, "mimeType": "", "buffer": b} for n, b in files.items()]
    )

    page.get_by_role("link", name="Mark it").click()
    expect(page.locator("#marking img")).to_have_js_property("naturalWidth", 480)
    box = page.locator("#marking img").bounding_box()
    for corner, (x, y) in zip(
        page.locator(".corner").all(), ((0.31, 0.61), (0.69, 0.61), (0.69, 0.99), (0.31, 0.99)), strict=True
    ):
        corner.hover()
        page.mouse.down()
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        page.mouse.up()
    page.get_by_label("Width").fill("3,5")
    page.get_by_label("Length").fill("6")
    page.get_by_role("button", name="Save").click()

    expect(page.locator("#unit-words")).to_contain_text("km 0.000 to 0.100 Light")
    strip = page.locator("#strip")
    strip.click(position={"x": strip.bounding_box()["width"] / 2, "y": 40})
    expect(page.locator("#unit-words")).to_contain_text("km 0.100 to 0.200 Heavy")
    expect(page.locator("#frame-words")).to_contain_text("Alligator")
    expect(page.locator("#map .level.poor").first).to_be_attached()

    page.keyboard.press("c")
    expect(page.locator(".chosen")).to_contain_text("Alligator")
    for key in ("n", "z", "ArrowDown", "ArrowDown", "p"):
        page.keyboard.press(key)
    expect(page.locator(".chosen")).to_contain_text("Pothole")
    page.keyboard.press("Enter")
    expect(page.locator("#heavy")).to_contain_text("km 0.100 to 0.300")
    expect(page.locator("#heavy")).to_contain_text("1 pothole")

    page.get_by_role("link", name="Worklist").click()
    expect(page.locator(".worklist")).to_contain_text("of heavy road distress")
    page.get_by_role("link", name="Map").click()
    expect(page.locator("#map path.level.poor")).to_be_attached()
