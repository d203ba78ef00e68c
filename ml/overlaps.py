"""What it means when one detection lies on another, or on the marker card."""

import cv2
import numpy as np

from ml.arrays import Points
from ml.measuring.regions import Region
from ml.model import MIN_CRACK_PX, Detection

REBAR_SHARE_IN_SPALL = 0.6
CRACK_SHARE_IN_SPALL = 0.75
SURE_SPALL = 0.7  # A doubtful spall must not hide a crack.
SPALL_TIMES_CRACK = 4  # Nor must a "spall" that is only the crack's own crumbled edges,
CERTAIN_SPALL = 0.9  # unless it is this sure, and surer than the crack.


def off_card(detection: Detection, card: Points) -> Detection:
    """Without what lies wholly on the marker card, whose corners are given as shares of the frame."""
    polygon = (card * detection.mask.shape[::-1]).astype(np.float32)
    return detection.only(
        [
            any(
                cv2.pointPolygonTest(polygon, (float(x), float(y)), measureDist=True) < -8
                for x, y in zip(region.xs[::20], region.ys[::20], strict=True)
            )
            for region in detection.regions
        ]
    )


def rust_in_spalls(rust: Detection, spalls: Detection) -> tuple[Detection, Detection]:
    """Split rust into corrosion and, where it lies inside a spall, suggested exposed rebar."""
    inside = [spalls.mask[region.ys, region.xs].mean() >= REBAR_SHARE_IN_SPALL for region in rust.regions]
    return rust.only([not each for each in inside]), rust.only(inside)


def cracks_outside_spalls(cracks: Detection, spalls: Detection) -> Detection:
    """A dark line in or around a spall is its broken edge or a bar, and its width would mislead.

    A crack that runs into a spall ends there.
    """
    if not spalls.regions:
        return cracks
    zoom_y, zoom_x = np.divide(spalls.mask.shape, cracks.mask.shape)
    spall_px = np.zeros(spalls.mask.shape, np.float32)  # At each place, the native area of its spall.
    sureness = np.zeros_like(spall_px)
    for region, confidence in zip(spalls.regions, spalls.confidences, strict=True):
        if confidence and confidence >= SURE_SPALL:
            spall_px[region.ys, region.xs] = len(region.ys) / (zoom_y * zoom_x)
            sureness[region.ys, region.xs] = confidence
    around = cv2.dilate(spall_px, np.ones((11, 11), np.uint8))
    kept = []
    for region, confidence in zip(cracks.regions, cracks.confidences, strict=True):
        at = (region.ys * zoom_y).astype(int), (region.xs * zoom_x).astype(int)
        if (around[at] >= SPALL_TIMES_CRACK * len(region.ys)).mean() >= CRACK_SHARE_IN_SPALL:
            continue
        outside = spall_px[at] < max(1, SPALL_TIMES_CRACK * np.count_nonzero(spall_px[at]))
        outside &= sureness[at] < max(CERTAIN_SPALL, confidence or 1)
        if outside.all() or outside.sum() >= MIN_CRACK_PX:
            kept.append((Region(region.ys[outside], region.xs[outside]), confidence))
    return Detection.of(cracks.mask.shape, kept)
