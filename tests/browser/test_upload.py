import hashlib
import re

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from playwright.sync_api import expect

from inspection.videos.parts import PART_BYTES
from tests.pictures import encode, surface
from tests.videos import subtitles, walk


def photo(seed, focal_length_mm=24):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update(
        {Base.DateTimeOriginal: "2026:05:04 10:00:00", Base.FocalLengthIn35mmFilm: focal_length_mm}
    )
    north = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (53, 48, 1)}
    exif.get_ifd(IFD.GPSInfo).update(north | {GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: (1, 30, 0)})
    return encode(surface(240, 320, seed), exif=exif)


class Network:
    """Lets so many files or parts through, and then goes down. The first is told to wait."""

    def __init__(self, page):
        self.allowed, self.sent, self.has_limited = 0, [], False
        page.route(re.compile(r"/api/v1/(photos|videos|tracks)/"), self.carry)

    def carry(self, route):
        request = route.request
        if request.method == "POST" and (kind := re.search(r"(photos|part|tracks)/$", request.url)):
            if not self.has_limited:
                self.has_limited = True
                return route.fulfill(status=429, headers={"Retry-After": "1"}, json={"detail": "Wait."})
            if len(self.sent) >= self.allowed:
                return route.abort()
            self.sent.append(kind[1])
        return route.continue_()


def test_an_interrupted_upload_sends_only_what_is_missing(page, site, tmp_path):
    api = site.api()
    api.post(
        "structures/", json={"reference": "B-1", "name": "<b>Mill</b>", "latitude": 53.8, "longitude": -1.5}
    )
    (card := tmp_path / "card").mkdir()
    for number in range(4):
        (card / f"{number}.jpg").write_bytes(photo(number, 48 if number == 3 else 24))
    (card / "notes.txt").write_text("Pier 3")
    padding = PART_BYTES.to_bytes(4) + b"free" + bytes(PART_BYTES - 8)  # To need a second part.
    (tmp_path / "walk.mp4").write_bytes(walk() + padding)
    (tmp_path / "walk.srt").write_bytes(subtitles())
    page.context.add_init_script("delete Crypto.prototype.subtle")  # As on plain HTTP.
    network = Network(page.context)

    # The connection drops, and comes back.
    network.allowed = 1
    page.get_by_role("link", name="Upload").click()
    page.locator("#folder").set_input_files(card)
    expect(page.get_by_role("radio", name="B-1 <b>Mill</b> 31 m")).to_be_checked()
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#upload-text")).to_contain_text("1 of 4, 1 passed over")
    expect(page.locator("#upload-offline")).to_be_visible()
    network.allowed = 2
    expect(page.locator("#upload-text")).to_contain_text("2 of 4")

    # The page is left, and the same files are chosen again.
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site.url}/surveys/1/")
    expect(page.get_by_role("heading", level=1)).to_have_text("Survey, 4 May 2026")
    network.allowed = 5
    page.get_by_label("Scale of the next photos").fill("0,2")
    page.locator("#folder").set_input_files(card)
    expect(page.locator("#upload-text")).to_contain_text("2 uploaded, 2 already in this survey")
    expect(page.locator("#upload-scaled")).to_contain_text("3.jpg is magnified 2.00 times")
    page.get_by_role("button", name="Leave them without a scale").click()

    # A video carries on from the part at which it stopped.
    page.locator("#files").set_input_files(tmp_path / "walk.mp4")
    expect(page.locator("#upload-offline")).to_be_visible()
    page.reload()
    expect(page.locator("#summary")).to_contain_text("1 video not read in full")
    for name, keys in (("0.jpg", []), ("2.jpg", ["Shift"])):
        page.get_by_label(f"Select {name}").click(modifiers=keys)
    network.allowed = 99
    page.locator("#files").set_input_files([tmp_path / "walk.mp4", tmp_path / "walk.srt"])
    expect(page.locator("#videos")).to_contain_text(re.compile(r"frames from 4 s.\s+Placed by its SRT"))
    assert sorted(network.sent) == ["part"] * 2 + ["photos"] * 4 + ["tracks"]
    assert api.get("videos/").json()["results"][0]["sha256"] == hashlib.sha256(walk() + padding).hexdigest()

    # The selection has outlived every refresh.
    expect(page.locator(".pick :checked")).to_have_count(3)
    page.get_by_label("Span").fill("2")
    page.get_by_label("Scale", exact=True).select_option("given")
    page.locator("#assign-given").fill("0.2")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".photos li", has_text=re.compile(r"Span: 2\s+0.2 mm per pixel"))).to_have_count(3)
