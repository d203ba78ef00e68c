"""What it means when one detection lies on another, or on the marker card."""

import cv2
import numpy as np

from ml.arrays import Points
from ml.model import Detection

REBAR_SHARE_IN_SPALL = 0.6
CRACK_SHARE_IN_SPALL = 0.75
SURE_SPALL = 0.7  # A doubtful spall must not hide a crack.
SPALL_TIMES_CRACK = 4  # Nor must a "spall" that is only the crack's own crumbled edges.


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
    """A dark line in or around a spall is its broken edge or a bar, and its width would mislead."""
    zoom_y, zoom_x = np.divide(spalls.mask.shape, cracks.mask.shape)
    spall_px = np.zeros(spalls.mask.shape, np.float32)  # At each place, the native area of its spall.
    for region, confidence in zip(spalls.regions, spalls.confidences, strict=True):
        if confidence and confidence >= SURE_SPALL:
            spall_px[region.ys, region.xs] = len(region.ys) / (zoom_y * zoom_x)
    around = cv2.dilate(spall_px, np.ones((11, 11), np.uint8))
    beneath = (around[(r.ys * zoom_y).astype(int), (r.xs * zoom_x).astype(int)] for r in cracks.regions)
    return cracks.only([(px >= SPALL_TIMES_CRACK * len(px)).mean() < CRACK_SHARE_IN_SPALL for px in beneath])
