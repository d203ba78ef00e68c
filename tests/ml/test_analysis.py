from dataclasses import replace

import cv2
import numpy as np
import pytest

from ml import scoring, synthetic
from ml.catalogue import METHODS
from ml.engines import OnnxEngine
from ml.kinds import Kind
from ml.measuring.regions import split
from ml.model import SHIPPED, Detection
from ml.overlaps import cracks_outside_spalls, rust_in_spalls
from ml.training.augment import add_rust_stain
from tests.pictures import as_photo, crack_path, cracked, surface


@pytest.mark.parametrize("width_px", [1.2, 3, 12])
def test_a_crack_is_found_and_measured(analyser, width_px):
    path = crack_path(width_px=width_px)
    result = analyser.analyse(as_photo(cracked(width_px, path)))
    (crack,) = result.findings
    assert crack.kind == Kind.CRACK
    assert crack.box == pytest.approx([*path.min(axis=0), *path.max(axis=0)], abs=20)
    assert crack.mean_width_px == pytest.approx(width_px, abs=0.3, rel=0.05)
    assert crack.length_px == pytest.approx(len(path) * synthetic.PATH_STEP_PX, rel=0.08)
    assert np.count_nonzero(result.mask == Kind.CRACK) == crack.area_px


def test_sound_concrete_with_a_joint_and_a_shadow_shows_nothing(analyser):
    pixels = surface().copy()
    cv2.line(pixels, (0, 100), (640, 130), (70, 70, 70), 4, cv2.LINE_AA)
    pixels[300:] //= 2
    result = analyser.analyse(as_photo(cv2.GaussianBlur(pixels, (0, 0), 0.7)))
    assert result.findings == []
    assert result.quality.usable
    assert Kind.EFFLORESCENCE not in result.looked_for


def test_a_crack_across_tiles_is_one_finding(analyser):
    path = crack_path((30, 60), (1750, 1640))
    (crack,) = analyser.analyse(as_photo(cracked(2.5, path, surface(1700, 1800)))).findings
    assert crack.box[2] > METHODS["cracks"].tile_px < crack.box[3]
    assert crack.length_px == pytest.approx(len(path) * synthetic.PATH_STEP_PX, rel=0.08)


def test_a_crack_too_wide_for_native_pixels_is_found(analyser):
    path = crack_path((80, 100), (1100, 800), width_px=60)
    (crack,) = analyser.analyse(as_photo(cracked(60, path, surface(900, 1200)))).findings
    assert crack.mean_width_px == pytest.approx(60, rel=0.05)


def test_a_core_hole_does_not_become_the_cracks_width(analyser):
    path = crack_path((80, 100), (1100, 800))
    pixels = cracked(4, path, surface(900, 1200))
    cv2.circle(pixels, path[len(path) // 2].astype(int).tolist(), 90, (25, 25, 25), -1)
    cracks = [
        finding for finding in analyser.analyse(as_photo(pixels)).findings if finding.kind == Kind.CRACK
    ]
    assert max(crack.mean_width_px for crack in cracks) < 5
    assert max(crack.max_width_px for crack in cracks) < 12  # The hole is 180 across.


def test_tiles_leave_no_seams():
    engine, pixels = OnnxEngine(SHIPPED / "cracks"), cracked()[:470, :630]
    whole = scoring.native_scores(engine, pixels) > 128
    tiled = scoring.native_scores(engine, pixels, replace(METHODS["cracks"], tile_px=224)) > 128
    assert (whole & tiled).sum() / (whole | tiled).sum() > 0.96


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (33, 65)])
def test_a_picture_of_any_shape_gets_a_mask_of_its_own_size(analyser, shape):
    result = analyser.analyse(as_photo(np.full((*shape, 3), 140, np.uint8)))
    assert result.mask.shape == shape
    assert not result.quality.usable


def test_a_rust_stain_is_outlined(analyser):
    stained, label = add_rust_stain(
        np.random.default_rng(4), surface(320, 320), np.zeros((320, 320), np.uint8)
    )
    grain = 4 * synthetic.smooth_noise(np.random.default_rng(0), 1600, 1600, 2.5)  # Enlarging alone blurs.
    result = analyser.analyse(
        as_photo((cv2.resize(stained, (1600, 1600)) + grain[..., None]).clip(0, 255).astype(np.uint8))
    )
    assert result.quality.usable
    found = result.mask[2::5, 2::5] == Kind.CORROSION
    assert (found & (label > 0)).sum() / (found | (label > 0)).sum() > 0.5
    outlined = sum(finding.area_px for finding in result.findings if finding.kind == Kind.CORROSION)
    assert outlined == pytest.approx(25 * found.sum(), rel=0.05)


def test_the_marker_card_is_no_defect(analyser):
    pixels = synthetic.with_marker_card(surface(), np.array([[2.0, 0.1, 90], [-0.1, 2.0, 120], [0, 0, 1]]))
    result = analyser.analyse(as_photo(pixels))
    assert (result.findings, result.scale.source) == ([], "marker")


def detection(*places, confidence=0.9):
    mask = np.zeros((200, 200), bool)
    for place in places:
        mask[place] = True
    return Detection.of(mask.shape, [(region, confidence) for region in split(mask)])


def test_rust_inside_a_spall_is_suggested_as_rebar():
    corrosion, rebar = rust_in_spalls(
        detection(np.s_[20:30, 20:80], np.s_[150:160, 20:80]), detection(np.s_[:100, :100])
    )
    assert [[region.box[1] for region in each.regions] for each in (corrosion, rebar)] == [[150], [20]]


@pytest.mark.parametrize(
    ("spall", "confidence", "starts"),
    [
        (np.s_[:100, :100], 0.8, []),
        (np.s_[:100, :100], 0.5, [10]),
        (np.s_[45:60, 10:90], 0.8, [10]),
        (np.s_[45:60, 10:90], 0.95, []),
        (np.s_[:100, :40], 0.8, [40]),
    ],
    ids=["inside", "doubtful spall", "only its own edges", "a surer strip of spall", "runs on beyond"],
)
def test_a_line_inside_a_sure_spall_is_no_crack(spall, confidence, starts):
    cracks = cracks_outside_spalls(detection(np.s_[50:56, 10:90]), detection(spall, confidence=confidence))
    assert [region.box[0] for region in cracks.regions] == starts
