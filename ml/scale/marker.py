"""The printable marker sheet: its layout, and the perspective scale that it gives a photo."""

import math

import cv2
import numpy as np

from ml.arrays import Plane, Points, Rgb
from ml.photo import halve
from ml.scale.scale import Scale

# Four markers at known places, so that a stray ArUco marker of unknown size gives no scale.
# The card fits across A4 and Letter paper alike. Printed sheets depend on these numbers.
CARD_MM = (180.0, 110.0)
MARKER_MM = 35.0
MARKERS_AT_MM = {731: (7.0, 7.0), 732: (138.0, 7.0), 733: (138.0, 68.0), 734: (7.0, 68.0)}
CELLS = 7  # Five of code and a border of one.

PRINT_ERROR = 0.01
SEARCH_PIXELS = 4_000_000
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_5X5_1000)


def marker_cells(marker_id: int) -> Plane:
    """The marker's squares: True is black."""
    return np.asarray(cv2.aruco.generateImageMarker(_DICTIONARY, marker_id, CELLS) == 0)


def find_marker(pixels: Rgb) -> Scale | None:
    """A scale when at least three of one flat sheet's markers are in view."""
    on_photo, on_card = _corners(pixels)
    if len(on_photo) < 12:
        return None
    to_photo = cv2.findHomography(on_card, on_photo)[0]
    if to_photo is None:
        return None
    misfit_px = float(np.sqrt(np.mean((_apply(to_photo, on_card) - on_photo) ** 2)))
    marker_px = float(np.linalg.norm(on_photo[0] - on_photo[1]))
    if misfit_px > 1 + 0.02 * marker_px:  # Bent, cut up, or two sheets.
        return None
    centre = on_photo.mean(axis=0, keepdims=True)
    scale = _scale(to_photo, centre, 0)

    # A small sheet pins perspective poorly far from itself. Refit with the corners jogged by their
    # misfit, and see how far the scale moves around the frame.
    height, width = pixels.shape[:2]
    grid = np.mgrid[0.1:0.9:5j, 0.1:0.9:5j].reshape(2, -1).T * (width, height)
    grid = np.vstack([centre, [p for p in grid if scale.covers(p[None])] or centre])
    jogs = np.random.default_rng(0).normal(0, max(misfit_px, 0.25), (30, *on_photo.shape))
    refits = [_scale(cv2.findHomography(on_card, on_photo + jog)[0], centre, 0) for jog in jogs]
    moves = [np.sqrt(refit.mm2_per_px(grid) / scale.mm2_per_px(grid)) - 1 for refit in refits]
    error = math.hypot(PRINT_ERROR, float(np.percentile(np.abs(moves), 90)))
    return _scale(to_photo, centre, round(error, 4))


def card_outline(scale: Scale) -> Points:
    """The corners of the printed card in a photo whose scale it gave."""
    return _apply(np.linalg.inv(np.array(scale.homography)), _square((0, 0), *CARD_MM))


def _scale(to_photo: Plane, centre: Points, error: float) -> Scale:
    homography = np.linalg.inv(to_photo)
    homography /= homography[2] @ (*centre[0], 1)  # Positive on the sheet's side of the horizon.
    mm_per_px = math.sqrt(abs(np.linalg.det(homography)))
    return Scale(mm_per_px, "marker", error, homography.tolist())


def _corners(pixels: Rgb) -> tuple[Points, Points]:
    """Markers are sought on a small copy, and their corners refined on the photo itself."""
    small, zoom = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 1
    while small.size > SEARCH_PIXELS:
        small, zoom = halve(small), 2 * zoom
    parameters = cv2.aruco.DetectorParameters()
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 23
    parameters.adaptiveThreshConstant = 12  # Keeps the grain of concrete out of the search.
    quads, ids, _ = cv2.aruco.ArucoDetector(_DICTIONARY, parameters).detectMarkers(small)
    on_photo, on_card = [], []
    for quad, marker_id in zip(quads, [] if ids is None else map(int, ids.ravel()), strict=True):
        if marker_id in MARKERS_AT_MM:
            rough = (quad.reshape(4, 2) + 0.5) * zoom - 0.5
            side_px = np.linalg.norm(rough - np.roll(rough, 1, axis=0), axis=1).min()
            reach_px = int(np.clip(0.8 * side_px / CELLS, 2, 4 + 3 * zoom))
            on_photo += [_refine(pixels, corner, reach_px) for corner in rough]
            on_card += [*_square(MARKERS_AT_MM[marker_id], MARKER_MM, MARKER_MM)]
    return np.array(on_photo, np.float64), np.array(on_card, np.float64)


def _refine(pixels: Rgb, corner: Points, reach_px: int) -> Points:
    side = 4 * reach_px + 7
    left, top = origin = np.maximum(corner.round().astype(int) - side // 2, 0)
    patch = cv2.cvtColor(pixels[top : top + side, left : left + side], cv2.COLOR_RGB2GRAY)
    if min(patch.shape) < 2 * reach_px + 5:
        return corner
    stop = (cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    start = np.array([[corner - origin]], np.float32).clip(0, np.array(patch.shape[::-1], np.float32) - 1)
    return np.asarray(cv2.cornerSubPix(patch, start, (reach_px,) * 2, (-1, -1), stop).ravel() + origin)


def _square(corner: tuple[float, float], width: float, height: float) -> Points:
    return np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float64) + corner


def _apply(homography: Plane, points: Points) -> Points:
    return cv2.perspectiveTransform(points[None], homography)[0]
