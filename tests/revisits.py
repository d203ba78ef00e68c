"""One synthetic wall, photographed again and again as its cracks change."""

from functools import cache

import numpy as np

from ml import reshooting, synthetic
from tests.pictures import crack_path, surface

SIZE = (800, 600)
PATHS = {
    "upper": ((170, 190), (640, 150)),
    "lower": ((200, 400), (620, 450)),
    "bridge": ((400, 160), (420, 440)),
}


@cache
def wall(seed=0, **cracks):
    """Each crack by its name in `PATHS`, as the share of its path that has opened and its width."""
    pixels = surface(*SIZE[::-1], seed)
    for name, (share, width_px) in cracks.items():
        path = crack_path(*PATHS[name], seed=seed + len(name) + PATHS[name][0][0])
        pixels = synthetic.darken(
            pixels, synthetic.coverage(SIZE[::-1], path[: int(share * len(path))], width_px)
        )
    return pixels


def viewpoint(year):
    return reshooting.Viewpoint.random(np.random.default_rng(year), SIZE, most=0.2)


def again(pixels, year):
    rng = np.random.default_rng(year)
    return reshooting.degrade(
        rng, reshooting.relight(rng, viewpoint(year).shoot(pixels)[0]), most_blur_px=0.7
    )
