"""Slices on a scan that the network passed over. The most corroded is the likeliest, and it governs."""

import cv2
import numpy as np
import shapely

from ml.arrays import Rgb
from ml.photo import shrink
from ml.shapes import Shape

SIDE_PX = 600
STANDS_OUT = 30  # In levels, from the background.
PLAIN_SHARE = 0.5  # Of the picture. On any other background, much would stand out that is no slice.
AREA_SHARES = (0.08, 2.5)  # Of the things in which ends were found.
LEAST_ROUNDNESS = 0.4  # Against its bounding circle. A ruler is less round, and a half moon more.


def leftovers(pixels: Rgb, found: list[Shape]) -> list[Shape]:
    """Things on a plain background that are like those with an end in them, and have none."""
    small = cv2.GaussianBlur(shrink(pixels, SIDE_PX), (0, 0), 1)
    zoom = pixels.shape[1] / small.shape[1]
    stands_out = np.abs(small - np.median(small[::4, ::4], axis=(0, 1))).max(axis=2) > STANDS_OUT
    if stands_out.mean() > 1 - PLAIN_SHARE:
        return []
    contours = cv2.findContours(stands_out.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    things = [
        shapely.multipoints((contour.reshape(-1, 2) + 0.5) * zoom - 0.5).convex_hull
        for contour in contours
        if cv2.contourArea(contour) > 20
    ]
    ends = shapely.union_all(found)
    slices = [thing.area for thing in things if thing.intersects(ends)]
    if len(slices) < 2:
        return []
    least, most = np.multiply(AREA_SHARES, np.median(slices))
    frame = shapely.box(zoom, zoom, pixels.shape[1] - 1 - zoom, pixels.shape[0] - 1 - zoom)
    return [
        thing
        for thing in things
        if least < thing.area < most
        and thing.area > LEAST_ROUNDNESS * shapely.minimum_bounding_circle(thing).area
        and frame.contains(thing)
        and not thing.intersects(ends)
    ]
