"""Synthetic second visits: the same picture from another spot, in other light, with another camera."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.arrays import Plane, Points, Rgb
from ml.synthetic import smooth_noise
from ml.tracking.alignment import project


@dataclass(frozen=True)
class Viewpoint:
    to_original: Plane
    size: tuple[int, int]
    distortion: float  # How far the lens moves a corner, as a share of its distance from the middle.

    @classmethod
    def random(cls, rng: Generator, size: tuple[int, int], *, most: float = 1) -> "Viewpoint":
        """At `most` 1: up to 25 degrees of tilt, any rotation, and a scale from 0.7 to 1.4."""
        tilt, axis = np.radians(25 * most) * rng.random(), rng.uniform(0, 2 * np.pi)
        turned = cv2.Rodrigues(np.array([0, 0, most * rng.uniform(-np.pi, np.pi)]))[0]
        pose = turned @ cv2.Rodrigues(tilt * np.array([np.cos(axis), np.sin(axis), 0]))[0]
        focal_px, middle = 0.8 * max(size), np.array(size) / 2
        pose[:, 2] = 0, 0, focal_px / np.exp(most * rng.uniform(np.log(0.7), np.log(1.4)))
        camera = np.array([[focal_px, 0, middle[0]], [0, focal_px, middle[1]], [0, 0, 1]])
        aim = np.eye(3)
        aim[:2, 2] = -middle * (1 + rng.uniform(-0.1, 0.1, 2))
        return cls(np.linalg.inv(camera @ pose @ aim), size, most * rng.uniform(-0.04, 0.04))

    def original(self, points: Points) -> Points:
        middle = np.array(self.size) / 2
        reach = ((points - middle) ** 2).sum(axis=1, keepdims=True) / (middle @ middle)
        return project(self.to_original, middle + (points - middle) * (1 + self.distortion * reach))

    def seen(self, points: Points) -> Points:
        middle, flat = np.array(self.size) / 2, project(np.linalg.inv(self.to_original), points)
        found = flat
        for _ in range(5):
            reach = (((found - middle) ** 2).sum(axis=1, keepdims=True) / (middle @ middle)).clip(0, 2)
            found = middle + (flat - middle) / (1 + self.distortion * reach)
        return found

    def shoot(self, pixels: Rgb) -> tuple[Rgb, Plane]:
        """The picture, and where it shows the original. Beyond that lies a plain background."""
        width, height = self.size
        places = np.mgrid[: height // 8 + 3, : width // 8 + 3][::-1].transpose(1, 2, 0) * 8 - 4.5
        coarse = self.original(places.reshape(-1, 2)).reshape(places.shape).astype(np.float32)
        maps = np.ascontiguousarray(cv2.resize(coarse, None, fx=8, fy=8)[8 : 8 + height, 8 : 8 + width])
        shot = cv2.remap(pixels, maps, None, cv2.INTER_CUBIC, borderValue=cv2.mean(pixels))
        return shot, ((maps >= 0) & (maps <= np.array(pixels.shape[1::-1]) - 1)).all(axis=2)


def relight(rng: Generator, pixels: Rgb) -> Rgb:
    """Another exposure, tone curve and white balance, uneven light, and a bluish shadow with an edge."""
    height, width = pixels.shape[:2]
    side = max(height, width)
    shadow = (smooth_noise(rng, height, width, side / 2) - rng.uniform(0.2, 1)) * side / rng.uniform(4, 40)
    shade = shadow.clip(0, 1)[..., None] * rng.uniform(0.15, 0.5) * np.array([1.05, 1, 0.9], np.float32)
    light = (1 + 0.1 * smooth_noise(rng, height, width, side))[..., None] * (1 - shade)
    levels = (np.arange(256)[:, None] / 255) ** np.exp(rng.uniform(-0.22, 0.22)) * 255
    levels = levels * rng.uniform(0.75, 1.1) * rng.uniform(0.92, 1.08, 3)
    return (cv2.LUT(pixels, levels.astype(np.float32)[:, None]) * light).clip(0, 255).astype(np.uint8)


def occlude(rng: Generator, pixels: Rgb) -> tuple[Rgb, Plane]:
    """Something of any colour in front of 2 to 10% of the picture, and where it is."""
    height, width = pixels.shape[:2]
    area_px, slimness = rng.uniform(0.02, 0.1) * height * width, rng.uniform(1, 4)
    sides = np.sqrt([area_px * slimness, area_px / slimness])
    corners = cv2.boxPoints((tuple(rng.random(2) * (width, height)), tuple(sides), rng.uniform(0, 180)))
    hidden = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners.astype(np.int32)], 1) > 0
    grain = rng.uniform(0, 10) * smooth_noise(rng, height, width, rng.uniform(3, 20))[hidden]
    covered = pixels.copy()
    covered[hidden] = (rng.uniform(50, 190) + rng.uniform(-35, 35, 3) + grain[:, None]).clip(0, 255)
    return covered, hidden


def degrade(rng: Generator, pixels: Rgb, *, most_blur_px: float = 1.2) -> Rgb:
    """Blur, sensor noise and JPEG."""
    soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.2, most_blur_px))
    noise = rng.uniform(0.5, 2.5) * rng.standard_normal(pixels.shape[:2], np.float32)[..., None]
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 96))]
    stored = cv2.imencode(".jpg", (soft + noise + 0.5).clip(0, 255).astype(np.uint8)[..., ::-1], quality)[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR_RGB))
