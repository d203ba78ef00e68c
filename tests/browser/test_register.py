import re

from playwright.sync_api import expect

REGISTER = "reference,name,latitude,longitude,condition,area_m2\n" + "".join(
    f"B-{n},Bridge <i>{n}</i>,{53 + n / 100},{-1 - n / 100},{'good' if n % 10 else 'poor'},100\n"
    for n in range(30)
)


def test_from_a_register_to_a_budget_line(page):
    page.get_by_role("link", name="Import").click()
    page.locator("[type=file]").set_input_files(
        {"name": "register.csv", "mimeType": "text/csv", "buffer": f"{REGISTER}B-30,Lost,,,,\n".encode()}
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    count, rows = page.locator("#in-view"), page.locator("#list li")
    expect(count).to_have_text("31 structures · 1 unplaced")
    expect(rows.first).to_contain_text("Bridge <i>0</i>")

    for moves in [page.get_by_role("button", name="Zoom out")] * 4 + [
        page.locator(".cluster[title*=poor]").first
    ]:
        address = page.url
        moves.click()
        expect(page).not_to_have_url(address)  # It changes when the map has come to rest.
    expect(count).to_contain_text("in view of 31")
    page.get_by_text("Condition", exact=True).click()
    page.get_by_label("Poor").check()
    expect(count).to_contain_text("3 structures")
    expect(page).to_have_url(re.compile(r"condition=poor.*bbox="))
    address, seen = page.url, count.inner_text()
    page.reload()
    expect(count).to_have_text(seen)
    expect(page.get_by_label("Poor")).to_be_checked()
    assert page.url == address

    page.get_by_label("Search structures").fill("b-20")
    expect(rows).to_have_count(1)
    page.locator("#map .pin.poor[title*='20']").click()
    expect(page.locator(".popup")).to_contain_text("Bridge <i>20</i>")

    page.get_by_role("link", name="Worklist").click()
    expect(page.locator(".worklist tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Add action").click()
    page.get_by_label("What is to be done").fill("Replace the deck")
    page.get_by_label("Priority").select_option("high")
    page.get_by_label("Quantity").fill("100")
    page.get_by_label("Rate").fill("850")
    page.get_by_role("button", name="Save action").click()
    page.get_by_role("link", name="Factors and budget").click()
    page.get_by_label("Budget").fill("100 000")
    page.get_by_label("Planning estimate").fill("500")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".worklist tbody tr")).to_contain_text(["85,000", "Budget line", "50,000", "185,000"])

    page.get_by_role("link", name="Dashboard").click()
    page.get_by_role("link", name="3 In poor condition").click()
    expect(rows).to_have_count(3)


def test_a_line_is_drawn_and_then_moved(page, site):
    page.get_by_role("link", name="Add structure").click()
    page.get_by_label("Reference").fill("A1")
    page.get_by_label("Name").fill("Ring road")
    page.get_by_role("button", name="Draw a line").click()
    for x, y in ((300, 300), (400, 300), (450, 400), (500, 200)):
        page.locator("#map").click(position={"x": x, "y": y})
    page.get_by_role("button", name="Undo point").click()
    page.get_by_role("button", name="Save structure").click()
    expect(page.locator(".inset-map .stroke")).to_be_visible()
    api = site.api()
    (before,) = api.get("structures/1/").json()["line"]

    page.get_by_role("link", name="Edit").first.click()
    page.locator(".pin.picked").drag_to(page.locator("#how"), force=True, steps=5)
    page.get_by_role("button", name="Save structure").click()
    page.wait_for_url("**/structures/1/")
    (after,) = api.get("structures/1/").json()["line"]
    rises = [round(new[1] - old[1], 4) for old, new in zip(before, after, strict=True)]
    assert len(rises) == 3 and min(rises) == max(rises) > 0


def test_street_tiles_wait_for_a_click_and_then_send_a_referer(page, site):
    referers = []
    page.route(
        "**/tiles/**",
        lambda route: (
            referers.append(route.request.headers.get("referer")),
            route.fulfill(content_type="image/svg+xml", body="<svg xmlns='http://www.w3.org/2000/svg'/>"),
        ),
    )

    def with_local_tiles(route):
        response = route.fetch()
        route.fulfill(
            response=response,
            body=response.text().replace("https://tile.openstreetmap.org", f"{site.url}/tiles"),
        )

    page.route(f"{site.url}/", with_local_tiles)
    page.reload()
    page.locator("#map[data-drawn]").wait_for()
    assert not referers
    page.get_by_role("button", name="Streets").click()
    expect(page.locator(".leaflet-tile-loaded").first).to_have_attribute("referrerpolicy", "origin")
    expect(page.locator(".leaflet-control-attribution")).to_contain_text("OpenStreetMap contributors")
    assert set(referers) == {f"{site.url}/"}
