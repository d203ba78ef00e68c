import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ml import synthetic
from ml.analysis import measure_given
from ml.scale.sources import given as typed_scale
from tests.pictures import as_photo, crack_path, cracked, surface

SHAPE = (480, 640)


def straight(degrees, length_px=400, centre=(320.3, 240.2)):
    step = np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    return centre + np.arange(-length_px / 2, length_px / 2, synthetic.PATH_STEP_PX)[:, None] * step


def brush(path, width_px=7):
    return (synthetic.coverage(SHAPE, path, width_px) > 0.5).astype(np.uint8)


def measure(pixels, mask):
    return measure_given(as_photo(pixels), mask).findings


@given(degrees=st.floats(0, 180), width_px=st.floats(1, 40))
def test_width_length_and_direction_hold_at_any_angle(degrees, width_px):
    path = straight(degrees)
    (crack,) = measure(cracked(width_px, path), brush(path, max(width_px + 2, 6)))
    assert crack.mean_width_px == pytest.approx(width_px, abs=0.3, rel=0.05)
    assert crack.length_px == pytest.approx(400, rel=0.03)
    assert abs((crack.orientation_deg - degrees + 90) % 180 - 90) < 2


@pytest.mark.parametrize("brush_px", [3, 8, 16])
def test_width_comes_from_the_photo_and_not_from_the_brush(brush_px):
    path = crack_path()
    (crack,) = measure(cracked(1.5, path), brush(path, brush_px))
    assert crack.mean_width_px == pytest.approx(1.5, abs=0.25)


def test_a_blurred_hairline_is_not_taken_for_a_wide_crack():
    path = straight(30)
    (crack,) = measure(cv2.GaussianBlur(cracked(1.5, path), (0, 0), 2), brush(path))
    assert crack.mean_width_px == pytest.approx(1.5, abs=0.5)


def test_a_wide_crack_need_not_be_black():
    path = straight(70)
    pale = synthetic.darken(surface(), synthetic.coverage(SHAPE, path, 12), depth=0.45)
    assert measure(pale, brush(path, 14))[0].mean_width_px == pytest.approx(12, rel=0.05)


def test_the_greatest_width_is_placed_and_ignores_a_blowhole():
    path = straight(0)
    pixels = cracked(np.linspace(2, 6, len(path)), path)
    cv2.circle(pixels, (200, 240), 6, (20, 20, 20), -1)
    (crack,) = measure(pixels, brush(path, 9))
    assert crack.max_width_px == pytest.approx(5.8, abs=0.4)
    assert crack.max_width_at[0] > 460


def test_a_line_that_is_not_dark_has_a_length_but_no_width():
    (crack,) = measure(np.full((*SHAPE, 3), 150, np.uint8), brush(straight(10)))
    assert crack.length_px == pytest.approx(400, rel=0.02)
    assert crack.max_width_px is crack.millimetres(typed_scale(0.1))["max_width_mm"] is None


def test_branches_add_their_length_once():
    trunk, limb = straight(0), straight(90, 150, (320, 165))
    (crack,) = measure(cracked(3, limb, cracked(3, trunk)), brush(trunk) | brush(limb))
    assert (crack.branches, crack.length_px) == (2, pytest.approx(550, rel=0.03))


def test_a_closed_loop_keeps_its_length():
    turn = np.linspace(0, 2 * np.pi, 3770)
    ring = (320, 240) + 150 * np.column_stack([np.cos(turn), np.sin(turn)])
    assert measure(cracked(3, ring), brush(ring))[0].length_px == pytest.approx(942, rel=0.02)


def test_spacing_is_to_the_cracks_alongside():
    paths = [straight(0, centre=(320, y)) for y in (150, 230)]
    pair = measure(surface(), brush(paths[0]) | brush(paths[1]))
    assert [crack.spacing_px for crack in pair] == [pytest.approx(80, abs=2)] * 2
    assert measure(surface(), brush(paths[0]))[0].spacing_px is None


def test_areas_are_measured_without_their_holes():
    mask = np.zeros(SHAPE, np.uint8)
    mask[100:200, 100:300], mask[120:170, 120:170] = 3, 0
    (spall,) = measure(surface(), mask)
    assert (spall.kind.slug, spall.box, spall.area_px, len(spall.outline)) == (
        "spalling",
        [100, 100, 300, 200],
        17_500,
        2,
    )
    assert spall.millimetres(typed_scale(0.5))["area_mm2"] == 4375


@given(arrays(np.uint8, st.tuples(st.integers(1, 24), st.integers(1, 24)), elements=st.integers(0, 3)))
def test_any_mask_is_accounted_for_in_valid_json(mask):
    photo = as_photo(np.ascontiguousarray(surface()[: mask.shape[0], : mask.shape[1]]))
    result = measure_given(photo, mask)
    assert sum(finding.area_px for finding in result.findings) == np.count_nonzero(mask)
    assert (result.mask == mask).all()
    json.dumps(result.as_json("any.png", photo, typed_scale(0.1)), allow_nan=False)
