"""Synthetic photos with known contents."""

import io
from functools import cache

import cv2
import numpy as np
from PIL import Image

from ml import synthetic
from ml.photo import read_photo


@cache
def surface(height=480, width=640, seed=0):
    return synthetic.concrete(np.random.default_rng(seed), height, width)


def crack_path(start=(60, 80), end=(580, 400), seed=0, width_px=0):
    return synthetic.crack_path(np.random.default_rng(seed), start, end, 0.18, width_px)


def cracked(width_px=3.0, path=None, background=None, seed=0):
    background = surface(seed=seed) if background is None else background
    path = crack_path(seed=seed) if path is None else path
    return synthetic.darken(background, synthetic.coverage(background.shape[:2], path, width_px))


def blurred():
    return cv2.GaussianBlur(surface(), (0, 0), 6)


def encode(pixels, format="JPEG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    buffer = io.BytesIO()
    image.save(buffer, format, **{"quality": 95, **options} if format == "JPEG" else options)
    return buffer.getvalue()


def decode(data, **options):
    return read_photo(io.BytesIO(data), **options)


def as_photo(pixels):
    return decode(encode(pixels, "PNG", compress_level=0))


def bad_files():
    """Name, content, and words from the reason that it must be given."""
    whole = encode(cracked())
    return [
        ("truncated.jpg", whole[: len(whole) // 2], "truncated"),
        ("patched.jpg", whole[: len(whole) // 4] + b"\xff\xd9", "truncated"),
        ("empty.jpg", b"", "empty"),
        ("notes.jpg", b"Pier 3, east face", "not a readable"),
    ]
