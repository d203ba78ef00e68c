"""Aligning two photos, and refusing when they are not of one surface.

Matching landmarks prove nothing: the same gauge card on two slabs gives hundreds. So each guess at the
viewpoint is tested, cell by cell, on the texture of all the surface that both photos would then show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import median_filter

from ml.arrays import Plane, Points
from ml.errors import InputError
from ml.photo import Photo
from ml.tracking import texture
from ml.tracking.alignment import Alignment, Window, cut, project, within, zoom_of
from ml.tracking.features import Features, match

MIN_LANDMARKS = 8
GUESSES = 3
MAX_SQUEEZE = 3.0  # Of one direction against the other: about 70 degrees of tilt.
MAX_ZOOM = 10.0
SIDE_PX = 900  # Of the copies that are tested.
CELLS = 28  # Along their longer side.
SEARCH_PX = 10
MIN_FIT, MIN_LEAD = 0.28, 0.06  # A cell's correlation, and its lead over any other place.
MIN_AGREEING = 0.3  # Of the shared cells that have any texture.
AMPLY_AGREEING = 0.7  # With less, another face of the structure may fit better.
MIN_SPREAD = 0.55  # Of the shared surface, that the agreeing cells must span: a card spans only itself.
MIN_TOGETHER = 1.2  # The less of a photo they span, the more of the shared surface they must.
PASSES = 3


class NotTheSamePlace(InputError):
    pass


@dataclass(frozen=True)
class Fit:
    alignment: Alignment
    agreeing: float
    spread: float
    shared: float  # Of either photo, that the agreeing cells span.

    @property
    def is_good(self) -> bool:
        is_more_than_a_card = min(self.agreeing + 0.15, self.spread) + self.shared >= MIN_TOGETHER
        return is_more_than_a_card and self.agreeing >= MIN_AGREEING and self.spread >= MIN_SPREAD


class Guess(NamedTuple):
    homography: Plane
    landmarks: int


def guesses(first: Features, second: Features, tolerance_px: float) -> Iterator[Guess]:
    """Homographies, each from the landmarks that those before it left unexplained."""
    ours, theirs = match(first, second)
    for _ in range(GUESSES):
        if len(ours) < MIN_LANDMARKS:
            return
        homography, marks = cv2.findHomography(ours, theirs, cv2.USAC_MAGSAC, tolerance_px, maxIters=10_000)
        if homography is None or marks.sum() < MIN_LANDMARKS:
            return
        fitting = marks.ravel() > 0
        if _is_a_viewpoint(homography, ours[fitting]):
            yield Guess(homography, int(fitting.sum()))
        left = np.linalg.norm(project(homography, ours) - theirs, axis=1) > 2 * tolerance_px
        ours, theirs = ours[left & ~fitting], theirs[left & ~fitting]


def tolerance_for(width: int, height: int) -> float:
    """In the second photo's pixels. It allows for some lens distortion."""
    return max(3.0, max(width, height) / 250)


def register(first: Photo, second: Photo, ours: Features, theirs: Features) -> Alignment:
    """The photos may be reduced copies."""
    reason, best = "The photos share too few landmarks.", None
    for homography, _ in guesses(ours, theirs, tolerance_for(second.width, second.height)):
        reason = "Some landmarks match, but too little of the surface around them does."
        fit = fit_of(first, second, homography)
        if fit and fit.is_good and (best is None or fit.agreeing > best.agreeing):
            best = fit
            if fit.agreeing > AMPLY_AGREEING:
                break
    if best is None:
        raise NotTheSamePlace(reason)
    return best.alignment


def register_by_hand(first: Photo, second: Photo, points: Points) -> Alignment:
    """Each row of `points` is x, y in the first photo and x, y in the second."""
    homography = homography_by_hand(points)
    if fit := fit_of(first, second, homography):
        return fit.alignment
    # A repainted wall has no texture in common. Its findings can be linked, but its pixels prove nothing.
    return Alignment(homography, Window(0, 0, 1, 1, 1), np.zeros((1, 1, 2)), np.zeros((1, 1), bool))


def homography_by_hand(points: Points) -> Plane:
    ours, theirs = np.hsplit(np.asarray(points, np.float64).reshape(-1, 4), 2)
    if len(ours) < 4:
        raise InputError("Place at least four pairs of points.")
    spreads = np.linalg.svd(ours - ours.mean(axis=0), compute_uv=False)
    homography = cv2.findHomography(ours, theirs)[0] if spreads[1] > 0.05 * spreads[0] else None
    if homography is None or not _is_a_viewpoint(homography, ours):
        raise InputError("No view of a flat surface fits these points. Spread them out, and check each pair.")
    return homography


def _is_a_viewpoint(homography: Plane, points: Points) -> bool:
    if not np.isfinite(homography).all() or (project(homography, points) == -1e6).any():
        return False
    at, *beside = project(homography, points.mean(axis=0) + np.array([[0, 0], [1, 0], [0, 1]]))
    most, least = np.linalg.svd(np.array(beside) - at, compute_uv=False)
    return bool(most < MAX_SQUEEZE * least and least > 1 / MAX_ZOOM and most < MAX_ZOOM)


