import cv2
import numpy as np
import pytest

from ml.quality import judge
from ml.scale.sources import given
from tests.pictures import blurred, cracked, surface

NOISE = np.random.default_rng(0).normal(0, 3, (480, 640, 1))


@pytest.mark.parametrize(
    ("pixels", "problem"),
    [
        (blurred(), "blurred"),
        ((blurred() + NOISE).astype(np.uint8), "blurred"),
        (cv2.blur(cracked(), (31, 1)), "blurred"),
        (np.full((480, 640, 3), 128, np.uint8), "blurred"),
        (surface() // 8, "dark"),
        (cv2.add(surface(), (110, 110, 110)), "glare"),
        (surface()[:40, :40], "too_small"),
    ],
    ids=["defocused", "defocused and noisy", "shaken", "blank", "dark", "overexposed", "tiny"],
)
def test_an_unusable_photo_asks_for_another(pixels, problem):
    quality = judge(pixels)
    assert quality.as_json(given(0.1))["problems"] == [problem]
    assert not quality.usable
    assert quality.finest_crack_mm(given(0.1)) is None
    assert "again" in quality.advice


def test_the_finest_crack_needs_a_scale_and_grows_with_softness():
    sharp, soft = judge(surface()), judge(cv2.GaussianBlur(surface(), (0, 0), 1.3))
    assert sharp.usable and soft.usable
    assert sharp.finest_crack_mm(None) is None
    assert sharp.finest_crack_mm(given(0.5)) == pytest.approx(sharp.finest_crack_px / 2, abs=0.05)
    assert soft.finest_crack_px > sharp.finest_crack_px
