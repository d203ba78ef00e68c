import re

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.pictures import bad_files, blurred, crack_path, cracked, encode, surface

DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
  document.querySelector(".drop").dispatchEvent(drop);
}"""


def start_survey(page):
    page.get_by_role("link", name="Add structure").click()
    page.get_by_label("Reference").fill("B-104")
    page.get_by_label("Name").fill("Mill <b>Lane</b>")
    page.locator("#map[data-drawn]").click()
    expect(page.get_by_label("Latitude")).not_to_be_empty()
    page.get_by_role("button", name="Save structure").click()
    page.get_by_role("link", name="New survey").click()
    page.get_by_role("button", name="Start survey").click()
    page.wait_for_url("**/surveys/1/")


def drop(page, files):
    page.evaluate(DROP, [[name, list(content)] for name, content, *_ in files])


def test_from_signing_in_to_the_report(page):
    page.get_by_text("ana", exact=True).click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill("bearing-shelf-7")
    page.get_by_role("button", name="Sign in").click()
    start_survey(page)

    drop(page, [*bad_files(), ("pier.jpg", encode(cracked(4))), ("soft.jpg", encode(blurred()))])
    expect(page.locator("#analysed")).to_have_text("2 of 2")
    for name, _, reason in bad_files():
        expect(page.locator("#rejected li", has_text=name)).to_contain_text(reason)
    expect(page.locator(".photos li", has_text="soft.jpg")).to_contain_text("Take the photo again")

    page.get_by_role("link", name="pier.jpg 1 crack").click()
    crack = page.locator(".findings li")
    expect(crack).to_contain_text(re.compile(r"Mean width\s*(3\.[7-9]|4\.[0-3]) px"))
    expect(page.locator(".tag")).to_have_text("C-001")
    page.get_by_role("button", name="Overlay").click()
    expect(page.locator(".tag")).to_have_count(0)
    page.get_by_role("button", name="1:1").click()
    expect(page.locator("#zoom")).to_have_text("100%")

    page.locator("#scale summary").click()
    page.get_by_label("Known length").fill("100,0")
    page.get_by_role("button", name="Pick points").click()
    for x in (200, 600):
        page.locator("#photo").click(position={"x": x, "y": 300})
    expect(page.locator("#scale-text")).to_contain_text("0.25 mm per pixel")
    expect(crack).to_contain_text(re.compile(r"Mean width\s*(0\.9|1\.0)\d mm"))
    page.get_by_role("button", name="Accept").click()
    expect(crack).to_have_attribute("data-verdict", "accepted")

    page.get_by_role("link", name="Map").first.click()
    page.locator("#map[data-drawn] .pin").click()
    expect(page.locator(".popup")).to_contain_text("1 crack. Widest crack: 1.")
    page.locator(".popup").get_by_role("link", name="Mill <b>Lane</b>").click()
    page.get_by_role("link", name="Defects found").click()
    page.get_by_role("button", name="Send for review").click()
    page.get_by_role("link", name="Sign", exact=True).click()
    page.get_by_label("Your full name").fill("Ana")
    page.get_by_role("button", name="Sign and freeze").click()
    expect(page.get_by_role("link", name="New revision")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF report").click()
    text = " ".join(each.extract_text() for each in PdfReader(download.value.path()).pages)
    assert all(words in text for words in ("Mill <b>Lane</b>", "C-001", "truncated.jpg"))
    assert "DRAFT" not in text


def test_review_from_the_keyboard(page, site):
    start_survey(page)
    large = cracked(5, crack_path((200, 300), (1900, 900)), surface(1200, 2100))
    page.locator("#files").set_input_files(
        [
            {"name": name, "mimeType": "image/jpeg", "buffer": encode(pixels)}
            for name, pixels in (("a.jpg", large), ("b.jpg", cracked()))
        ]
    )
    expect(page.locator("#analysed")).to_have_text("2 of 2")
    page.get_by_role("link", name="a.jpg").click()
    rows, selected = page.locator(".findings li[data-finding]"), page.locator(".findings .selected")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    expect(page.locator(".tag")).to_be_visible()
    press("j", "1")
    expect(page.locator("#profile")).to_contain_text(re.compile(r"Width up to [56]\.\d+ px"))
    expect(page.locator(".leaflet-tile-loaded").first).to_be_visible()
    press("g", *"0,5", "Enter")
    expect(selected).to_contain_text("Gauge reading of 0.5 mm")
    press("f", "s")
    box = page.locator("#photo").bounding_box()
    for share in (0.2, 0.8):
        page.mouse.click(box["x"] + box["width"] / 3, box["y"] + share * box["height"])
    expect(rows).to_have_count(2)
    press("m", "Enter")
    expect(rows).to_have_count(1)
    press("1", "b", " ")
    for arrow in ("ArrowRight", "ArrowDown"):
        press(arrow)
        page.wait_for_timeout(800)  # The map glides.
        press(" ")
    press("Enter")
    expect(page.get_by_label("Kind", exact=True)).to_be_focused()
    press("ArrowDown", "Enter")
    expect(selected).to_contain_text(re.compile(r"Spalling, drawn.*Area\s*\d+ px²", re.S))
    press("n")
    expect(page.get_by_role("heading", name="b.jpg")).to_be_visible()
    press("z")
    expect(page.get_by_role("heading", name="a.jpg")).to_be_visible()
    expect(rows).to_have_count(1)
    press("!", *"Loose", "Enter")
    expect(page.locator(".alert")).to_contain_text("Loose")

    page.goto(f"{site.url}/surveys/1/sheet/")
    press("e", "r")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.get_by_role("link", name="Show what is still unreviewed").click()
    expect(page.locator(".sheet")).to_have_text("No finding is here.")


def test_on_a_tablet_a_failed_upload_or_save_is_shown_and_can_be_repeated(page, site):
    page.set_viewport_size({"width": 768, "height": 1024})
    start_survey(page)
    page.route("**/api/**", lambda route: route.abort())
    page.locator("#files").set_input_files(
        {"name": "pier.jpg", "mimeType": "image/jpeg", "buffer": encode(cracked())}
    )
    expect(page.locator("#upload-offline")).to_be_visible()
    page.unroute("**/api/**")
    expect(page.locator("#analysed")).to_have_text("1 of 1")
    assert page.evaluate("document.documentElement.scrollWidth") == 768

    page.get_by_role("link", name="C-001").click()
    page.route(
        "**/api/**", lambda route: (route.fetch(), route.abort())
    )  # It is saved, but the answer is lost.
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#saved")).to_contain_text("Not saved: 1 change")
    page.unroute("**/api/**")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator("#outcome")).to_have_text("Nothing found")

    assert site.api().post("findings/1/decision/", json={"verdict": "accepted"}).json()["version"] == 2
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#error")).to_have_text(
        "Not saved: C-001. admin has meanwhile done this: Accepted C-001"
    )
    expect(page.locator(".findings li")).to_have_attribute("data-verdict", "accepted")
