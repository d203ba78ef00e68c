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
EDGE_HEIGHT = 0.45
SAME_COLOUR, NEARER, BAND_SHARE = 0.09, 0.75, 0.8
AREA_ERROR, MIN_AREA_PX = 0.03, 40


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
    is_rust = finding.kind in (Kind.CORROSION, Kind.EXPOSED_REBAR)
    unit, near = finding.area_px / int(whole.sum()), _grown(whole, OUTLINE_SLACK_PX)

    def total(marked: Plane) -> float:
        return unit * int(marked.sum())

    unchanged = patch & ~difference.changed
    evidence.framed = total(patch)
    evidence.present = total(unchanged & ((difference.likeness > SAME_TEXTURE) | (support > 0.5)))
    within_outline = difference.spread(near, side=0, is_rust=is_rust)
    evidence.absent = total(within_outline)
    evidence.gone = total(within_outline & patch) if support[both].mean() > 0.25 else 0
    further = difference.alike(unchanged, near, side=0 if is_later else 1) if is_rust else np.zeros_like(near)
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
        likeness = texture.likeness(
            *(texture.blur(each.shade, 0.5) - texture.blur(each.shade, 3) for each in colours), both, 7
        )
        change = np.abs(colours[0].hue - colours[1].hue)
        # Beside an edge, a pixel's misalignment or another blur changes the colour too.
        slack = 0.3 * np.minimum(
            *(cv2.morphologyEx(each.hue, cv2.MORPH_GRADIENT, _disc(2)) for each in colours)
        )
        least = np.maximum(LEAST_HUE, CLEAR * 1.48 * np.median(change[both], axis=0)) + slack
        is_recoloured = (change > least).any(axis=2)
        is_reshaded = np.abs(colours[0].shade - colours[1].shade) > LEAST_SHADE
        # Light alone changes colours, but leaves the surface's pattern.
        changed = (is_recoloured & (likeness < CHANGED_TEXTURE)) | (is_reshaded & (likeness < SAME_TEXTURE))
        changed |= (change > 2.5 * least).any(axis=2) & _grown(changed, 3)
        # Smoothing has spread each change, whose true edge is at half its height.
        height = np.linalg.norm(colours[0].features - colours[1].features, axis=2)
        changed &= height > EDGE_HEIGHT * cv2.dilate(cv2.blur(height, (3, 3)), _disc(3))
        changed = cv2.morphologyEx((changed & both).view(np.uint8), cv2.MORPH_CLOSE, _disc(1))
        changed = cv2.morphologyEx(changed, cv2.MORPH_OPEN, _disc(1)) > 0
        grains = [cv2.blur(np.abs(each.shade - texture.blur(each.shade, 2)), (3, 3)) for each in colours]
        labels, parts = cv2.connectedComponents(changed.view(np.uint8))[1], []
        for number, tight in enumerate(find_objects(labels), 1):
            rows, columns = (slice(max(0, each.start - 10), each.stop + 10) for each in tight)
            box = rows, columns
            inside = labels[box] == number
            around = _grown(inside, 9) & ~changed[box] & both[box]
            if inside.sum() >= 12 and around.any() and np.median(likeness[box][around]) > SAME_TEXTURE:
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

    def spread(self, near: Plane, *, side: int, is_rust: bool) -> Plane:
        """Changes within an outline."""
        found = np.zeros_like(near)
        for part in self.parts:
            if near[part.box][part.inside].mean() >= INSIDE_SHARE and part.appeared[side]:
                found[part.box] |= part.inside & near[part.box]
        return found

    def alike(self, patch: Plane, near: Plane, *, side: int) -> Plane:
        """Changes that touch a patch, and in one of the photos have the colour of its rust."""
        found, now, then = np.zeros_like(near), self.colours[side], self.colours[1 - side]
        if patch.sum() < 30:
            return found
        rust = now.features[patch & (now.hue[..., 0] >= np.median(now.hue[..., 0][patch]))]
        close = cv2.distanceTransform((~near).view(np.uint8), cv2.DIST_L2, 3) < 0.15 * math.sqrt(near.sum())
        palette = KDTree(rust[:: 1 + len(rust) // 400])
        for part in self.parts:
            if near[part.box][part.inside].any() and part.appeared[side] and part.inside.sum() < patch.sum():
                is_now, was = (
                    palette.query(each.features[part.box][part.inside], [min(5, palette.n)])[0][:, 0]
                    for each in (now, then)
                )
                # A thin band is blurred with what lies beside it, and only comes nearer to the rust.
                is_band = close[part.box][part.inside].mean() > BAND_SHARE
                if np.median(is_now) < min(SAME_COLOUR * (1 + 2 * is_band), NEARER * np.median(was)):
                    found[part.box] |= part.inside
        return found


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
