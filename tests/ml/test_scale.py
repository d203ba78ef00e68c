import math

import cv2
import numpy as np
import pytest

from ml import synthetic
from ml.analysis import measure_given
from ml.errors import InputError
from ml.scale import marker, sources
from tests.pictures import as_photo, surface

TILTED = np.array([[2.6, 0.35, 120], [-0.1, 2.9, 110], [0.0005, 0.0003, 1]])  # Millimetres to pixels.


def test_the_marker_sheet_corrects_for_perspective():
    """A 250 x 2 mm crack and a 60 x 40 mm spall are drawn flat, at 5 px/mm, then seen from the side."""
    flat = np.zeros((1500, 2000), np.float32)
    flat[1000:1010, 500:1750] = 1
    to_photo = TILTED @ np.diag([0.2, 0.2, 1])
    seen = cv2.warpPerspective(cv2.blur(flat, (2, 2)), to_photo, (1100, 800))
    mask = cv2.dilate((seen > 0.3).astype(np.uint8), np.ones((3, 3)))
    spall = cv2.perspectiveTransform(np.float64([[[250, 60], [310, 60], [310, 100], [250, 100]]]), TILTED)
    cv2.fillPoly(mask, spall.round().astype(np.int32), 3)
    pixels = synthetic.with_marker_card(synthetic.darken(surface(800, 1100), seen), TILTED)

    result = measure_given(as_photo(pixels), mask)
    crack, patch = (finding.millimetres(result.scale) for finding in result.findings)
    assert result.scale.source == "marker"
    assert 0.01 <= result.scale.relative_error < 0.03
    assert crack["length_mm"] == pytest.approx(250, rel=0.02)
    assert crack["mean_width_mm"] == pytest.approx(2, abs=0.12)
    assert patch["area_mm2"] == pytest.approx(2400, rel=0.04)


def test_the_sheet_is_found_in_a_large_photo_with_one_marker_covered():
    pixels = synthetic.with_marker_card(
        surface(2200, 3000), np.array([[4.0, 0, 900], [0, 4.0, 700], [0, 0, 1]])
    )
    pixels[700:900, 900:1100] = 120
    assert marker.find_marker(pixels).mm_per_px == pytest.approx(0.25, rel=0.005)


def test_a_stray_marker_or_a_cut_up_sheet_gives_no_scale():
    pixels = synthetic.with_marker_card(surface(), np.diag([3.0, 3.0, 1]))
    stray, cut_up = pixels.copy(), pixels.copy()
    stray[160:] = stray[:, 200:] = 150
    cut_up[165:, :270] = np.roll(cut_up[165:, :270], 60, axis=0)
    assert marker.find_marker(pixels) is not None
    assert marker.find_marker(stray) is marker.find_marker(cut_up) is None


def test_two_points_close_together_give_a_larger_error():
    near, far = (sources.from_two_points([10, 10, 10 + span, 10], span / 2, (640, 480)) for span in (25, 500))
    assert near.mm_per_px == far.mm_per_px == 0.5
    assert near.relative_error > 2 * far.relative_error


@pytest.mark.parametrize(
    ("ends", "length_mm"), [([0, 0, 5, 0], 10), ([0, 0, 700, 0], 10), ([0, 0, 100, 0], 0)]
)
def test_two_points_must_make_sense(ends, length_mm):
    with pytest.raises(InputError):
        sources.from_two_points(ends, length_mm, (640, 480))


def test_scale_from_distance_matches_the_worked_value():
    assert sources.from_distance(3, 8.8 * 5472 / 13.2).mm_per_px == pytest.approx(0.822, abs=0.001)
    with pytest.raises(InputError, match="focal length"):
        sources.from_distance(3, None)


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf])
def test_an_impossible_scale_is_refused(value):
    with pytest.raises(InputError):
        sources.given(value)
