"""The line of a road or tunnel: parts, each a list of [longitude, latitude], as in a MultiLineString."""

import math
from itertools import pairwise
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError

Parts: TypeAlias = list[list[list[float]]]

MAX_POINTS = 200_000


def checked(parts: Any) -> Parts:
    """A line from outside, with anything after longitude and latitude dropped."""
    try:
        line = [[[float(x), float(y)] for x, y, *_ in part] for part in parts]
    except (TypeError, ValueError, OverflowError):
        line = []
    if not line or any(len(part) < 2 for part in line):
        raise ValidationError("A line is a list of parts, each with two or more [longitude, latitude].")
    if sum(map(len, line)) > MAX_POINTS:
        raise ValidationError(f"A line may have up to {MAX_POINTS:,} points.")
    if not all(abs(x) <= 180 and abs(y) <= 90 for part in line for x, y in part):
        raise ValidationError("A line's points must be longitude and latitude in degrees.")
    return line


def shifted(parts: Parts, east: float, north: float) -> Parts:
    return checked([[[round(x + east, 7), round(y + north, 7)] for x, y in part] for part in parts])


def bounds(parts: Parts) -> list[float]:
    """West, south, east, north."""
    xs, ys = zip(*(point for part in parts for point in part), strict=True)
    return [min(xs), min(ys), max(xs), max(ys)]


def middle(parts: Parts) -> list[float]:
    """The point halfway along it, where its pin stands."""
    squeeze = math.cos(math.radians(parts[0][0][1]))
    steps = [(a, b) for part in parts for a, b in pairwise(part) if abs(b[0] - a[0]) <= 180]
    lengths = [math.hypot((b[0] - a[0]) * squeeze, b[1] - a[1]) for a, b in steps]
    left = sum(lengths) / 2
    for (a, b), length in zip(steps, lengths, strict=True):
        if length and length >= left:
            return [round(start + (end - start) * left / length, 7) for start, end in zip(a, b, strict=True)]
        left -= length
    return parts[0][0]
