"""Moving the network's outline onto the edge in the picture's own pixels."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ml.arrays import Points, Rgb

REACH = 3.0  # How far the edge is sought, in the network's pixels.
TRUST = 1.6  # An edge this far from the network's counts for much less.
SAMPLES = 37  # Across the edge.
ALONG = 4  # Samples along the edge for each point of the outline.
POINT_EVERY = 0.8  # In the network's pixels.
FAINTEST_LEVELS = 6.0  # A step smaller than this moves the outline little.
VAGUE = 0.6  # An edge that is placed less surely than this, in the network's pixels, is smoothed.


def refine(pixels: Rgb, ring: Points, step_px: float) -> Points:
    """`step_px` is the size of the network's pixels. The ring runs as `shapely.orient_polygons` leaves it."""
    unit_px = max(step_px, 1.0)
    points = _evenly(ring, POINT_EVERY * unit_px)
    tangents = gaussian_filter1d(points, 1.5 * ALONG, axis=0, order=1, mode="wrap")
    outward = tangents[:, ::-1] * (1, -1) / np.linalg.norm(tangents, axis=1, keepdims=True).clip(1e-9)
    offsets = np.linspace(-REACH, REACH, SAMPLES)
    colours = _sample(pixels, points[:, None] + outward[:, None] * offsets[:, None] * unit_px)
    colours = gaussian_filter1d(colours, 0.8 * ALONG, axis=0, mode="wrap")[::ALONG]
    colours = gaussian_filter1d(colours, 1.0, axis=1, mode="nearest")

    # The edge is where the colour leaves the steel's. A thin rim of rust has a second edge just outside,
    # which counts only for as much as it takes the colour further still.
    steel = colours[:, : SAMPLES // 5].mean(axis=1, keepdims=True)
    distance = np.maximum.accumulate(np.sqrt(((colours - steel) ** 2).mean(axis=2)), axis=1)
    rise = np.gradient(distance, axis=1)
    weights = (rise * np.exp(-0.5 * (offsets / TRUST) ** 2)) ** 3
    moves = (weights @ offsets) / weights.sum(axis=1).clip(1e-9)
    step = (rise * np.exp(-0.5 * ((offsets - moves[:, None]) / 0.5) ** 2)).sum(axis=1)
    moves *= step**2 / (step**2 + FAINTEST_LEVELS**2)
    # On a mottled surface each point finds an edge of its own, which would leave the outline ragged.
    found = points[::ALONG] + outward[::ALONG] * moves[:, None] * unit_px
    smooth = gaussian_filter1d(found, 2.0, axis=0, mode="wrap")
    spread = (weights * (offsets - moves[:, None]) ** 2).sum(axis=1) / weights.sum(axis=1).clip(1e-9)
    vagueness = gaussian_filter1d(spread, 2.0, mode="wrap")[:, None] / VAGUE**2
    crisp = gaussian_filter1d(found, 0.6, axis=0, mode="wrap")
    return crisp + (smooth - crisp) * vagueness**2 / (1 + vagueness**2)


def _evenly(ring: Points, every_px: float) -> Points:
    closed = np.vstack([ring, ring[:1]])
    lengths = np.r_[0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()]
    at = np.linspace(0, lengths[-1], ALONG * max(12, round(lengths[-1] / every_px)), endpoint=False)
    return np.column_stack([np.interp(at, lengths, axis) for axis in closed.T])


def _sample(pixels: Rgb, places: Points) -> Rgb:
    """OpenCV's remapping takes no picture over 32,767 pixels a side, so it is given the part that counts."""
    last = np.array(pixels.shape[1::-1]) - 1
    low = places.min(axis=(0, 1)).astype(int).clip(0, last)
    high = places.max(axis=(0, 1)).astype(int).clip(0, last) + 2
    part = pixels[low[1] : high[1], low[0] : high[0]]
    x, y = cv2.split((places - low).astype(np.float32))
    return cv2.remap(part, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
