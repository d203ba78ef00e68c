import hashlib

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inspection import tasks
from inspection.models import Photo, State, Survey, Video
from inspection.rating.structures import suggestion_context
from inspection.summary import summary_of
from inspection.videos import frames, parts
from tests.pictures import surface
from tests.videos import subtitles, walk


@pytest.fixture
def send(cast, inspector):
    def post(route, name, content, **fields):
        file = SimpleUploadedFile(name, content)
        return inspector.post(f"/api/v1/{route}/", {"survey": cast.survey.pk, "file": file, **fields})

    return post


def take_frames():
    """Returns how many turns it took."""
    turns = 0
    while video := Video.objects.filter(state=State.QUEUED).first():
        tasks.take_frames(video.pk)
        turns += 1
    return turns


@pytest.mark.parametrize("track_first", [True, False])
def test_frames_are_placed_by_a_track_that_comes_before_or_after(
    cast, send, inspector, settings, track_first
):
    if track_first:
        send("tracks", "dji_1.SRT", subtitles())
    assert send("videos", "DJI_1.MP4", walk(), mm_per_px=0.5).status_code == 201
    progress = inspector.get(f"/api/v1/surveys/{cast.survey.pk}/").data["progress"]
    assert (progress["status"], progress["waiting"]) == ("incomplete", 1)
    take_frames()
    assert send("tracks", "dji_1.SRT", subtitles()).status_code == (200 if track_first else 201)
    photos = inspector.get("/api/v1/photos/").data["results"]
    assert 3 <= len(photos) <= 5
    for photo in photos:
        assert photo["latitude"] == pytest.approx(53.8 + photo["video_time_s"] / 1e4, abs=1e-7)
        assert photo["taken_at"] == f"2026-05-04T10:00:0{int(photo['video_time_s'])}"
        assert (photo["state"], photo["scale"]["mm_per_px"]) == ("queued", 0.5)
    assert send("videos", "copy.mp4", walk()).status_code == 200
    assert not take_frames() and not list(settings.MEDIA_ROOT.glob("videos/*"))
    assert "Placed by its SRT file" in inspector.get(cast.survey.get_absolute_url()).text


def test_videos_with_one_name_each_get_the_track_of_their_length(send):
    send("tracks", "a.srt", subtitles(3, latitude=10))
    send("tracks", "a.srt", subtitles(5, latitude=20))
    short, long = (send("videos", "a.mp4", walk(*options)).data["id"] for options in ((1, 20), ()))
    take_frames()
    assert {(photo.video_id, round(photo.latitude)) for photo in Photo.objects.all()} == {
        (short, 10),
        (long, 20),
    }


def test_it_arrives_in_parts_and_is_read_in_turns_past_a_crash(cast, inspector, send, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", len(walk()) // 3 + 1)
    monkeypatch.setattr(frames, "TURN_S", 0)
    about = {"survey": cast.survey.pk, "name": "a.mp4", "size": len(walk())}
    about["sha256"] = hashlib.sha256(walk()).hexdigest()
    while (video := inspector.post("/api/v1/videos/", about).data)["received"] < len(walk()):
        assert summary_of(cast.survey).gaps == ["1 video not read in full"]
        offset, route = video["received"], f"videos/{video['id']}/part"
        part = walk()[offset : offset + video["part_size"]]
        assert "next part" in send(route, "a", part[1:], offset=offset).data["detail"]
        assert [send(route, "a", part, offset=offset).status_code for _ in range(2)] == [200, 200]
    tasks.take_frames(video["id"])
    with monkeypatch.context() as crashing:
        crashing.setattr(frames, "place", None)
        tasks.take_frames(video["id"])
    assert Photo.objects.count() == 1
    assert take_frames() > 2
    times = sorted(Photo.objects.values_list("video_time_s", flat=True))
    assert len(times) <= 5 and times[0] < 0.3 and times[-1] > 3.5
    assert Video.objects.get().state == State.DONE


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"#EXTM3U\nother.ts\n", "not an MP4"), (walk()[:5000], "cut short")],
    ids=["empty", "playlist", "cut"],
)
def test_a_bad_video_is_a_gap_until_it_is_dismissed(cast, send, inspector, upload, work, content, reason):
    upload(surface())
    work()
    send("videos", "a.mp4", content)
    take_frames()
    assert reason in inspector.get(cast.survey.get_absolute_url()).text
    cast.structure.refresh_from_db()
    assert cast.structure.summary.status == "incomplete"
    assert "1 video has not been read" in suggestion_context(cast.structure)["assessment"].reason
    inspector.delete(f"/api/v1/videos/{Video.objects.get().pk}/")
    assert summary_of(cast.survey).status == "clear"


def test_the_frame_limit_fails_the_video_and_keeps_its_frames(send, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 2)
    send("videos", "a.mp4", walk())
    take_frames()
    assert (Photo.objects.count(), "limit of 2 frames" in Video.objects.get().reason) == (2, True)


def test_a_bad_track_is_listed_and_a_signed_survey_takes_nothing(cast, send):
    assert "not a DJI" in send("tracks", "a.srt", b"Hello").data["detail"]
    Survey.objects.update(stage=Survey.Stage.SIGNED)
    for route, content in (("videos", walk()), ("tracks", subtitles()), ("photos", b"x")):
        assert "is signed" in send(route, "b", content).data["detail"]
    assert [file.name for file in cast.survey.rejected_files.all()] == ["a.srt"]
