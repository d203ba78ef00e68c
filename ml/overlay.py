"""Findings drawn on a photo, for `soffit analyze` and the report."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import ImageColor

from ml.arrays import Rgb
from ml.finding import Finding

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 3


def draw(pixels: Rgb, findings: Sequence[Finding], labels: Sequence[str], zoom: float, viewed_px: int) -> Rgb:
    """Outline each finding, leaving the defect itself visible. `labels` may be empty.

    `pixels` is the photo times `zoom`. Lines and text are sized for showing it `viewed_px` across.
    """
    canvas = pixels.copy()
    unit = max(1.0, max(canvas.shape[:2]) / viewed_px)
    for finding in findings:
        rings = [((np.array(ring) + 0.5) * zoom - 0.5) * 2**_SUBPIXEL_BITS for ring in finding.outline]
        colour = ImageColor.getrgb(finding.kind.colour)
        thickness = round(unit * (1 if finding.centre_lines else 2))
        cv2.polylines(
            canvas, [r.astype(np.int32) for r in rings], True, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
        )
    taken = np.zeros(canvas.shape[:2], bool)
    for finding, label in zip(findings, labels, strict=False):
        _label(canvas, taken, label, np.array(finding.max_width_at or finding.outline[0][0]) * zoom, unit)
    return canvas


def _label(canvas: Rgb, taken: Rgb, text: str, at: Rgb, unit: float) -> None:
    """Put the text beside `at`, on whichever side is still free."""
    (text_width, text_height), _ = cv2.getTextSize(text, _FONT, 0.55 * unit, round(unit))
    pad, gap = round(4 * unit), 12 * unit
    size = np.array([text_width, text_height]) + 2 * pad
    furthest = np.maximum(np.array(canvas.shape[1::-1]) - size, 0)
    corners = [
        (at + np.array(side) * (gap * reach + size / 2) - size / 2).clip(0, furthest).astype(int)
        for reach in (1, 4)
        for side in ((1, -1), (1, 1), (-1, -1), (-1, 1))
    ]
    places = [np.s_[top : top + size[1], left : left + size[0]] for left, top in corners]
    best = int(np.argmin([np.count_nonzero(taken[place]) for place in places]))
    left, top = corners[best].tolist()
    nearest = at.clip(corners[best], corners[best] + size)
    cv2.line(
        canvas,
        at.astype(int).tolist(),
        nearest.astype(int).tolist(),
        (255, 255, 255),
        round(unit),
        cv2.LINE_AA,
    )
    taken[places[best]] = True
    canvas[places[best]] //= 4
    cv2.putText(
        canvas,
        text,
        (left + pad, top + pad + text_height),
        _FONT,
        0.55 * unit,
        (255, 255, 255),
        round(unit),
        cv2.LINE_AA,
    )
