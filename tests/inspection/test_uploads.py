import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inspection.models import Analysis, Photo, Survey
from tests.pictures import bad_files, cracked, encode

GOOD = encode(cracked())


@pytest.fixture
def send(cast, inspector):
    def post(name="pier.jpg", content=GOOD, **fields):
        return inspector.post(
            "/api/v1/photos/", {"survey": cast.survey.pk, "file": SimpleUploadedFile(name, content), **fields}
        )

    return post


def test_the_original_comes_back_unchanged(send, inspector):
    photo = send().data
    assert (photo["state"], photo["width"], photo["height"]) == ("queued", 640, 480)
    assert inspector.get(f"/api/v1/photos/{photo['id']}/original/").getvalue() == GOOD


def test_an_upload_too_large_for_memory_is_stored_whole(send, inspector, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    assert inspector.get(f"/api/v1/photos/{send().data['id']}/original/").getvalue() == GOOD


def test_the_same_bytes_are_one_photo_in_a_survey_and_one_file_in_all(cast, send, settings):
    assert [send(name).status_code for name in ("a.jpg", "b.jpg")] == [201, 200]
    assert send(survey=Survey.objects.create(structure=cast.structure).pk).status_code == 201
    assert Photo.objects.count() == Analysis.objects.count() == 2
    assert len(list(settings.MEDIA_ROOT.glob("photos/*/*"))) == 1


@pytest.mark.parametrize(("name", "content", "reason"), bad_files(), ids=lambda value: str(value)[:14])
def test_a_bad_file_stays_listed_until_the_whole_of_it_arrives(cast, send, inspector, name, content, reason):
    refusal = send(name, content)
    assert (refusal.status_code, reason in refusal.data["detail"]) == (400, True)
    assert not Photo.objects.exists()
    page = inspector.get(cast.survey.get_absolute_url()).text
    assert name in page and reason in page and "Nothing found" not in page
    send(name, encode(cracked(seed=1)))  # Another photo that happens to have the same name.
    assert cast.survey.rejected_files.exists()
    send(name)
    assert cast.survey.rejected_files.exists() == (name != "truncated.jpg")


@pytest.mark.parametrize("typed", ["0", "-1", "nan", "1e9", "0.1 mm?"])
def test_a_bad_scale_refuses_the_upload(cast, send, typed):
    assert list(send(mm_per_px=typed).data) == ["mm_per_px"]
    assert not Photo.objects.exists() and not cast.survey.rejected_files.exists()


def test_a_removed_photo_returns_with_its_findings(send, inspector, work):
    photo = send().data["id"]
    work()
    before = inspector.get("/api/v1/findings/").data
    inspector.delete(f"/api/v1/photos/{photo}/")
    assert (
        inspector.get("/api/v1/findings/").data["count"]
        == inspector.get("/api/v1/defects/").data["count"]
        == 0
    )
    assert send().data["id"] == photo
    work()
    assert inspector.get("/api/v1/findings/").data == before
