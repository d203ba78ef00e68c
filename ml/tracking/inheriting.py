"""A photo's scale from that of another, through their alignment."""

import math

import cv2
import numpy as np

from ml.scale import Scale
from ml.scale.scale import MM_PER_PX_RANGE
from ml.tracking.alignment import Alignment, project, zoom_of

SOURCE = "inherited"
MIN_SHARED = 0.25  # Of the heir's picture. Beyond that, nothing says that the surface goes on flat.
MAX_ERROR = 0.12
# Allowances: for lens distortion, and for the part of the picture that the source does not show.
ALIGNMENT_ERROR, UNSHARED_ERROR = 0.015, 0.05


def inherit(source: Scale, alignment: Alignment, size: tuple[int, int]) -> Scale | None:
    """The heir is "here", and `size` is its width and height."""
    cells = alignment.grid.places()[alignment.agrees.ravel()]
    if len(cells) < 12:
        return None
    others = (alignment.reversed() if alignment.is_reversed else alignment).there(cells)
    here, there = (others, cells) if alignment.is_reversed else (cells, others)
    shared = min(1, cv2.contourArea(cv2.convexHull(here.astype(np.float32))) / math.prod(size))
    if shared < MIN_SHARED or not source.covers(there):
        return None
    on_surface = source.to_mm(there)
    homography = cv2.findHomography(here, on_surface - on_surface.mean(axis=0))[0]
    if homography is None:
        return None
    middle = here.mean(axis=0)
    homography *= np.sign(homography[2] @ (*middle, 1))
    misfit = np.linalg.norm(project(homography, here) - on_surface + on_surface.mean(axis=0), axis=1)
    relief = 4 * float(np.percentile(misfit, 90)) / float(np.ptp(on_surface, axis=0).max())
    error = math.hypot(source.relative_error, ALIGNMENT_ERROR, UNSHARED_ERROR * (1 - shared), relief)
    mm_per_px = float(zoom_of(homography, middle[None])[0])
    if error > MAX_ERROR or not MM_PER_PX_RANGE[0] <= mm_per_px <= MM_PER_PX_RANGE[1]:
        return None
    return Scale(mm_per_px, SOURCE, round(error, 4), homography.tolist())
