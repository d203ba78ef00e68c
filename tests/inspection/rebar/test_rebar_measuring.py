import csv
import io

import pytest
import shapely

from assets.models import Portfolio
from inspection import jobs
from inspection.rebar import measuring
from inspection.rebar.models import Picture
from tests.inspection.rebar.ends import (
    cut_off,
    disc,
    empty_bench,
    pages_of,
    photo_of,
    ring_of,
    scan_of,
    section_of,
)
from tests.pictures import bad_files


def test_a_scan_has_no_loss_until_its_resolution_is_confirmed(lab):
    picture = lab.upload(scan_of(190, 180, 170, 150), "scan.png").data
    assert (picture["stated_dpi"], picture["scale"]) == (254, None)
    assert [(each["area_mm2"], each["loss_percent"]) for each in lab.sections] == [(None, None)] * 4
    assert lab.sections[0]["area_px"] == pytest.approx(19_000, rel=0.01)
    assert lab.result["worst_loss_percent"] is None
    assert "Confirm 254 dpi" in lab.page

    lab.send("post", f"pictures/{picture['id']}/scale/", {"source": "scanner", "dpi": "254 dpi"})
    lab.change(spacing_mm="12,5", mass_loss_percent="13,1 %")
    assert [each["area_mm2"] for each in lab.sections] == pytest.approx([190, 180, 170, 150], rel=0.01)
    assert [each["position_mm"] for each in lab.sections] == [0, 12.5, 25, 37.5]
    result = lab.result
    assert (result["mean_loss_percent"], result["worst_loss_percent"]) == pytest.approx(
        (14.21, 25.40), abs=0.6
    )
    assert (result["non_uniformity"], result["yield_force_kn"]) == pytest.approx((1.15, 75), rel=0.01)
    assert (result["worst_section"], result["condition_state"]) == (lab.sections[3]["id"], 3)
    assert "Weighed 13.1%" in lab.page


def test_a_ruler_can_give_its_scale_to_the_other_photos(lab):
    first, _ = (lab.upload(photo_of(area), f"{area}.jpg").data for area in (150, 170))
    lab.upload(scan_of(190), "scan.png")
    ruler = {"source": "two_points", "points": [10, 10, 310, 10], "length_mm": "30", "for_same_size": True}
    lab.send("post", f"pictures/{first['id']}/scale/", ruler)
    assert [each["area_mm2"] for each in lab.sections] == [
        pytest.approx(150, rel=0.01),
        pytest.approx(170, rel=0.01),
        None,
    ]
    assert "taken to be level" in lab.page
    lab.change(face_height_mm=10)
    assert "focal length" in lab.sections[0]["problem"]
    lab.change(face_height_mm=0)
    assert "taken to be level" not in lab.page
    lab.send("post", f"pictures/{first['id']}/scale/", {"source": "none"})
    assert lab.result["cuts_measured"] == 1
    assert (
        "No marker" in lab.send("post", f"pictures/{first['id']}/scale/", {"source": "marker"}, 400)["detail"]
    )


def test_bad_pictures_name_their_cause_and_keep_their_place_along_the_bar(lab):
    lab.change(spacing_mm=10)
    lab.upload(empty_bench(), "1.jpg", mm_per_px=0.1)
    lab.upload(cut_off(), "2.jpg", mm_per_px=0.1)
    lab.upload(photo_of(190), "3.jpg", mm_per_px=0.2)
    _, content, cause = bad_files()[0]
    assert cause in lab.upload(content, "4.jpg").data["detail"]
    lab.cut(170, "10.jpg")
    rows = list(csv.DictReader(io.StringIO(lab.export("csv").decode("utf-8-sig"))))
    for row, cause in zip(rows, ["No cut end", "cut off", "far above", "truncated"], strict=False):
        assert cause in row["problem"] and cause in lab.page
        assert row["area_px"] == row["area_mm2"] == row["loss_percent"] == ""
    assert (float(rows[4]["position_mm"]), rows[4]["governs"]) == (40, "yes")
    assert "It could be worse: 4 cuts were not measured" in lab.result["description"]

    lab.cut(180, "4.jpg")  # The whole file takes the place of the broken one.
    assert (lab.result["cuts_not_measured"], lab.sections[-1]["position_mm"]) == (3, 40)


def test_a_scan_of_several_pages_is_not_measured_by_its_first(lab):
    assert "several pages" in lab.upload(pages_of(190, 150), "1.tif", mm_per_px=0.1).data["detail"]
    lab.upload(pages_of(170, 170, is_thumbnail=True), "2.tif", mm_per_px=0.1)
    assert (lab.result["least_area_mm2"], lab.result["cuts_not_measured"]) == (
        pytest.approx(170, rel=0.01),
        1,
    )


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("mass_loss_percent", "120", "Enter from -15 to 100%."),
        ("spacing_mm", "0", "Enter from 0.1 to 10,000 mm."),
        ("face_height_mm", "-1", "Enter from 0 to 500 mm."),
    ],
)
def test_a_value_out_of_range_gets_the_range(lab, name, typed, message):
    assert lab.change(400, **{name: typed})[name] == [message]
    form = {"element": lab.element.pk, "name": "S1", "taken_on": "2026-05-04", "size": "16", "version": 0}
    assert message in lab.client.post(f"/specimens/{lab.pk}/edit/", form | {name: typed}).text


