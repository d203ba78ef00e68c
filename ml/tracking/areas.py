"""Looking for a patch of corrosion, or any other area, in another photo's pixels.

An outline shifts with the viewpoint, so it only says where to look.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy.ndimage import find_objects
from scipy.spatial import KDTree

from ml.arrays import Plane, Rgb
from ml.finding import Finding
from ml.kinds import Kind
from ml.shapes import filled
from ml.tracking import texture
from ml.tracking.alignment import Window, cut
from ml.tracking.colours import Colours, in_one_light
from ml.tracking.evidence import Evidence
from ml.tracking.pieces import Views

# Lengths here are in the pixels of a window, in which the patch is at most this long.
SIDE_PX, MARGIN_PX = 320, 60
LEAST_HUE, LEAST_SHADE = 0.05, 0.12  # Differences in logarithms.
CLEAR = 3.5  # In spreads of the difference between the photos.
SAME_TEXTURE, CHANGED_TEXTURE = 0.35, 0.6
INSIDE_SHARE, OUTLINE_SLACK_PX = 0.6, 4
NEW_EDGE_SHARE, BLANK = 0.3, 0.6
EDGE_HEIGHT, EDGE_SLACK, BROAD_PX = 0.45, 0.3, 12
BLACK = math.log(30)  # A shade in which a camera records little but noise.
MIN_PART_PX = 12
SAME_COLOUR, NEARER, BAND_SHARE = 0.09, 0.75, 0.8
AREA_ERROR, MIN_AREA_PX = 0.05, 40


def examine_area(finding: Finding, views: Views, *, is_later: bool) -> Evidence:
    corners = np.reshape(finding.box, (2, 2)).astype(np.float64)
    zoom = float(views.alignment.zoom(corners.mean(axis=0, keepdims=True))[0])
    evidence = Evidence(False, zoom, finding.area_px)
    step = max(1, 1 / zoom, float(np.ptp(corners, axis=0).max()) / SIDE_PX)
    window = Window.around(corners, step, MARGIN_PX)
    (ours, inside), (theirs, also_inside) = cut(views.here, window), cut(views.there, window, views.alignment)
    both = cv2.erode((inside & also_inside).view(np.uint8), _disc(3)) > 0
    whole = shapely.contains_xy(filled(finding.outline), window.places()).reshape(both.shape)
    if not (patch := whole & both).any() or both.sum() < 400:
        return evidence
    support = views.alignment.support(window.places()).reshape(both.shape)
    difference = _Difference.of(ours, theirs, both)
    unit, near = finding.area_px / int(whole.sum()), _grown(whole, OUTLINE_SLACK_PX)

    def total(marked: Plane) -> float:
        return unit * int(marked.sum())

    unchanged = patch & ~difference.changed
    evidence.framed = total(patch)
    evidence.present = total(unchanged & ((difference.likeness > SAME_TEXTURE) | (support > 0.5)))
    within_outline, further = difference.spread(near), np.zeros_like(near)
    if finding.kind in (Kind.CORROSION, Kind.EXPOSED_REBAR):
        now = 0 if is_later else 1
        rust_there = difference.is_rust(unchanged, side=1)
        rust_before = rust_there if is_later else difference.is_rust(unchanged, side=0)
        within_outline &= ~rust_there
        further = difference.alike(unchanged, near, side=now) & ~rust_before
    evidence.absent = total(within_outline)
    evidence.gone = total(within_outline & patch) if support[both].mean() > 0.25 else 0
    evidence.beyond = total(further & ~within_outline)
    evidence.error = math.hypot(AREA_ERROR * (evidence.present + evidence.absent), MIN_AREA_PX * step**2)
    marked = further | within_outline if is_later else further
    for ring in cv2.findContours(marked.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        points = window.to_photo(cv2.approxPolyDP(ring, 0.8, closed=True).reshape(-1, 2))
        evidence.marks.append((points if is_later else views.alignment.there(points)).round(1).tolist())
    return evidence


@dataclass(frozen=True)
class _Part:
    """One connected change."""

    box: tuple[slice, slice]
    inside: Plane
    # For each photo, whether it appeared there on what was plain surface in the other. Something that stood
    # in front in the other has its edge in that one, and lacks the surface's grain.
    appeared: list[bool]


@dataclass(frozen=True)
class _Difference:
    colours: tuple[Colours, Colours]
    likeness: Plane
    changed: Plane
    parts: list[_Part]  # Those with the same surface around them in both photos.

    @classmethod
    def of(cls, ours: Rgb, theirs: Rgb, both: Plane) -> "_Difference":
        colours = in_one_light(ours, theirs, both)
        bands = (texture.blur(each.shade, 0.5) - texture.blur(each.shade, 3) for each in colours)
        likeness = texture.likeness(next(bands), next(bands), both, 7)
        changed = _changed(colours, likeness, both)
        grains = [cv2.blur(np.abs(each.shade - texture.blur(each.shade, 2)), (3, 3)) for each in colours]
        labels, parts = cv2.connectedComponents(changed.view(np.uint8))[1], []
        for number, tight in enumerate(find_objects(labels), 1):
            rows, columns = (slice(max(0, each.start - 18), each.stop + 18) for each in tight)
            box = rows, columns
            inside = labels[box] == number
            if inside.sum() < MIN_PART_PX:
                continue
            around = _grown(inside, 9) & ~changed[box] & both[box]
            further = _grown(inside, 17) & ~_grown(changed[box], 8) & both[box]  # Clear of its own edge.
            if around.any() and further.any() and np.median(likeness[box][further]) > SAME_TEXTURE:
                steps = [_steps(each.features[box], inside, around) for each in colours]
                new_edge = [float((steps[side] > 1.5 * steps[1 - side] + 0.02).mean()) for side in (0, 1)]
                is_blank = [
                    np.median(g[box][inside]) < BLANK * np.percentile(g[box][around], 30) for g in grains
                ]
                parts.append(
                    _Part(
                        box, inside, [new_edge[s] >= NEW_EDGE_SHARE and not is_blank[1 - s] for s in (0, 1)]
                    )
                )
        return cls(colours, likeness, changed, parts)

    def spread(self, near: Plane) -> Plane:
        """What has appeared within an outline of the first photo."""
        found = np.zeros_like(near)
        for part in self.parts:
            if near[part.box][part.inside].mean() >= INSIDE_SHARE and part.appeared[0]:
                found[part.box] |= part.inside & near[part.box]
        return found

    def alike(self, patch: Plane, near: Plane, *, side: int) -> Plane:
        """Changes that touch a patch, and in one of the photos have the colour of its rust."""
        found = np.zeros_like(near)
        is_now, was = (self._from_rust(patch, side, each) for each in (side, 1 - side))
        close = cv2.distanceTransform((~near).view(np.uint8), cv2.DIST_L2, 3) < 0.15 * math.sqrt(near.sum())
        for part in self.parts:
            if near[part.box][part.inside].any() and part.appeared[side] and part.inside.sum() < patch.sum():
                # A thin band is blurred with what lies beside it, and only comes nearer to the rust.
                is_band = close[part.box][part.inside].mean() > BAND_SHARE
                now, then = (np.median(each[part.box][part.inside]) for each in (is_now, was))
                if now < min(SAME_COLOUR * (1 + 2 * is_band), NEARER * then):
                    found[part.box] |= part.inside
        return found

    def is_rust(self, patch: Plane, *, side: int) -> Plane:
        """Of what has changed. Rust that only looks different is no growth."""
        return self._from_rust(patch, side, side) < SAME_COLOUR / 2

    def _from_rust(self, patch: Plane, of_side: int, in_side: int) -> Plane:
        """For what has changed, how far its colour is from that of the redder half of a patch."""
        distances, source = np.full(patch.shape, np.inf), self.colours[of_side]
        if patch.sum() >= 30:
            rust = source.features[patch & (source.hue[..., 0] >= np.median(source.hue[..., 0][patch]))]
            palette = KDTree(rust[:: 1 + len(rust) // 400])
            distances[self.changed] = palette.query(self.colours[in_side].features[self.changed], [5])[0][
                :, 0
            ]
        return distances


def _changed(colours: tuple[Colours, Colours], likeness: Plane, both: Plane) -> Plane:
    """Light alone changes colours, but leaves the surface's pattern, except along a shadow's edge."""
    change = np.dstack([colours[0].shade - colours[1].shade, colours[0].hue - colours[1].hue])
    # Beside an edge, a pixel's misalignment or another blur changes the colour too.
    edges = (
        cv2.morphologyEx(np.dstack([each.shade, each.hue]), cv2.MORPH_GRADIENT, _disc(2)) for each in colours
    )
    spread = CLEAR * 1.48 * np.median(np.abs(change[both][:, 1:]), axis=0)
    least = np.r_[LEAST_SHADE, np.maximum(LEAST_HUE, spread)] + EDGE_SLACK * np.minimum(*edges)
    # A shadow's edge is a step in the change. A band stands out from both its sides, and a patch is broad.
    square = np.ones((BROAD_PX * 2 + 1,) * 2, np.uint8)
    band = np.maximum(
        *(cv2.morphologyEx(change, each, square) for each in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    )
    is_unlike = likeness < CHANGED_TEXTURE
    is_broad = _grown(cv2.morphologyEx(is_unlike.view(np.uint8), cv2.MORPH_OPEN, _disc(BROAD_PX)) > 0, 3)
    height = (np.where(is_broad[..., None], np.abs(change), np.minimum(np.abs(change), band)) / least).max(
        axis=2
    )
    changed = both & (height > 1) & (is_unlike | (height > 2.5))
    changed &= np.maximum(colours[0].shade, colours[1].shade) > BLACK
    # Smoothing has spread each change, whose true edge is at half its height.
    size = np.linalg.norm(colours[0].features - colours[1].features, axis=2)
    smooth = cv2.blur(size, (3, 3))
    changed &= size > EDGE_HEIGHT * np.maximum(
        cv2.dilate(smooth, _disc(3)), 0.75 * cv2.dilate(smooth, square)
    )
    closed = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_CLOSE, _disc(1))
    return cv2.morphologyEx(closed, cv2.MORPH_OPEN, _disc(1)) > 0


def _steps(features: Plane, inside: Plane, around: Plane) -> Plane:
    """Along a part's boundary, how far its colour is from that just outside."""
    rim = _grown(inside, 1) & _grown(around, 2) & ~inside
    means = []
    for side in (inside, around):
        weights = side.astype(np.float32)
        means.append(
            cv2.blur(features * weights[..., None], (9, 9))[rim]
            / (cv2.blur(weights, (9, 9))[rim, None] + 1e-6)
        )
    return np.linalg.norm(means[0] - means[1], axis=1) if rim.any() else np.zeros(1)


def _disc(radius: int) -> Plane:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def _grown(marked: Plane, radius: int) -> Plane:
    return cv2.dilate(marked.view(np.uint8), _disc(radius)) > 0
