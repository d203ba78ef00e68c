"""Whether labels were drawn on the upright photo, or on the one that its file stores."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from PIL.ExifTags import Base

from ml.arrays import Plane, Points
from ml.errors import InputError
from ml.labels.marks import Sheet, Size
from ml.metadata import read_metadata
from ml.photo import _UPRIGHT, Source, opened


@dataclass(frozen=True)
class Frame:
    """The picture that a tool showed, and the EXIF orientation that turns it upright."""

    size: Size
    orientation: int = 1

    @classmethod
    def stored(cls, photo: Source) -> "Frame":
        with opened(photo) as image:
            if image.format == "TIFF":  # Pillow gives its size as upright.
                turn = image.getexif().get(Base.Orientation, 1)
                return cls(cls(image.size, turn).upright.size, turn)
            return cls(image.size, read_metadata(image, image.size).orientation)

    @property
    def upright(self) -> "Frame":
        return Frame((self.size[1], self.size[0]) if self._steps[0] else self.size)

    def turn_points(self, points: Points) -> Points:
        swap, rows, columns = self._steps
        points = points[:, ::-1] if swap else points
        return np.where([columns, rows], np.array(self.upright.size) - 1 - points, points)

    def turn_plane(self, plane: Plane) -> Plane:
        swap, rows, columns = self._steps
        return np.ascontiguousarray(
            (plane.T if swap else plane)[:: -1 if rows else 1, :: -1 if columns else 1]
        )

    @property
    def _steps(self) -> tuple[bool, bool, bool]:
        """Whether to swap the axes, and then to reverse the rows and the columns."""
        return _UPRIGHT.get(self.orientation, (False, False, False))


def frames_of(sheets: list[Sheet], stored: list[Frame]) -> list[Frame]:
    """A square or upside-down photo tells nothing. It goes with the others, or else with its tool."""
    told = [_was_upright(sheet, frame) for sheet, frame in zip(sheets, stored, strict=True)]
    votes = Counter(told)
    usual = None if votes[True] == votes[False] else votes[True] > votes[False]
    return [
        frame.upright
        if next(each for each in (own, usual, sheet.tool_turns_photos) if each is not None)
        else frame
        for sheet, frame, own in zip(sheets, stored, told, strict=True)
    ]


def _was_upright(sheet: Sheet, stored: Frame) -> bool | None:
    upright = stored.upright
    if sheet.size not in (None, stored.size, upright.size):
        raise InputError(
            "{} labels a picture of {}x{} pixels, but {} is {}x{}. Use the photo that was labelled.".format(
                sheet.file, *sheet.size or (), sheet.photo, *upright.size
            )
        )
    if stored.size == upright.size or sheet.is_relative:
        return None
    reach = np.max(
        [(0, 0), *(part.points.max(axis=0) for mark in sheet.marks for part in mark.parts)], axis=0
    )
    fits_upright, fits_stored = ((reach <= 1.1 * np.array(each.size)).all() for each in (upright, stored))
    if fits_upright != fits_stored:
        return bool(fits_upright)
    return None if sheet.size is None else sheet.size == upright.size
