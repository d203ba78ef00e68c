"""Making a defect in a real photo grow by a known amount. Each gives before, after, and where it changed."""

from typing import TypeAlias

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from ml import synthetic
from ml.arrays import Plane, Points, Rgb
from ml.finding import Finding
from ml.shapes import filled

Grown: TypeAlias = tuple[Rgb, Rgb, Points] | None


def _tip(rng: Generator, finding: Finding, length_px: float) -> Points | None:
    """That much of the longest line, from one of its ends."""
    line = np.array(max(finding.centre_lines, key=len), np.float64)[:: rng.choice([-1, 1]), :2]
    along = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    return line[along <= length_px] if along[-1] > length_px else None


def _band(shape: tuple[int, ...], line: Points, finding: Finding) -> Plane:
    thickness = round(1.5 * (finding.max_width_px or 2) + 7)
    band = cv2.polylines(
        np.zeros(shape[:2], np.uint8), [line.round().astype(np.int32)], False, 255, thickness
    )
    return cv2.GaussianBlur(band, (0, 0), 1.2) / np.float32(255)


def erased(rng: Generator, pixels: Rgb, finding: Finding) -> Grown:
    """The crack's last sixth is painted out of the earlier photo, so it grows by 20%."""
    tip = _tip(rng, finding, (finding.length_px or 0) / 6)
    if tip is None:
        return None
    return cv2.inpaint(pixels, (_band(pixels.shape, tip, finding) > 0.5).view(np.uint8), 3, 1), pixels, tip


def extended(rng: Generator, pixels: Rgb, finding: Finding) -> Grown:
    """The darkness of the crack's last fifth is copied on beyond its end."""
    tip = _tip(rng, finding, (finding.length_px or 0) / 5)
    if tip is None:
        return None
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    surface = cv2.medianBlur(grey, min(99, 2 * round(2 * (finding.max_width_px or 2)) + 11))
    darkness = (1 - grey / (surface + np.float32(1))) * _band(pixels.shape, tip, finding)
    x, y = tip[0].round()
    turned = cv2.warpAffine(darkness, np.array([[-1, 0, 2 * x], [0, -1, 2 * y]]), grey.shape[::-1])
    return pixels, (pixels * (1 - turned[..., None])).clip(0, 255).astype(np.uint8), (2 * x, 2 * y) - tip


def stretched(rng: Generator, pixels: Rgb, finding: Finding, gap_depth: float = 0) -> Grown:
    """The sides part by 1.5 px or 15%, and the gap is only as dark as the crack's middle was."""
    half_px = max(1.5, 0.15 * (finding.mean_width_px or 0)) / 2
    lines = [np.array(line, np.float64)[:, :2] for line in finding.centre_lines]
    path = np.concatenate(
        [np.linspace(line[:-1], line[1:], 8, False, axis=1).reshape(-1, 2) for line in lines]
    )
    reach = round(25 + 2 * (finding.max_width_px or 0))
    near = cv2.polylines(
        np.zeros(pixels.shape[:2], np.uint8), [e.astype(np.int32) for e in lines], 0, 1, 2 * reach
    )  # type: ignore[call-overload]
    places = np.argwhere(near)[:, ::-1]
    distance, nearest = KDTree(path).query(places)
    push = np.minimum(distance, half_px) * (2 - 2 * distance / reach).clip(0, 1) / np.maximum(distance, 1e-6)
    maps = np.mgrid[: near.shape[0], : near.shape[1]][::-1].transpose(1, 2, 0).astype(np.float32, order="C")
    maps[near > 0] = places + (path[nearest] - places) * push[:, None]
    after = cv2.remap(pixels, maps, None, cv2.INTER_CUBIC)
    gap = np.zeros(near.shape, np.float32)
    gap[near > 0] = (half_px - distance + 0.5).clip(0, 1)
    return pixels, synthetic.darken(after, gap, gap_depth), path[::8]


def opened(rng: Generator, pixels: Rgb, finding: Finding) -> Grown:
    """The same, with a gap that is dark, as an open crack's is."""
    return stretched(rng, pixels, finding, 0.6)


def spread(rng: Generator, pixels: Rgb, finding: Finding) -> Grown:
    """The patch's own rust is laid over a quarter as much sound surface, in lobes along its edge."""
    height, width = pixels.shape[:2]
    patch = shapely.contains_xy(filled(finding.outline), *np.mgrid[:height, :width][::-1])
    outwards = distance_transform_edt(~patch) * np.exp(synthetic.smooth_noise(rng, height, width, width / 4))
    redness = cv2.GaussianBlur(np.log((pixels[..., 0] + 20.0) / (pixels[..., 2] + 20.0)), (0, 0), 1.5)
    _, nearest = distance_transform_edt(
        ~(patch & (redness >= np.median(redness[patch]))), return_indices=True
    )
    rust = pixels[*nearest] * (1 + 0.08 * synthetic.smooth_noise(rng, height, width, 3))[..., None]
    sound = ~patch & (np.abs(cv2.blur(rust - pixels, (7, 7))).max(axis=2) > 25)  # Rust on rust is no growth.
    if sound.sum() < 0.5 * patch.sum():
        return None
    added = sound & (outwards <= np.quantile(outwards[sound], 0.25 * patch.sum() / sound.sum()))
    share = cv2.GaussianBlur(added.astype(np.float32), (0, 0), 0.8)[..., None]
    after = (pixels * (1 - share) + rust * share).clip(0, 255).astype(np.uint8)
    return pixels, after, np.argwhere(added)[:, ::-1].astype(np.float64)
