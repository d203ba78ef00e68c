"""Tracks, timelines and chainage."""

import io
from datetime import timedelta

import numpy as np
import pytest

from ml.errors import InputError
from ml.pavement.alignment import Alignment
from ml.pavement.journey import WGS84, Journey
from ml.pavement.planning import plan_drive
from ml.pavement.sources import Source, read_source, read_track
from ml.pavement.steady import Steady
from ml.pavement.stops import suggest_offset
from tests.drives import STARTED, at, drive, gpx
from tests.videos import subtitles


def track(content, name="a.gpx"):
    return read_track(name, io.BytesIO(content))


def steps(seconds, speed=10, start_m=0):
    return [(second, start_m + speed * second) for second in seconds]


def video(after_s=0, duration_s=60, name="a.mp4"):
    return Source(
        name, duration_s, None if after_s is None else (STARTED + timedelta(seconds=after_s)).isoformat()
    )


def travelled(journey, *times):
    return journey.travelled_m(np.array(times, float)).round().tolist()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        lambda text: b"\n  " + text,
        lambda text: text.decode().encode("utf-16"),
        lambda text: text.replace(b"GPX/1/1", b"GPX/1/0"),
        lambda text: text.replace(b"T10:", b"T12:").replace(b"Z<", b"+02:00<"),
        lambda text: text.replace(b'"53.', b'"53,').replace(b"Z<", b"<"),
        lambda text: text.replace(b"trkpt", b"rtept").replace(b"trkseg", b"rte"),
    ],
)
def test_a_track_reads_alike_however_it_was_saved(saved):
    assert track(saved(gpx())) == track(gpx())
    assert Journey(track(gpx()).rows).length_m == pytest.approx(300, abs=0.01)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"lat,lon\n1,2", "not a readable GPX"),
        (b"<gpx><wpt lat='1' lon='2'/></gpx>", "no track points"),
        (b"<gpx><rte><rtept lat='1' lon='2'/></rte></gpx>", "no times"),
        (b"<a>" * 100, "nested too deeply"),
    ],
)
def test_a_bad_track_names_its_fault(content, reason):
    with pytest.raises(InputError, match=reason):
        track(content)


def test_a_track_cannot_read_another_file(tmp_path):
    (tmp_path / "point").write_text('<trkpt lat="1" lon="2"><time>2026-01-01T00:00:00Z</time></trkpt>')
    with pytest.raises(InputError, match="not a readable GPX"):
        track(f'<!DOCTYPE gpx [<!ENTITY e SYSTEM "{(tmp_path / "point").as_uri()}">]><gpx>&e;</gpx>'.encode())


