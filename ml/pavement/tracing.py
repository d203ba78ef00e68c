"""The separate cracks in a frame that is known to be cracked, from the network's marks in its windows."""

import math
from typing import Any

import cv2
import numpy as np

from ml.arrays import Plane
from ml.measuring.centre_lines import trace
from ml.measuring.regions import owners, split
from ml.pavement.area import RoadArea
from ml.pavement.classifier import Window
from ml.pavement.relief import WINDOW_PX

SURE, LIKELY = 0.6, 0.25  # A crack is what is likely, where some of it is sure.
GAP_PX, MIN_CRACK_PX = 5, 40
MAX_CRACKS = 40


def cracks_in(windows: list[Window], inside: Plane, area: RoadArea) -> list[dict[str, Any]]:
    """Each crack's `lines`, with points as shares of the whole picture's width and height."""
    zoom = WINDOW_PX / math.sqrt(inside[windows[0].place].size)
    size = [max(2, round(side * zoom)) for side in inside.shape[::-1]]
    marks = np.zeros(size[::-1], np.float32)
    for window in (each for each in windows if each.is_cracked):
        spans = (span.indices(length)[:2] for span, length in zip(window.place, inside.shape, strict=True))
        own = marks[tuple(slice(int(start * zoom), math.ceil(end * zoom)) for start, end in spans)]
        np.maximum(own, cv2.resize(window.marks, own.shape[::-1]), out=own)
    marks *= cv2.resize(inside, size, interpolation=cv2.INTER_NEAREST)
    regions = [
        region
        for region in split(marks > LIKELY, GAP_PX)
        if len(region.ys) >= MIN_CRACK_PX and marks[region.ys, region.xs].max() > SURE
    ]
    regions = sorted(regions, key=lambda region: -len(region.ys))[:MAX_CRACKS]
    mask = np.zeros(marks.shape, bool)
    for region in regions:
        mask[region.ys, region.xs] = True
    lines = trace(mask)
    anchors = np.array([line.anchor for line in lines], np.int64).reshape(-1, 2)
    cracks: list[list[Any]] = [[] for _ in regions]
    start, end = area.box
    for line, owner in zip(lines, owners(regions, *anchors.T), strict=True):
        points = cv2.approxPolyDP(line.points.astype(np.float32), 1, closed=False).reshape(-1, 2)
        if len(points) > 1:
            cracks[owner].append((start + (points + 0.5) / size * (end - start)).round(4).tolist())
    return [{"lines": own} for own in cracks if own]
