"""A photo's stored files: the original, and upright JPEG copies that any browser can show."""

import threading
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from inspection.models import Finding, Photo
from ml import photo as decoding
from ml.errors import InputError
from ml.overlay import draw

# The longest side and the JPEG quality.
COPIES = {"thumbnail": (560, 90), "preview": (1600, 85)}

# The web server has many threads, and one large photo can take gigabytes to decode.
decoding_slots = threading.BoundedSemaphore(2)


def original_name(sha256: str) -> str:
    return f"photos/{sha256[:2]}/{sha256}"


def read_original(photo: Photo, max_side_px: int | None = None) -> decoding.Photo:
    try:
        with default_storage.open(original_name(photo.sha256)) as file:
            return decoding.read_photo(file, max_side_px=max_side_px)
    except FileNotFoundError as error:
        raise InputError("The stored photo is missing. Upload it again.") from error


def store_copy(sha256: str, decoded: decoding.Photo, size: str) -> None:
    side_px, quality = COPIES[size]
    jpeg = decoding.to_jpeg(decoding.shrink(decoded.pixels, side_px), quality)
    default_storage.save(_copy_name(sha256, size), ContentFile(jpeg))


def open_copy(photo: Photo, size: str) -> IO[bytes]:
    """Made on first use, so copies can be deleted at any time to free space."""
    name = _copy_name(photo.sha256, size)
    if not default_storage.exists(name):
        with decoding_slots:
            store_copy(photo.sha256, read_original(photo, COPIES[size][0]), size)
    return default_storage.open(name)


def annotated(photo: Photo, findings: QuerySet[Finding], size: str, side_px: int | None = None) -> bytes:
    """A JPEG of a copy with the findings outlined, and labelled unless it is a thumbnail."""
    with open_copy(photo, size) as file:
        pixels = decoding.read_photo(file, max_side_px=side_px).pixels
    rows = findings.select_related("defect")
    labels = [] if size == "thumbnail" else [row.defect.label for row in rows]
    return decoding.to_jpeg(
        draw(pixels, [row.in_pixels() for row in rows], labels, pixels.shape[1] / photo.width, viewed_px=900),
        82,
    )


def _copy_name(sha256: str, size: str) -> str:
    return f"copies/{sha256[:2]}/{sha256}-{size}.jpg"
