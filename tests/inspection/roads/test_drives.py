import csv
import hashlib
import io
import json
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pypdf import PdfReader

from inspection.roads import reading, tasks
from inspection.roads.models import Frame, FrameDecision, RoadRun
from inspection.roads.wording import parse_chainage
from inspection.videos import parts
from tests.drives import CORNERS, STARTED, at, drive, gpx, view


@pytest.fixture
def units(inspector):
    return lambda run, *names: [
        tuple(unit[name] for name in names) for unit in inspector.get(f"{run}units/").json()["units"]
    ]


@pytest.fixture
def decide(inspector):
    def post(run, frames, **values):
        changes = [{"frame": frame.pk, **values} for frame in frames]
        return inspector.post(f"{run}decide/", {"changes": changes}, format="json")

    return post


def test_a_bad_stretch_reaches_the_map_and_the_worklist_until_a_later_drive_clears_it(
    driven, units, inspector, road
):
    first = driven()
    assert units(first, "start_m", "level", "index") == [
        (0, "light", None),
        (100, "heavy", None),
        (200, "light", None),
    ]
    (item,) = inspector.get("/api/v1/worklist/").data["results"]
    assert item["reasons"][0]["text"] == "100 m of heavy road distress: km 0.100 to 0.200"
    drawn = {each["tone"]: each["parts"] for each in inspector.get("/map/roads/?zoom=17").json()["roads"]}
    assert np.allclose(drawn["poor"], [[at(100)[::-1], at(200)[::-1]]], rtol=0, atol=1e-5)
    assert "km 0.100 to 0.200" in inspector.get(road.get_absolute_url()).text

    repaired = {"a.mp4": drive((0, 0)), "a.gpx": gpx()}
    other_lane = driven(repaired, date="2026-06-01", lane=2)
    assert (
        units(other_lane, "change") == [(None,)] * 3 and inspector.get("/api/v1/worklist/").data["count"] == 1
    )
    assert "driven on 4 May 2026" in inspector.get(RoadRun.objects.first().get_absolute_url()).text
    inspector.patch(other_lane, {"lane": 1})
    assert units(other_lane, "change")[1][0].items() >= {"since": "2026-05-04", "cracked_share": -1}.items()
    assert inspector.get("/api/v1/worklist/").data["count"] == 0
    inspector.delete(other_lane)
    assert inspector.get("/api/v1/worklist/").data["count"] == 1


def test_decisions_change_the_units_and_outlive_another_reading(
    driven, units, decide, inspector, read_all, settings
):
    run = driven()
    decide(run, Frame.objects.filter(found="alligator"), corrected="normal", is_checked=True)
    holed = Frame.objects.filter(chainage_m__gt=230)[:1]
    decide(run, holed, pothole_m2="0,25")
    expected = [("light", "cracking_only"), ("light", "all_distress"), ("heavy", "cracking_only")]
    assert units(run, "level", "scope") == expected and FrameDecision.objects.count() == 6
    inspector.patch(run, {"offset_s": "0,1"})
    assert units(run, "level") == [] and read_all()
    assert units(run, "level", "scope") == expected and Frame.objects.get(pothole_m2=0.25) == holed[0]
    assert 2 * Frame.objects.count() == len(list(settings.MEDIA_ROOT.glob("frames/*/*"))) <= 32
    decide(run, Frame.objects.filter(found="alligator"), corrected="left_out")
    assert units(run, "level")[1] == ("not_rated",)
    decide(run, holed, corrected="left_out")
    assert units(run, "level", "marked")[2] == ("heavy", {"pothole": 1, "patch": None, "rutting": None})
    assert "not one of this drive's" in decide(run, [Frame(pk=10**6)], rutting=True).data["detail"]
    assert decide(run, holed, patch_m2="nan").status_code == 400


def test_a_calibration_gives_the_index_and_its_camera_keeps_it(driven, units, inspector, road, read_all):
    run = driven(camera="Van 2")
    assert "both the width and the length" in inspector.patch(run, {"width_m": 3}).data["detail"]
    inspector.patch(run, {"width_m": 3, "length_m": "6,5"})
    (sound,), (bad,), _ = units(run, "index")
    assert (
        not read_all() and sound == {"standard": "JTG 5210", "pci": 100, "dr_percent": 0} and bad["pci"] < 60
    )
    later = inspector.post("/api/v1/road-runs/", {"structure": road.pk, "camera": "van 2"}).data
    assert (later["corners"], later["length_m"]) == (CORNERS, 6.5)


