"""What a network sees of a window, with the camera's colour and exposure taken out."""

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.photo import resize

WINDOW_PX = 160
EQUALISED_PX = 224


def relief(grey: Plane, inside: Plane | None = None) -> Rgb:
    """For the shipped network: its fine relief. Whatever is not `inside` comes out as featureless."""
    size = (WINDOW_PX, WINDOW_PX)
    levels = np.log(resize(grey, *size).astype(np.float32) + 12)
    weight = np.ones_like(levels) if inside is None else resize(inside.astype(np.float32), *size)
    seen = weight[::2, ::2] > 0.5
    if not seen.any():
        return np.full((*size, 3), 128, np.uint8)
    # A median keeps the edges of shadows and paint in the backdrop, where a mean would ring beside them.
    backdrop = cv2.resize(cv2.medianBlur(resize(levels, WINDOW_PX // 4, WINDOW_PX // 4), 5), size)
    detail = levels - backdrop
    grain = 1.48 * np.median(np.abs(detail[::2, ::2][seen])) + 0.012
    tone = np.tanh(levels - np.median(levels[::2, ::2][seen]))
    shown = 128 + weight * (90 * np.tanh(detail / (5 * grain)) + 70 * tone)
    return cv2.merge([shown.clip(0, 255).astype(np.uint8)] * 3)


def equalised(grey: Plane, inside: Plane | None = None) -> Rgb:
    """For GoogLeNet, as published: histogram equalisation, and then a median filter."""
    if inside is not None and inside.any():
        grey = np.where(inside, grey, np.uint8(np.median(grey[inside > 0])))
    return cv2.merge([cv2.medianBlur(cv2.equalizeHist(resize(grey, EQUALISED_PX, EQUALISED_PX)), 3)] * 3)


def mean_grey(pixels: Rgb) -> Plane:
    return cv2.transform(pixels, np.full((1, 3), 1 / 3))
