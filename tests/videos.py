"""Synthetic videos of a known wall, and drone subtitles for them."""

import tempfile
from functools import cache
from pathlib import Path

import cv2

from tests.pictures import surface

HEIGHT, WIDTH, RATE = 240, 320, 10


def wall(seed=0):
    return surface(HEIGHT + 40, 1400, seed)


def view(left, seed=0):
    return wall(seed)[20 : 20 + HEIGHT, left : left + WIDTH]


def shaken(pixels):
    return cv2.blur(pixels, (9, 1))


def film(frames):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.mp4"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), RATE, (WIDTH, HEIGHT))
        for pixels in frames:
            writer.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        writer.release()
        return path.read_bytes()


@cache
def walk(seed=0, steps=40):
    return film(view(16 * step, seed) for step in range(steps))


def subtitles(seconds=5, latitude=53.8):
    """Northwards at 0.0001 degrees a second."""
    return "".join(
        f"{second + 1}\n00:00:{second:02},000 --> 00:00:{second + 1:02},000\n2026-05-04 10:00:{second:02}\n"
        f"[iso: 100] [latitude: {latitude + second / 1e4:.6f}] [longitude: -1.500000]\n\n"
        for second in range(seconds)
    ).encode()
