"""A frame's road area with its cracks drawn on, and a film of such frames."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ImageColor

from ml.arrays import Rgb
from ml.errors import InputError
from ml.pavement.area import RoadArea
from ml.pavement.kinds import COLOURS
from ml.photo import resize

FILM_SIZE, CAPTION_PX, FILM_RATE = (1280, 544), 56, 4
CRACK_COLOUR = (255, 64, 160)


def with_cracks(road: Rgb, area: RoadArea, cracks: list[dict[str, Any]]) -> Rgb:
    """`road` is `area.only` of the frame, at any size. The lines are faint, so that the cracks still show."""
    (start, end), drawn = area.box, road.copy()
    lines = [
        (np.array(line) - start) / (end - start) * road.shape[1::-1]
        for each in cracks
        for line in each["lines"]
    ]
    thickness = max(2, road.shape[1] // 250)
    cv2.polylines(
        drawn, [(8 * line).astype(np.int32) for line in lines], False, CRACK_COLOUR, thickness, cv2.LINE_AA, 3
    )
    return cv2.addWeighted(road, 0.55, drawn, 0.45, 0)


class Film:
    def __init__(self, path: Path) -> None:
        self._writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), FILM_RATE, FILM_SIZE)
        if not self._writer.isOpened():
            raise InputError(f"{path} cannot be written. Name an .mp4 file in a folder that exists.")

    def add(
        self, road: Rgb, area: RoadArea, cracks: list[dict[str, Any]], kind: str | None, caption: str
    ) -> None:
        canvas, room = np.full((*FILM_SIZE[::-1], 3), 32, np.uint8), np.subtract(FILM_SIZE, (0, CAPTION_PX))
        size = (min(room / road.shape[1::-1]) * np.array(road.shape[1::-1])).astype(int).clip(1)
        left, top = (room - size) // 2
        if kind:  # Where it saw no road, there may be a person or a number plate.
            canvas[top : top + size[1], left : left + size[0]] = with_cracks(
                resize(road, *size), area, cracks
            )
        canvas[-CAPTION_PX:, :CAPTION_PX] = ImageColor.getrgb(COLOURS.get(kind or "", "#202020"))
        origin = (CAPTION_PX + 16, FILM_SIZE[1] - 18)
        cv2.putText(canvas, caption, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 255, 255), 2, cv2.LINE_AA)
        self._writer.write(cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
