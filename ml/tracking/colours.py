"""Two views of a surface, as if in one light and from one camera."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.tracking import texture

SHADE_SAY = 0.4  # Against hue, in telling two colours apart: a shadow changes it.
DARK_OFFSET = 20  # Near black, hue is noise.


@dataclass(frozen=True)
class Colours:
    shade: Plane  # The logarithm of grey.
    hue: Plane  # Red against blue and green, and green against blue.

    @cached_property
    def features(self) -> Plane:
        return np.dstack([SHADE_SAY * self.shade, self.hue])


def in_one_light(ours: Rgb, theirs: Rgb, both: Plane) -> tuple[Colours, Colours]:
    lights = [texture.blur(each.astype(np.float32), 1.0) for each in (ours, theirs)]
    lights[1] = _graded(lights[1], lights[0], both)
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) + 4 for each in lights]
    # Hues are read at the darker photo's level, where a shadow cannot have changed them.
    levels = [texture.blur(grey, 2.0) for grey in greys]
    colours = []
    for light, grey, level in zip(lights, greys, levels, strict=True):
        red, green, blue = cv2.split(np.log(light * (np.minimum(*levels) / level)[..., None] + DARK_OFFSET))
        colours.append(Colours(np.log(grey + 8), cv2.merge([red - 0.65 * blue - 0.35 * green, green - blue])))
    return colours[0], Colours(colours[1].shade, _saturated(colours[1].hue, colours[0].hue, both))


def _graded(theirs: Rgb, ours: Rgb, both: Plane) -> Rgb:
    """With our exposure, white balance and tone curve."""
    x, y = (np.log(each + 8) for each in (theirs, ours))
    gain, bias = _robust_line(x[both][::5], y[both][::5])
    return (np.exp(gain * x + bias) - 8).clip(0).astype(np.float32)


def _saturated(theirs: Plane, ours: Plane, both: Plane) -> Plane:
    gain, bias = _robust_line(theirs[both][::5], ours[both][::5])
    return (gain * theirs + bias).astype(np.float32)


def _robust_line(x: Plane, y: Plane) -> tuple[float, Plane]:
    """One gain, and a bias for each column, that what has really changed has no say in."""
    gain, bias = 1.0, np.median(y - x, axis=0)
    for _ in range(6):
        misfit = np.linalg.norm(y - gain * x - bias, axis=1)
        weights = 1 / (1 + (misfit / (2 * np.median(misfit) + 0.005)) ** 2) ** 2
        mean_x, mean_y = (np.average(each, axis=0, weights=weights) for each in (x, y))
        spread_x, spread_y = (weights @ (each**2).sum(axis=1) for each in (x - mean_x, y - mean_y))
        prior = 0.001 * weights.sum()
        gain = float(np.clip(np.sqrt((spread_y + prior) / (spread_x + prior)), 0.6, 1.7))
        bias = mean_y - gain * mean_x
    return gain, bias
