from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from assets.models import Element, Structure
from inspection import changes
from inspection.calibrating import takes_found_scale
from inspection.models import Analysis, Finding, Photo, Survey
from inspection.pace import seconds_left
from inspection.summary import summary_of
from ml.scale import Scale
from tests.pictures import encode, surface
from tests.videos import subtitles

TYPED = {"source": "given", "mm_per_px": 0.2}


@pytest.fixture
def photos(cast):
    def make(*differences):
        usual = {"survey": cast.survey, "width": 4000, "height": 3000, "focal_length_px": 3000}
        first = Photo.objects.count()
        return [
            Photo.objects.create(name=f"{number}.jpg", sha256=number, **usual | fields)
            for number, fields in enumerate(differences, first)
        ]

    return make


@pytest.fixture
def assign(cast, inspector):
    def post(photos=None, route="assign", **fields):
        chosen = {"photos": [photo.pk for photo in photos]} if photos else {"all": True}
        return inspector.post(f"/api/v1/surveys/{cast.survey.pk}/{route}/", chosen | fields, format="json")

    return post


def test_many_photos_take_few_queries_and_one_line_of_history(cast, photos, assign):
    other, *chosen = photos(*[{}] * 101)
    deck = Element.objects.create(structure=cast.structure, name="Deck")
    with CaptureQueriesContext(connection) as queries:
        done = assign(chosen, element=deck.pk, span="2", face="East", scale=TYPED)
    assert done.data == {"photos": 100, "kept_scale": 0} and len(queries) < 80
    assigned = Photo.objects.filter(element=deck, span="2", face="East", calibration__mm_per_px=0.2)
    assert assigned.count() == 100 and other not in assigned
    assert "span to 2, face to East for 100 photos" in cast.survey.events.get().text
    assign(chosen, route="remove-photos")
    assert list(Photo.objects.live()) == [other]


def test_millimetres_follow_with_no_new_analysis(upload, work, assign):
    upload()
    work()
    assign(scale=TYPED)
    finding = Finding.objects.get()
    assert finding.length_mm == pytest.approx(0.2 * finding.length_px, rel=0.01)
    assign(scale={"source": "none"})
    assert (Finding.objects.get().length_mm, Analysis.objects.count()) == (None, 1)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"focal_length_px": 6000}, "1.jpg is magnified 2.00 times"),
        ({"focal_length_px": None}, "does not record its zoom"),
        ({"width": 2000, "height": 1500, "focal_length_px": 1500}, "sizes in pixels differ"),
        ({"rough_distance_m": 5}, "1.jpg was taken from 5.0 m"),
    ],
)
def test_one_scale_for_photos_that_differ_is_challenged(photos, assign, other, words):
    first, second = photos({"rough_distance_m": 2}, other)
    assert words in assign(scale=TYPED, span="1").data["confirm_scale"][0]
    assert not Photo.objects.exclude(calibration=None, span="").exists()
    assert [assign([photo], scale=TYPED).status_code for photo in (first, second)] == [200, 400]
    assign(scale=TYPED, confirm_scale=True)
    assert not Photo.objects.filter(calibration=None).exists()


def test_a_turned_camera_or_a_distance_with_two_lenses_is_not_challenged(photos, assign):
    assert assign(photos({}, {"width": 3000, "height": 4000}), scale=TYPED).status_code == 200
    photos({"focal_length_px": 6000})
    assign(scale={"source": "distance", "distance_m": 3})
    assert [photo.scale.mm_per_px for photo in Photo.objects.all()] == [1, 1, 0.5]


def test_a_marker_sheet_outranks_a_bulk_scale_unless_asked(cast, photos, assign):
    marked, _ = photos({}, {})
    changes.set_scale(marked, Scale(0.1, "marker", 0.01), None)
    assert assign(scale=TYPED).data["kept_scale"] == 1
    marked, plain = Photo.objects.all()
    assert (marked.scale.source, takes_found_scale(plain)) == ("marker", True)
    assign(scale=TYPED, replace_measured=True)
    assert {(photo.scale.source, takes_found_scale(photo)) for photo in Photo.objects.all()} == {
        ("given", False)
    }


def test_what_is_not_the_surveys_own_or_is_signed_is_refused(cast, photos, assign, inspector):
    elsewhere = Structure.objects.create(portfolio=cast.portfolio, reference="B-2", name="Other")
    ours, theirs = photos({}, {"survey": Survey.objects.create(structure=elsewhere)})
    assert "not in this survey" in assign([ours, theirs], span="1").data["photos"][0]
    assert list(assign(element=Element.objects.create(structure=elsewhere, name="Deck").pk).data) == [
        "element"
    ]
    Survey.objects.update(stage=Survey.Stage.SIGNED)
    assert "is signed" in assign(span="1").data["detail"]
    assert not Photo.objects.exclude(span="").exists()
    page = inspector.get(cast.survey.get_absolute_url()).text
    assert 'type="file"' not in page and "Select all" not in page


def test_overview_photos_alone_do_not_say_that_nothing_was_found(cast, upload, work, assign):
    upload(surface())
    work()
    assign(is_overview=True)
    assert summary_of(cast.survey).description == "Only overview photos."


@pytest.fixture
def road(cast):
    """It passes 111 m north of the bridge, and its pin is kilometres away."""
    road = Structure(portfolio=cast.portfolio, reference="R-1", name="Ring Road")
    road.set_line([[[-1.6, 53.801], [-1.3, 53.801]]])
    road.save()
    return road


def test_structures_are_suggested_by_distance_to_their_line(cast, inspector, road):
    Structure.objects.create(portfolio=cast.other_portfolio, reference="X", latitude=53.8009, longitude=-1.5)
    files = {"a.srt": subtitles(1, latitude=53.8009), "b.jpg": encode(surface()), "c.jpg": b"cut"}
    found = inspector.post(
        "/api/v1/locate/", {"file": [SimpleUploadedFile(*each) for each in files.items()]}
    ).data
    assert [(each["reference"], each["distance"]) for each in found["structures"]] == [
        ("R-1", "11 m"),
        ("B-1", "100 m"),
    ]
    assert (found["positions"], found["date"], Photo.objects.count()) == (1, "2026-05-04", 0)


def test_far_photos_are_flagged_with_a_nearer_structure(cast, inspector, photos, road):
    photos({}, {"latitude": 53.8005, "longitude": -1.5}, {"latitude": 53.8012, "longitude": -1.55})
    page = inspector.get(cast.survey.get_absolute_url()).text
    assert "1 photo was taken far" in page and "Taken 3.3 km away" in page and "Ring Road</a> (22 m)" in page
    Survey.objects.update(structure=road)
    assert "taken far" not in inspector.get(cast.survey.get_absolute_url()).text


def test_time_left_follows_the_workers_pace(cast, photos):
    now = timezone.now()
    for place, photo in enumerate(photos(*[{}] * 9)):
        ended = {"state": "done", "heartbeat_at": now - timedelta(seconds=2 * place)} if place < 4 else {}
        Analysis.objects.create(photo=photo, **ended)
    Analysis.objects.update(created_at=now - timedelta(minutes=1))
    assert seconds_left(cast.survey) == 10
