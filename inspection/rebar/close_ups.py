"""The square of a picture round one end, with no outline, which pages and PDFs draw over."""

from dataclasses import dataclass

import cv2
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.models import Photo
from inspection.pictures import decoding_slots, read_original
from inspection.rebar.models import Section
from ml.arrays import Rgb
from ml.photo import resize, to_jpeg
from ml.rebar.views import Place

SIDE_PX = 560
END_SHARE = 0.72


@dataclass(frozen=True)
class CloseUp:
    sha256: str
    left: int
    top: int
    side: int

    @classmethod
    def of(cls, section: Section) -> "CloseUp":
        place = Place.of(np.vstack(section.outline))
        side = round(place.span_px / END_SHARE) + 1
        left, top = (place.centre - side / 2).round().astype(int).tolist()
        return cls(section.picture.sha256, left, top, side)

    @property
    def name(self) -> str:
        return f"copies/{self.sha256[:2]}/{self.sha256}-end-{self.left}-{self.top}-{self.side}.jpg"

    def store(self, pixels: Rgb) -> None:
        shift = np.array([[1.0, 0, -self.left], [0, 1, -self.top]])
        size = (self.side, self.side)
        square = cv2.warpAffine(pixels, shift, size, flags=cv2.INTER_NEAREST, borderValue=(27, 36, 48))
        default_storage.save(self.name, ContentFile(to_jpeg(resize(square, SIDE_PX, SIDE_PX))))

    def jpeg(self) -> bytes:
        """The worker makes those of the ends that it finds. Any other is made on first use."""
        if not default_storage.exists(self.name):
            with decoding_slots:
                self.store(read_original(Photo(sha256=self.sha256)).pixels)
        with default_storage.open(self.name) as file:
            return file.read()
