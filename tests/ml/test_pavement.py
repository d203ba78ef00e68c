"""The shipped classifier, the choice of frames, the command and training."""

import io
import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from ml.pavement.area import RoadArea
from ml.pavement.classifier import Classifier
from ml.pavement.drawing import FILM_RATE
from ml.pavement.kinds import KINDS
from ml.pavement.planning import plan_drive
from ml.pavement.reading import Reader
from ml.pavement.sources import Source, read_source, read_track
from ml.photo import to_jpeg
from ml.video.reading import open_clip
from soffit.cli import main
from tests.drives import CORNERS, RATE, asphalt, at, drive, film, gpx, view

AREA = ["--area", *map(str, np.ravel(CORNERS))]


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


def pavement(*arguments):
    result = CliRunner().invoke(main, ["pavement", *map(str, arguments)], catch_exceptions=False)
    return result, result.stdout and json.loads(result.stdout)


def read(classifier, frames, rows):
    stream = io.BytesIO(film(frames))
    plan = plan_drive([read_source("a.mp4", stream)], [read_track("a.gpx", io.BytesIO(gpx(rows)))], 0, None)
    reader = Reader(classifier, plan, RoadArea(CORNERS))
    return [seen.time_s for seen in reader.video(stream, 0) if seen], reader.progress


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_typed_in_a_crop_and_in_a_frame(classifier, kind):
    assert classifier.find_area(asphalt(kind, 1)).is_whole
    assert classifier.classify(asphalt(kind, 1), RoadArea.whole()).kind == kind
    assert classifier.classify(view(1, kind), RoadArea(CORNERS)).kind == kind


def test_road_that_a_codec_has_smoothed_is_still_road(classifier):
    pixels = cv2.GaussianBlur(asphalt(), (0, 0), 4)
    cv2.line(pixels, (20, 160), (90, 40), (230, 230, 230), 6, cv2.LINE_AA)
    assert classifier.classify(pixels, RoadArea.whole()).kind == "normal"


def test_a_crack_is_traced_where_it_is(classifier):
    pixels = cv2.vconcat(
        [cv2.hconcat([asphalt(seed=3 * row + seed) for seed in range(3)]) for row in range(3)]
    )
    xs = np.arange(260, 440, 6)
    ys = 400 + np.random.default_rng(0).normal(0, 1.5, len(xs))
    cv2.polylines(pixels, [np.column_stack([xs, ys]).astype(np.int32)], False, (55, 55, 55), 1, cv2.LINE_AA)
    lower = RoadArea([[0, 0.66], [1, 0.66], [1, 1], [0, 1]])
    seen = Reader(classifier, plan_drive([], [], None, None), lower).picture(
        io.BytesIO(to_jpeg(pixels, 95)), 0
    )
    points = 480 * np.concatenate([line for crack in seen.cracks for line in crack["lines"]])
    assert seen.kind == "transverse"
    assert np.allclose([points.min(axis=0), points.max(axis=0)], [[260, 400], [434, 400]], atol=(15, 10))


