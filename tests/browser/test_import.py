from playwright.sync_api import expect

REGISTER = b"Key,Name,Easting,Northing\nB-1,Mill <b>Lane</b>,430000,433000\nB-2,Weir,431000,far\n"


def test_from_a_file_to_the_map(page, site):
    page.wait_for_url(f"{site.url}/")
    page.goto(f"{site.url}/structures/import/")
    page.get_by_label("Register file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": REGISTER}
    )
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("is not in degrees")
    page.get_by_label("Coordinate system").fill("27700")
    page.keyboard.press("Enter")
    expect(page.locator("#created-count")).to_have_text("1")
    page.get_by_text("Fields with no column").click()
    page.get_by_label("Reference", exact=True).select_option("Key")
    expect(page.locator("#rejections")).to_contain_text("B-2")
    expect(page.locator("#preview-map[data-drawn]")).to_be_visible()
    page.get_by_role("button", name="Import without the rejected rows").click()
    expect(page.get_by_text("Imported a.csv: 1 created")).to_be_visible()
    expect(page.get_by_text("Mill <b>Lane</b>").first).to_be_visible()
