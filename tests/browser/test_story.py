import re

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.pictures import bad_files, blurred, cracked, encode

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
    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF report").click()
    text = PdfReader(download.value.path()).pages[0].extract_text()
    assert all(words in text for words in ("Mill <b>Lane</b>", "C-001", "Accepted", "truncated.jpg"))


def test_on_a_tablet_a_failed_upload_or_save_is_shown_and_can_be_repeated(page):
    page.set_viewport_size({"width": 768, "height": 1024})
    start_survey(page)
    page.route("**/api/**", lambda route: route.abort())
    page.locator("#files").set_input_files(
        {"name": "pier.jpg", "mimeType": "image/jpeg", "buffer": encode(cracked())}
    )
    expect(page.locator("#upload-problems")).to_have_text("pier.jpg: The server could not be reached.")
    page.unroute("**/api/**")
    page.get_by_role("button", name="Send these again").click()
    expect(page.locator("#analysed")).to_have_text("1 of 1")
    assert page.evaluate("document.documentElement.scrollWidth") == 768

    page.get_by_role("link", name="C-001").click()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator(".findings li")).to_have_attribute("data-verdict", "unreviewed")
    page.unroute("**/api/**")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#outcome")).to_have_text("Nothing found")