def test_a_corrected_size_corrects_the_figures(lab):
    lab.change(size="12 mm")
    assert "far above the nominal area of a 12 mm bar" in lab.cut(170)["problem"]
    lab.change(size="no. 5")
    assert lab.sections[0]["loss_percent"] == pytest.approx(15, abs=0.6)


def test_a_picture_is_kept_once_and_comes_back_when_uploaded_again(lab):
    section = lab.cut(170, position_mm="2 in")
    assert lab.upload(photo_of(170), "copy.jpg").status_code == 200
    lab.send("delete", f"pictures/{section['picture']}/")
    assert lab.sections == []
    assert lab.upload(photo_of(170)).status_code == 201
    assert [(each["id"], each["position_mm"]) for each in lab.sections] == [(section["id"], 50.8)]


def test_an_outline_can_be_changed_and_the_change_outlives_a_new_search(lab):
    section = lab.cut(190)
    route, bite = f"sections/{section['id']}/", shapely.box(60, 100, 110, 140)
    changed = lab.send("patch", route, {"take_away": ring_of(bite), "version": 0, "position_mm": 7})
    assert changed["area_mm2"] == pytest.approx((section_of(190) - bite).area / 100, rel=0.01)
    assert (changed["deepest_pit_mm"], changed["drawn_by"]) == (pytest.approx(3, abs=0.15), "inspector")
    assert lab.send("patch", route, {"add": ring_of(bite), "version": 0}, 409)["version"] == 1

    lab.send("post", f"pictures/{section['picture']}/retry/")
    lab.work()
    (kept,) = lab.sections
    assert (kept["outline"], kept["position_mm"]) == (changed["outline"], 7)
    assert lab.send("patch", route, {"outline": None})["area_mm2"] == section["area_mm2"]

    lab.send("delete", route)
    lab.send("post", f"pictures/{section['picture']}/retry/")
    lab.work()
    assert lab.sections == []
    assert lab.send("post", f"{route}restore/")["area_mm2"] == section["area_mm2"]
    assert "Changed the outline of end 1 of 190.jpg: area -6." in lab.page


def test_an_end_that_was_not_found_can_be_drawn_but_not_badly(lab):
    picture = lab.upload(empty_bench(), mm_per_px=0.1).data["id"]
    drawing = {"picture": picture, "outline": [ring_of(section_of(170))]}
    assert lab.send("post", "sections/", drawing)["loss_percent"] == 15.45
    assert lab.result["cuts_not_measured"] == 0
    for outline, cause in [
        (drawing["outline"], "lies over"),
        ([ring_of(disc(10, 10, 40))], "cut off"),
        ([[[5, 5], [9, 9], [20, 20]]], "next to nothing"),
        ([[[5, 5], [9, "NaN"], [20, 20]]], "Enter a number"),
        ([[[5, 5]] * 2001], "at most 2,000"),
    ]:
        assert cause in str(lab.send("post", "sections/", drawing | {"outline": outline}, 400))
    assert (
        "no outline"
        in lab.send("patch", f"sections/{lab.sections[0]['id']}/", {"outline": None}, 400)["detail"]
    )


def test_a_specimen_holds_a_limited_number_of_cuts(lab, monkeypatch):
    monkeypatch.setattr(measuring, "MAX_CUTS", 3)
    lab.upload(scan_of(190, 180, 170, 150), "scan.png")
    assert (lab.sections, "at most 3 cuts" in lab.page) == ([], True)


def test_lost_work_is_swept_up():
    assert Picture in jobs.JOBS


def test_a_us_portfolio_types_and_reads_us_units(lab, cast):
    Portfolio.objects.update(units="us")
    assert "bar number or a diameter" in lab.change(400, size="5")["size"][0]
    form = {
        "element": lab.element.pk,
        "name": "=S1",
        "taken_on": "2026-05-04",
        "size": "#5",
        "grade": "gr 60",
    }
    form |= {"spacing_mm": "0,5", "version": 0}
    assert lab.client.post(f"/specimens/{lab.pk}/edit/", form).status_code == 302
    section = lab.cut(170)
    lab.send("patch", f"sections/{section['id']}/", {"outline": [ring_of(section_of(170))]})
    assert lab.change()["spacing_mm"] == 12.7
    assert all(words in lab.page for words in ("0.264 ± ", "in²", "15.8 ± 0.", "Grade 60, 60 ksi: 18.6 kip"))
    assert " mm" not in lab.page.partition("History")[0]
    (row,) = csv.DictReader(io.StringIO(lab.export("csv").decode("utf-8-sig")))
    assert (row["specimen"], row["area_in2"], row["nominal_area_in2"]) == ("'=S1", "0.263501", "0.310001")

    stale = lab.client.post(f"/specimens/{lab.pk}/edit/", form | {"name": "S2"})
    assert "Someone has changed this specimen" in stale.text and 'value="S2"' in stale.text