def test_frames_are_taken_by_distance_past_a_halt_and_a_jolt(classifier):
    metres = np.r_[np.arange(0, 20), [20] * 4 * RATE, np.arange(20, 60, 2)]
    frames = [view(each) for each in metres]
    for jolted in (5, 6, 10, 11, 12, 13, 14):
        frames[jolted] = cv2.blur(frames[jolted], (1, 13))
    wander = np.where((metres == 20) & (np.arange(len(metres)) // RATE % 2 == 1), 4, 0)
    times, progress = read(classifier, frames, [(n / RATE, at + 0.5) for n, at in enumerate(metres + wander)])
    kept = metres[np.round(np.array(times) * RATE).astype(int)].tolist()
    assert kept[:3] == [0, 7, 15]
    assert kept.count(20) == 1 and progress.unusable == 1 and progress.repeats
    assert 22 in kept and np.diff(kept[3:]).max() < 10 and 3 <= len(progress.stood_s) / 2 <= 4.5


def test_pictures_are_repeats_only_if_they_are_close_or_look_the_same(classifier):
    places = [(0, 0), (0, 0), (0, 1), (1, 2), (90_000, 3)]  # Metres along the road, and what is seen.
    sources = [Source(f"{n}.jpg", None, None, *at(metres)[::-1]) for n, (metres, _) in enumerate(places)]
    reader = Reader(classifier, plan_drive(sources, [], None, None), RoadArea(CORNERS))
    seen = [reader.picture(io.BytesIO(to_jpeg(view(look))), n) for n, (_, look) in enumerate(places)]
    assert [each is not None for each in seen] == [True, False, True, False, True]


def test_the_command_rates_a_drive_and_films_only_its_road(tmp_path):
    (tmp_path / "a.mp4").write_bytes(drive())
    (tmp_path / "a.gpx").write_bytes(gpx())
    options = ["--spacing-m", 10, "--area-size-m", 3, 10, "--start-m", 5000, "--video", tmp_path / "out.mp4"]
    result, found = pavement(tmp_path, *AREA, *options)
    assert result.exit_code == 0 and found["track"]["length_m"] == 300
    assert np.allclose(
        [frame["chainage_m"] for frame in found["frames"]], np.arange(5000, 5300, 10), atol=5.1
    )
    assert [(unit["start_m"], unit["level"]) for unit in found["units"]][1:] == [
        (5100, "heavy"),
        (5200, "light"),
    ]
    assert found["units"][1]["index"]["pci"] < 60 < found["units"][2]["index"]["pci"]
    with (tmp_path / "out.mp4").open("rb") as stream, open_clip(stream) as clip:
        assert clip.duration_s == len(found["frames"]) / FILM_RATE
        red, _, blue = cv2.split(next(clip.frames()).pixels.astype(np.int16))
    assert (red - blue).max() < 60
    assert "number plate" in pavement(tmp_path / "a.mp4", "--video", tmp_path / "b.mp4")[0].stderr


def test_bad_input_is_named_and_what_could_be_read_is_kept(tmp_path):
    whole = drive(filmed=None, ending=".avi")
    (tmp_path / "a.avi").write_bytes(whole[: len(whole) // 4])
    (tmp_path / "a.gpx").write_bytes(gpx())
    result, found = pavement(tmp_path / "a.avi", "--track", tmp_path / "a.gpx", "--offset-s", 500, *AREA)
    assert (
        result.exit_code == 1 and "of its 10 seconds" in result.stderr and "does not overlap" in result.stderr
    )
    assert [(frame["kind"], frame["chainage_m"]) for frame in found["frames"]] == [("normal", None)] * 3


def test_a_picture_that_shows_nothing_is_never_normal(tmp_path):
    for name, pixels in {
        "a": asphalt("block", 1),
        "b": asphalt() // 12,
        "c": cv2.blur(view(0), (25, 25)),
    }.items():
        (tmp_path / f"{name}.jpg").write_bytes(to_jpeg(pixels))
    (tmp_path / "d.jpg").write_bytes(b"x")
    result, found = pavement(tmp_path)
    assert [(frame["kind"], frame["problem"]) for frame in found["frames"]] == [
        ("block", None),
        (None, "dark"),
        (None, "blurred"),
    ]
    assert result.exit_code == 1 and "d.jpg" in result.stderr and found["units"] == []


def test_training_gives_a_model_that_both_engines_score_alike(torch, tmp_path, monkeypatch):
    import timm

    from ml.pavement import scoring, training
    from ml.training.recipe import Recipe

    for split, seeds in (("train", (0, 1, 4)), ("test", (2,))):
        for kind in KINDS:
            (folder := tmp_path / "types" / split / kind).mkdir(parents=True)
            for seed in seeds:
                (folder / f"own_{seed}.jpg").write_bytes(to_jpeg(asphalt(kind, seed)))
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, **_: create(name, depths=(1, 1, 1, 1)))
    assert (
        training.train(Recipe("pavement", 2, 4), tmp_path, tmp_path / "model", "cpu")["validation"]["crops"][
            "pictures"
        ]
        == 5
    )
    scores = [scoring.evaluate(tmp_path / "model", tmp_path, device) for device in (None, "cpu")]
    assert scores[0] == scores[1] and scores[0]["crops_by_source"]["own"]["pictures"] == 5
