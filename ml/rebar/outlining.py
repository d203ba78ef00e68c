"""The outline of one end's sound steel, from crops in which it has the size that the network knows best."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from scipy.special import expit
from skimage.measure import find_contours

from ml.arrays import Plane, Points
from ml.engines import Engine
from ml.rebar.views import CORE_SHARE, CROP_PX, Place, Pyramid

MAX_CROPS = 4
SETTLED = 0.06  # Of the span: a crop that would move less than this is good enough.
LEAST_STEEL_PX = 600  # In a crop, where an end has about 13,000.
LEAST_HOLE_SHARE = 0.002
SLIT_PX, LEAST_SLIT_AREA_PX = 11, 12
SURELY_NO_STEEL = 0.1  # A chance.
TURNS = 4
_MIDDLE = np.s_[CROP_PX // 4 : -CROP_PX // 4, CROP_PX // 4 : -CROP_PX // 4]


@dataclass(frozen=True)
class Trace:
    rings: list[Points]  # In the picture's pixels: the outer one, and then any enclosed pits.
    step_px: float  # Of the picture, for each pixel of the crop.
    likeness: float  # The chance that this is a bar's end at all.
    doubt: float  # The area that may or may not be steel, as a share of the steel's.

    @property
    def span_px(self) -> float:
        return Place.of(self.rings[0]).span_px


def settle(engine: Engine, pyramid: Pyramid, place: Place) -> Place | None:
    """Crop, outline, and crop again round the outline. None where no steel is found."""
    for _ in range(MAX_CROPS):
        view = pyramid.crop(place)
        steel = _largest(engine.logits(view.pixels)[1] > 0)
        if np.count_nonzero(steel) < LEAST_STEEL_PX:
            return None
        left, top, width, height = cv2.boundingRect(steel.view(np.uint8))
        corners = np.array([(left, top), (left + width, top + height)]) - 0.5
        before, place = place, Place.of(view.to_picture(corners))
        if place.is_near(before, SETTLED):
            break
    return place


def trace(engine: Engine, pyramid: Pyramid, place: Place) -> Trace | None:
    """From the mean of four quarter turns, whose disagreement is part of the doubt."""
    view = pyramid.crop(place)
    turned = (np.ascontiguousarray(np.rot90(view.pixels, turns)) for turns in range(TURNS))
    logits = np.array([np.rot90(engine.logits(each), -turns, (1, 2)) for turns, each in enumerate(turned)])
    cores, chances = expit(logits).mean(axis=0)
    steel = _largest(chances > 0.5)
    if (area := np.count_nonzero(steel)) < LEAST_STEEL_PX:
        return None
    marks = _marks(steel, chances)
    near = cv2.dilate((steel | marks).view(np.uint8), np.ones((3, 3), np.uint8))
    contours = find_contours(np.pad(np.maximum(chances, marks) * near, 1), 0.5)
    rings = sorted((each[:-1, ::-1] - 1 for each in contours), key=_area, reverse=True)
    rings = [view.to_picture(ring) for ring in rings if _area(ring) > LEAST_HOLE_SHARE * area]
    # A crescent's core lies partly outside it, so the surest of all the middle of the crop counts.
    likeness = float(np.sort(cores[_MIDDLE], axis=None)[-int(CORE_SHARE**2 * area / 2) :].mean())
    return Trace(rings, view.step_px, likeness, float(np.minimum(chances, 1 - chances).sum()) / area)


def _marks(steel: Plane, chances: Plane) -> Plane:
    """Holes and slits of which the network is not sure. A saw mark taken for one would be the deepest pit."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (SLIT_PX, SLIT_PX))
    gaps = binary_fill_holes(cv2.morphologyEx(steel.view(np.uint8), cv2.MORPH_CLOSE, disc)) & ~steel
    count, labels = cv2.connectedComponents(gaps.view(np.uint8), connectivity=4)
    areas = np.bincount(labels[gaps], minlength=count)
    sure = np.bincount(labels[gaps & (chances < SURELY_NO_STEEL)], minlength=count)
    return np.asarray(((areas >= LEAST_SLIT_AREA_PX) & (sure < areas / 4))[labels])


def _largest(mask: Plane) -> Plane:
    """Of the pieces that reach the middle half of the crop."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    middle = labels[_MIDDLE]
    pieces = np.flatnonzero(np.bincount(middle.ravel())[1:]) + 1
    return labels == (pieces[boxes[pieces, cv2.CC_STAT_AREA].argmax()] if len(pieces) else -1)


def _area(ring: Points) -> float:
    return cv2.contourArea(ring.astype(np.float32))
