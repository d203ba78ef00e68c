from playwright.sync_api import expect

from tests.live import until
from tests.pictures import cracked, encode


def test_from_a_scale_in_inches_to_a_health_index(page, site):
    api = site.api()
    structure = api.post("structures/", json={"reference": "B-1", "name": "Mill Lane"}).json()
    api.post("elements/", json={"structure": structure["id"], "name": "Deck", "quantity": 92.90304})
    api.post("surveys/", json={"structure": structure["id"]})
    api.post("photos/", data={"survey": 1}, files={"file": ("deck.jpg", encode(cracked(4)))})
    units = "from assets.models import Portfolio; Portfolio.objects.update(units='us')"
    assert site.run("shell", "-c", units).returncode == 0
    until(lambda: api.get("findings/").json()["count"])

    page.goto(f"{site.url}/photos/1/")
    state = page.locator(".rated-as")
    expect(state).to_contain_text("No state")
    page.locator("#scale summary").click()
    page.get_by_label("in inches per pixel").fill("0.006")
    page.get_by_role("button", name="Set scale").click()
    expect(state).to_contain_text("State 2")
    assert round(api.get("photos/1/").json()["scale"]["mm_per_px"], 4) == 0.1524
    page.get_by_label("Element").select_option(label="Deck")
    expect(state).not_to_contain_text("assumed")
    page.get_by_role("button", name="C-001").click()
    page.get_by_role("button", name="Override the state").click()
    page.get_by_label("State", exact=True).select_option("1")
    page.get_by_label("Reason").fill("Sealed")
    page.get_by_role("button", name="Save").click()
    expect(state).to_contain_text("State 1, by engineer")
    page.get_by_role("button", name="Withdraw override").click()
    expect(state.locator(".state")).to_have_text("State 2")

    page.goto(f"{site.url}/surveys/1/quantities/")
    page.get_by_role("button", name="Use suggested").click()
    expect(page.get_by_label("Deck, state 2")).not_to_be_empty()
    page.get_by_label("Deck, state 2").fill("300")
    expect(page.get_by_label("Deck, not inspected")).to_have_text("700")
    page.get_by_role("button", name="I saw the rest").click()
    page.get_by_role("button", name="Save quantities").click()
    expect(page.locator("#health")).to_contain_text("90.00 out of 100. It covers the 100%")
