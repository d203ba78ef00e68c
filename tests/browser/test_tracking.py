"""A manager follows a crack from the map to its pictures, and an inspector pairs two photos by hand."""

import numpy as np
from playwright.sync_api import expect

from tests.live import until
from tests.pictures import encode
from tests.revisits import SIZE, again, viewpoint, wall


def test_from_the_map_to_a_growing_crack(page, site):
    api = site.api()
    api.post(
        "structures/", json={"reference": "B-1", "name": "Mill Lane", "latitude": 53.8, "longitude": -1.5}
    )
    for survey, (year, pixels) in enumerate(
        [(2024, wall(upper=(0.7, 3))), (2026, again(wall(upper=(1, 3)), 1))], 1
    ):
        api.post("surveys/", json={"structure": 1, "date": f"{year}-05-04"})
        api.post("photos/", data={"survey": survey}, files={"file": (f"{year}.jpg", encode(pixels))})
        until(lambda: not api.get("surveys/").json()["results"][0]["progress"]["waiting"])

    page.goto(site.url)
    page.get_by_text("Growth", exact=True).click()
    page.locator("#year-slider").fill("2025")
    expect(page.locator("#list")).not_to_contain_text("Mill Lane")
    page.locator("#year-slider").fill("2026")
    expect(page.locator("#list")).to_contain_text("1 growing")

    page.goto(f"{site.url}/surveys/2/")
    page.get_by_role("link", name="Since the last survey").click()
    page.get_by_role("link", name="C-001").click()
    page.get_by_label("How much of the earlier photo shows").fill("20")
    expect(page.locator("#swipe .earlier")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    page.get_by_role("button", name="Outlines").click()
    expect(page.locator("#swipe .earlier")).to_have_js_property("naturalWidth", 1000)

    page.goto(f"{site.url}/photos/2/matches/")
    page.get_by_role("button", name="Not the same place").click()
    assert api.get("defects/").json()["count"] == 2
    page.get_by_role("link", name="Place points").click()
    marks = np.array([[250, 150], [600, 170], [580, 450], [230, 430]], float)
    for picture, points in zip(
        page.locator(".pairing img").all(), (viewpoint(1).seen(marks), marks), strict=True
    ):
        box = picture.bounding_box()
        for x, y in (points + 0.5) / SIZE * (box["width"], box["height"]) + (box["x"], box["y"]):
            page.mouse.click(x, y)
    page.get_by_role("button", name="Pair by these points").click()
    until(lambda: [each["status"] for each in api.get("defects/").json()["results"]] == ["grown"])
