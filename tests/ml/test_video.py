import io
import json

import cv2
import numpy as np
import pytest

from ml.errors import InputError
from ml.video import reading
from ml.video.picking import Picker
from ml.video.reading import Frame, open_clip
from ml.video.tracks import fix_at, read_srt
from tests.videos import RATE, WIDTH, shaken, view, walk


def picked(views, in_turns=False):
    """The places in `views` of the frames that are kept."""
    frames = [Frame(place / RATE, pixels) for place, pixels in enumerate(views)]
    kept, bookmark = [], None
    while True:
        picker = Picker(lambda time_s: views[round(time_s * RATE)], bookmark)
        for frame in picker.pick(each for each in frames if each.time_s >= picker.start_s):
            kept.append(round(frame.time_s * RATE))
            if in_turns:
                bookmark = json.loads(json.dumps(picker.bookmark))
                break
        else:
            return kept


@pytest.mark.parametrize("in_turns", [False, True])
def test_a_shaky_walk_is_covered_by_few_sharp_frames(in_turns):
    lefts = [0] * 10 + list(range(0, 1000, 10)) + [1000] * 10
    views = [view(left) if place % 3 == 0 else shaken(view(left)) for place, left in enumerate(lefts)]
    kept = picked(views, in_turns)
    assert all(place % 3 == 0 for place in kept)
    starts = sorted(lefts[place] for place in kept)
    assert starts[0] <= 0.1 * WIDTH and starts[-1] >= 1000 - 0.15 * WIDTH
    assert max(np.diff(starts)) <= 0.9 * WIDTH
    assert len(kept) <= 7


def test_standing_still_gives_one_frame_and_walking_back_none():
    assert len(picked([view(3 * (place % 2)) for place in range(30)])) == 1
    out = [view(left) for left in range(0, 900, 20)]
    assert all(place <= len(out) + 2 for place in picked(out + out[::-1]))


def test_each_scene_and_each_closer_look_is_kept():
    assert [place // 10 for place in picked([view(0, seed) for seed in (0, 1, 2) for _ in range(10)])] == [
        0,
        1,
        2,
    ]
    zooms = [cv2.getRotationMatrix2D((160, 120), 0, 1.03**step) for step in range(25)]
    assert len(picked([cv2.warpAffine(view(0), zoom, (320, 240)) for zoom in zooms])) == 2


def test_a_stretch_with_no_sharp_frame_is_still_shown():
    lefts = range(0, 1000, 20)
    kept = picked([shaken(view(left)) if 200 < left < 800 else view(left) for left in lefts])
    assert max(np.diff(sorted(lefts[place] for place in kept))) < WIDTH


def frames_of(content, start_s=0):
    with open_clip(io.BytesIO(content)) as clip:
        return list(clip.frames(start_s))


def test_reading_resumes_at_the_same_frame():
    whole, rest = frames_of(walk()), frames_of(walk(), 2.7)
    assert [frame.time_s for frame in whole] == [step / RATE for step in range(40)]
    assert rest[0].time_s == 2.7 and np.array_equal(rest[0].pixels, whole[27].pixels)


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    (tmp_path / "other.mp4").write_bytes(walk())
    monkeypatch.chdir(tmp_path)
    playlist = b"ffconcat version 1.0\nfile other.mp4\n"
    with pytest.raises(InputError, match="not an MP4"):
        frames_of(playlist)
    monkeypatch.setattr(reading, "check_container", lambda head: None)  # FFmpeg refuses it by itself too.
    with pytest.raises(InputError, match="damaged"):
        frames_of(playlist)


def test_a_video_that_is_cut_short_or_too_long_says_so(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), RATE, (320, 240))
    for step in range(40):
        writer.write(view(step))
    writer.release()
    whole = (tmp_path / "a.avi").read_bytes()
    with pytest.raises(InputError, match="first 2 of its 4 seconds"):
        frames_of(whole[: len(whole) // 2])
    monkeypatch.setattr(reading, "MAX_MINUTES", 0.05)
    with pytest.raises(InputError, match="over the limit"):
        frames_of(whole)


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("<font>2024-03-09 08:05:01,250,100\n[latitude: 12.5] [longitude: -3.25]</font>", (12.5, -3.25)),
        ("2024-03-09 08:05:01.250\n[latitude : 12.5] [longtitude : -3.25]", (12.5, -3.25)),
        ("HOME(1.5,2.5) 2024.3.9 8:05:01\nGPS(-3.25,12.5,14) BAROMETER:2.0", (12.5, -3.25)),
        ("2024.03.09 08:05:01\r\nGPS(12.5,-3.25,0.0M) BAROMETER:2.0M", (12.5, -3.25)),
        ("2024.03.09 08:05:01\nGPS (12.5, 130.25, 14)", (12.5, 130.25)),
        ("2024.03.09 08:05:01\n[latitude: 0.000000] [longitude: 0.000000]", (None, None)),
    ],
)
def test_each_drone_writes_its_position_its_own_way(cue, expected):
    fixes = read_srt(f"1\n00:01:02,500 --> 00:01:03,500\n{cue}\n")
    assert fix_at(fixes, 62.5) == (62.5, *expected, "2024-03-09T08:05:01")


def test_a_position_is_interpolated_but_never_invented():
    cues = ((0, 179.9999), (2, -179.9997), (30, -179.9))
    fixes = read_srt("".join(f"00:00:{at:02},000 --> x\nGPS({east},5.0,9)\n\n" for at, east in cues))
    assert fix_at(fixes, 1).longitude == pytest.approx(-179.9999)
    assert fix_at(fixes, 15).longitude is fix_at(fixes, 40).longitude is None
    with pytest.raises(InputError, match="no positions"):
        read_srt("1\n00:00:01,000 --> 00:00:02,000\nHello.\n")