def test_it_arrives_in_parts_and_is_read_in_turns_past_a_crash(driven, inspector, read_all, monkeypatch):
    run = driven({"a.gpx": gpx()})
    monkeypatch.setattr(parts, "PART_BYTES", len(drive()) // 3 + 1)
    monkeypatch.setattr(reading, "TURN_S", 0)
    pk = RoadRun.objects.get().pk
    about = {"run": pk, "name": "a.mp4", "size": len(drive()), "sha256": hashlib.sha256(drive()).hexdigest()}
    while (file := inspector.post("/api/v1/road-files/", about).data)["received"] < len(drive()):
        assert "Upload the drive's video" in inspector.post(f"{run}analyse/").data["detail"]
        part = SimpleUploadedFile("a", drive()[file["received"] :][: file["part_size"]])
        inspector.post(f"/api/v1/road-files/{file['id']}/part/", {"offset": file["received"], "file": part})
    inspector.post(f"{run}analyse/")
    for _ in range(6):
        tasks.read_run(pk)
    with monkeypatch.context() as crashing:
        crashing.setattr(reading, "_keep", None)
        tasks.read_run(pk)
    assert read_all() > 10
    assert np.allclose(Frame.objects.values_list("chainage_m", flat=True), np.arange(1, 300, 20), atol=5.1)


def test_a_track_from_another_day_keeps_the_frames_and_an_offset_places_them(
    driven, units, inspector, read_all
):
    run = driven(
        {"a.mp4": drive(), "a.gpx": gpx(started=STARTED - timedelta(days=3)), "b.mp4": drive()[:9000]}
    )
    page = inspector.get(RoadRun.objects.get().get_absolute_url()).text
    assert "does not overlap the video in time" in page and "b.mp4: The video is cut short" in page
    assert Frame.objects.filter(chainage_m=None).count() == 10 and units(run, "level") == []
    inspector.patch(run, {"offset_s": 0})
    read_all()
    assert units(run, "level")[1] == ("heavy",) and not Frame.objects.filter(chainage_m=None)


def test_with_no_track_the_form_takes_a_start_and_an_end(driven, units, inspector, road, read_all):
    run = driven({"a.mp4": drive()})
    page = RoadRun.objects.get().get_absolute_url()
    typed = {"date": "2026-05-04", "lane": 1, "spacing_m": "20", "start_m": "0+400"}
    assert "give an end" in inspector.post(f"{page}edit/", typed).text
    inspector.post(f"{page}edit/", typed | {"end_m": "0,1"})
    read_all()
    assert ("decreasing", 200, "heavy") in units(run, "direction", "start_m", "level")
    assert "estimated from a steady 108 km/h" in inspector.get(page).text


def test_a_road_with_no_line_takes_its_first_drives(driven, units, inspector, road):
    road.set_line(None)
    road.save()
    pictures = {}
    for metres in range(0, 200, 20):
        exif, file = Image.Exif(), io.BytesIO()
        exif.get_ifd(0x8825).update({1: "N", 2: (53, 0, 3600 * (at(metres)[1] - 53)), 3: "W", 4: (1, 30, 0)})
        Image.fromarray(view(metres)).save(file, "JPEG", exif=exif, quality=90)
        pictures[f"{metres}.jpg"] = file.getvalue()
    run = driven(pictures)
    inspector.post(f"/structures/{road.pk}/chainage/", {"start_m": "12.05"})
    assert units(run, "start_m", "level") == [(12050, "light"), (12100, "light"), (12200, "light")]


@pytest.mark.parametrize(
    ("typed", "units", "metres"),
    [
        ("K12+300", "metric", 12300),
        ("12,3", "metric", 12300),
        ("km 12.3", "us", 12300),
        ("250 m", "us", 250),
        ("2", "us", 3218.69),
    ],
)
def test_chainage_as_people_type_it(typed, units, metres):
    assert parse_chainage(typed, units) == metres


def test_the_report_and_exports_show_text_as_text_and_only_the_road(driven, inspector, road):
    road.name = "=1+1 #panic()"
    road.save()
    run = driven(width_m=3, length_m=6)
    pages = PdfReader(io.BytesIO(inspector.get(f"{run}report.pdf").getvalue())).pages
    text = "".join(page.extract_text() for page in pages)
    assert all(
        words in text for words in ("=1+1 #panic()", "CRACKING ONLY", "JTG 5210 PCI", "km 0.100 to 0.200")
    )
    (plate,) = (np.asarray(each.image, float) for page in pages for each in page.images)
    assert plate.shape[:2] == (128, 192) and np.median(plate[..., 0] - plate[..., 1]) < 15
    rows = list(csv.DictReader(io.StringIO(inspector.get(f"{run}units.csv").getvalue().decode("utf-8-sig"))))
    assert [(row["name"], row["level"], row["alligator_share"]) for row in rows][1] == (
        "'=1+1 #panic()",
        "heavy",
        "1.0",
    )
    (kilometre,) = json.loads(inspector.get(f"{run}kilometres.geojson").getvalue())["features"]
    assert kilometre["properties"]["frames"] == 15 and len(kilometre["geometry"]["coordinates"]) == 3
    assert len(json.loads(inspector.get(f"{run}frames.geojson").getvalue())["features"]) == 15