def test_a_track_that_is_cut_short_keeps_its_beginning():
    plan = plan_drive([video(duration_s=10)], [track(gpx()[:600])], None, None)
    assert "cut short" in plan.problems[0] and travelled(plan, 2, 9) == pytest.approx(
        [60, np.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    "cue", ["N53.80000 W1.50000 48km/h", "$GPRMC,100000.00,A,5348.000,N,00130.000,W,26.0"]
)
def test_dashcams_write_positions_their_own_ways(cue):
    content = f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n".encode("utf-16")
    assert track(content, "a.SRT").rows == [[1, 53.8, -1.5, 0]]


def test_gaps_have_no_position_and_only_a_brief_one_has_a_length():
    tunnel = steps(range(10)) + steps(range(30, 40))
    journey = Journey(track(gpx(tunnel, steps(range(500, 510)))).rows)
    assert journey.length_m == pytest.approx(480, abs=0.1)
    assert travelled(journey, 5, 20, 35, 200, 505) == pytest.approx(
        [50, np.nan, 350, np.nan, 440], nan_ok=True
    )


def test_a_receiver_that_wanders_at_a_halt_travels_nowhere():
    halt = [(second, 100 + second % 2 * 2) for second in range(11, 70)]
    journey = Journey(track(gpx(steps(range(11)) + halt + steps(range(70, 80), start_m=-590))).rows)
    assert travelled(journey, 10, 40, 69, 79) == [100, 100, 100, 200]


def test_a_video_holds_its_length_and_its_time():
    assert read_source("a.MOV", io.BytesIO(drive())) == Source("a.MOV", 10, STARTED.isoformat())


@pytest.mark.parametrize(
    ("after_s", "offset_s", "said"),
    [
        (20, 20, "from their clocks"),
        (7220, 20, "2 h ahead"),
        (100, 40, "filming ended"),
        (None, 0, "start with"),
    ],
)
def test_the_offset_is_suggested_from_the_clocks(after_s, offset_s, said):
    plan = plan_drive([video(after_s)], [track(gpx(steps(range(101))))], None, None)
    assert (plan.offset_s, plan.problems) == (offset_s, []) and said in plan.notes[0]


def test_a_track_from_another_day_is_refused_until_an_offset_is_given():
    files = [video(3 * 86400)], [track(gpx(steps(range(101))))]
    (problem,) = plan_drive(*files, None, None).problems
    assert (
        "does not overlap" in problem
        and "2026-05-07 10:00:00" in problem
        and "2026-05-04 10:00:00" in problem
    )
    assert travelled(plan_drive(*files, 5, None), 10) == [150]


def test_the_offset_is_suggested_from_the_stops():
    rows = [(second, 10 * min(second, 40) + 10 * max(0, second - 55)) for second in range(101)]
    plan, stood_s = plan_drive([video(0)], [track(gpx(rows))], None, None), list(np.arange(28.25, 43, 0.5))
    assert suggest_offset(plan, stood_s) == pytest.approx(12, abs=0.6)
    plan.offset_s = 12
    assert suggest_offset(plan, stood_s) is None


def test_clips_follow_their_clocks_or_else_their_names():
    clips = [video(300, name="c.mp4"), video(61, name="b.mp4"), video(0)]
    assert plan_drive(clips, [], None, None).starts_s == [300, 60, 0]
    clips = [video(None, 4, "clip10.mp4"), video(None, 4, "clip9.mp4")]
    plan = plan_drive(
        clips, [track(subtitles(4, 53.8004), "CLIP10.srt"), track(subtitles(4), "clip9.srt")], None, None
    )
    assert plan.starts_s == [4, 0] and travelled(plan, 3.5, 6) == [39, 67]


def test_pictures_are_placed_by_their_own_positions():
    pictures = [Source(f"{number}.jpg", None, None, *at(12 * number)[::-1]) for number in (10, 9, 8)]
    plan = plan_drive(pictures, [], None, None)
    assert (plan.basis, plan.is_timed, travelled(plan, *plan.starts_s)) == ("pictures", False, [24, 12, 0])


@pytest.mark.parametrize(
    ("steady", "chainages"),
    [(Steady(1000, 400), [900, 500]), (Steady(0, None, 36), [100, 500]), (Steady(0, 300, 36), [100, np.nan])],
)
def test_with_no_track_a_steady_speed_is_used_and_named(steady, chainages):
    plan = plan_drive([video()], [], None, steady)
    assert plan.place(np.array([10, 50]), None).chainages_m.tolist() == pytest.approx(chainages, nan_ok=True)
    assert "no track" in plan.notes[0] and "36 km/h" in plan.notes[0]


def test_out_and_back_share_the_roads_chainage():
    there_and_back = steps(range(31), start_m=200) + steps(range(31, 61), -10, 800)
    plan = plan_drive([video()], [track(gpx(there_and_back))], None, None)

    places = plan.place(
        np.array([5.0, 10, 50, 55]),
        Alignment(Alignment.joined([[at(0), at(600)], [at(1000), at(600)]]), 7000),
    )
    assert places.chainages_m.round().tolist() == [7250, 7300, 7300, 7250]
    assert places.is_increasing.tolist() == [True, True, False, False]
    assert Alignment(Alignment.from_drives(plan.ways())).end_m == pytest.approx(300, abs=25)


def test_a_later_drive_extends_the_line_of_an_earlier_one():
    road = Alignment(Alignment.from_drives([np.array([at(0), at(end)]) for end in (300, 290, 700)]))
    assert road.chainages(np.array([at(250), at(650)])) == pytest.approx([250, 650], abs=10)


def test_a_point_off_the_road_or_past_its_end_has_no_chainage():
    road, beside = Alignment([[at(0), at(100)]]), [WGS84.fwd(*at(50), 90, metres)[:2] for metres in (8, 60)]
    assert road.chainages(np.array([*beside, at(120)])).tolist() == pytest.approx(
        [50, np.nan, np.nan], 1e-3, nan_ok=True
    )
    assert np.allclose(road.between(20, 70), [[at(20), at(70)]], rtol=0, atol=1e-6)
