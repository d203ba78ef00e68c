"""Synthetic pictures of cut ends with known areas."""

import io
import math
from functools import cache

import numpy as np
import shapely
from PIL import Image

from ml.rebar.synthetic.trial import cover
from tests.pictures import encode

MM_PER_PX = 0.1


def disc(x, y, radius):
    return shapely.Point(x, y).buffer(radius, quad_segs=64)


def section_of(area_mm2, x=160, y=120):
    """A 16 mm bar with one side eaten away, until this area is left."""
    bar, low, high = disc(x, y, 80), 0, 160
    for _ in range(30):
        depth = (low + high) / 2
        steel = bar - disc(x + 170 - depth, y, 90)
        low, high = (depth, high) if steel.area * MM_PER_PX**2 > area_mm2 else (low, depth)
    return steel


def drawn(steels, size=(320, 240), bench=(40, 70, 110)):
    """Each with saw marks, in a ring of rust."""
    shape = size[::-1]
    pixels = np.full((*shape, 3), bench, np.float32)
    rows, columns = np.indices(shape)
    face = (185 + 9 * np.sin((rows + 2 * columns) / 3))[..., None] + np.array([0, 2, 6])
    for steel in steels:
        rust = shapely.minimum_bounding_circle(steel).buffer(0.04 * math.sqrt(steel.area))
        for part, paint in ((rust, np.array([110, 56, 30])), (steel, face)):
            pixels += (paint - pixels) * cover(part, shape)[..., None]
    return (pixels + np.random.default_rng(0).normal(0, 2, (*shape, 1))).clip(0, 255).astype(np.uint8)


@cache
def photo_of(area_mm2):
    return encode(drawn([section_of(area_mm2)]))


@cache
def scan_of(*areas_mm2):
    """Two to a row, at 254 dpi, which the file states."""
    steels = [
        section_of(area, 130 + 220 * (i % 2), 120 + 220 * (i // 2) + 9 * (i % 2))
        for i, area in enumerate(areas_mm2)
    ]
    return encode(drawn(steels, (480, 470), (245, 245, 242)), "PNG", dpi=(254, 254))


def pages_of(*areas_mm2, is_thumbnail=False):
    """A TIFF with one end on each page."""
    first, *others = (Image.fromarray(drawn([section_of(area)])) for area in areas_mm2)
    for page in others:
        page.encoderinfo = {"tiffinfo": {254: int(is_thumbnail)}}
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return file.getvalue()


def ring_of(shape):
    return shapely.get_coordinates(shape.exterior)[:-1].tolist()


def empty_bench():
    return encode(drawn([]))


def cut_off():
    return encode(drawn([disc(50, 120, 80)]))