def fit_of(first: Photo, second: Photo, homography: Plane) -> Fit | None:
    window = _shared_window(first, second, homography)
    if window is None:
        return None
    first, second = (replace(photo, pixels=texture.grey(photo.pixels)) for photo in (first, second))
    stride = max(16, max(window.columns, window.rows) // CELLS)
    half, margin = max(16, round(0.7 * stride)), SEARCH_PX
    corner = window.to_photo(np.full(2, stride // 2))
    grid = Window(corner[0], corner[1], window.step * stride, window.columns // stride, window.rows // stride)
    alignment = Alignment(
        homography, grid, np.zeros((grid.rows, grid.columns, 2)), np.zeros((grid.rows, grid.columns), bool)
    )
    our_pixels, inside = cut(first, window)
    our_detail = texture.detail(our_pixels)
    ours = np.pad(texture.pattern(our_detail) * inside, half + margin)
    for _ in range(PASSES):
        pixels, on_second = cut(second, window, alignment)
        their_detail = texture.detail(pixels)
        theirs = np.pad(texture.pattern(their_detail) * on_second, half + margin)
        shared = _by_cell(inside & on_second, grid, stride) > 0.6
        moves, agrees = np.zeros_like(alignment.shifts), np.zeros_like(shared)
        for row, column in np.argwhere(shared).tolist():
            y, x = row * stride + stride // 2, column * stride + stride // 2
            moves[row, column], best, next_best = texture.offset(
                ours[y + margin : y + margin + 2 * half, x + margin : x + margin + 2 * half],
                theirs[y : y + 2 * (half + margin), x : x + 2 * (half + margin)],
            )
            agrees[row, column] = best > max(MIN_FIT, next_best + MIN_LEAD)
        if agrees.sum() < 6:
            return None
        shifts = alignment.shifts + moves * window.step
        usual = median_filter(_filled(shifts, agrees), (3, 3, 1), mode="nearest")
        agrees &= np.linalg.norm(shifts - usual, axis=2) < 2.5 * window.step
        if agrees.sum() < 6:
            return None
        gained = agrees.sum() - alignment.agrees.sum()
        alignment = replace(alignment, shifts=_filled(shifts, agrees), agrees=agrees)
        is_settled = np.percentile(np.linalg.norm(moves[agrees], axis=1), 95) < 2
        if is_settled and (gained < 0.05 * shared.sum() or agrees.sum() > 0.9 * shared.sum()):
            break
    least_detail = np.minimum(*(_by_cell(np.abs(band), grid, stride) for band in (our_detail, their_detail)))
    textured = shared & (agrees | (least_detail > texture.FLAT / 2))
    among_others = agrees & (cv2.blur(agrees.astype(np.float32), (3, 3)) > 0.3)
    spanned = _hull_cells(among_others)
    zoom = float(np.median(zoom_of(homography, grid.places()[agrees.ravel()])))
    smaller_px = min(first.width * first.height, second.width * second.height / zoom**2)
    contrast = texture.contrast(our_pixels, pixels, _by_pixel(agrees, stride, inside & on_second))
    return Fit(
        replace(alignment, contrast=contrast),
        agreeing=agrees.sum() / textured.sum(),
        spread=spanned / _hull_cells(textured),
        shared=spanned * grid.step**2 / smaller_px,
    )


def _shared_window(first: Photo, second: Photo, homography: Plane) -> Window | None:
    step = max(first.width, first.height) / 120
    places = Window(0, 0, step, int(first.width / step) + 1, int(first.height / step) + 1).places()
    places = places[within(project(homography, places), second)]
    if len(places) < 12:
        return None
    coarsest = max(
        first.width / first.pixels.shape[1],
        second.width / second.pixels.shape[1] / float(np.median(zoom_of(homography, places))),
    )
    corners = np.array([places.min(axis=0) - step, places.max(axis=0) + step])
    corners = corners.clip(0, (first.width - 1, first.height - 1))
    window = Window.around(corners, max(coarsest, float(np.ptp(corners, axis=0).max()) / SIDE_PX))
    return window if min(window.columns, window.rows) >= 48 else None


def _by_cell(plane: Plane, grid: Window, stride: int) -> Plane:
    whole = plane[: grid.rows * stride, : grid.columns * stride].astype(np.float32)
    return cv2.resize(whole, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA)


def _by_pixel(cells: Plane, stride: int, valid: Plane) -> Plane:
    spread = cells.repeat(stride, axis=0).repeat(stride, axis=1)
    return valid & np.pad(spread, [(0, gap) for gap in np.subtract(valid.shape, spread.shape)])


def _hull_cells(cells: Plane) -> float:
    corners = (np.argwhere(cells)[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
    return cv2.contourArea(cv2.convexHull(corners.astype(np.int32))) if len(corners) else 0


def _filled(shifts: Plane, known: Plane) -> Plane:
    """A cubic, as lens distortion is, carries the known shifts across the gaps."""
    y, x = np.mgrid[-1 : 1 : known.shape[0] * 1j, -1 : 1 : known.shape[1] * 1j]
    terms = np.stack([x**i * y**j for i in range(4) for j in range(4 - i)], axis=2)
    seen = terms[known]
    trend = terms @ np.linalg.solve(seen.T @ seen + 0.05 * np.eye(10), seen.T @ shifts[known])
    weights = known[..., None].astype(np.float64)
    rest, total = np.zeros_like(shifts), np.full(known.shape, 0.001)
    for sigma, say in ((0.6, 1), (2.0, 0.03)):
        rest += say * texture.blur((shifts - trend) * weights, sigma)
        total += say * texture.blur(weights[..., 0], sigma)
    return trend + rest / total[..., None]
