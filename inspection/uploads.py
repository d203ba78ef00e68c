"""Taking a file into a survey."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from inspection import pictures
from inspection.analysing import queue_analysis
from inspection.calibrating import calibrate
from inspection.history import editing, log, require_open
from inspection.models import Photo, RejectedFile, State, Survey
from ml import photo as decoding
from ml.errors import InputError
from ml.scale import Scale


def add_photo(
    survey: Survey, file: "File[bytes]", user: Any, scale: Scale | None = None
) -> tuple[Photo, bool]:
    """Check, store and queue a photo; False with it means that the survey already had those bytes.

    An unreadable file raises `InputError`, and stays listed on the survey with the reason.
    """
    with listed_if_refused(survey, file, user):
        details = store(file)
    with editing(survey):
        forget_beginnings(survey, file)
        photo, added = enter(survey, details, user, scale)
        if added:
            log(survey, user, f"Added {photo}.", photo)
        elif scale and not photo.calibration:
            calibrate(photo, scale, user)
            log(survey, user, f"Set the scale of {photo} to {photo.calibration}.", photo)
    return photo, added


def preview(file: "File[bytes]") -> decoding.Photo:
    """At a thumbnail's size, but decoded to the end, since only that shows a truncated file."""
    file.seek(0)
    with pictures.decoding_slots:
        return decoding.read_photo(file, max_side_px=pictures.COPIES["thumbnail"][0])


def store(file: "File[bytes]") -> dict[str, Any]:
    """Check a photo and keep its bytes. Returns the details for `enter`."""
    sha256, decoded = sha256_of(file), preview(file)
    stored = pictures.original_name(sha256)
    if not default_storage.exists(stored):
        # A large upload is a temporary file, which storage would move; it is read again afterwards.
        default_storage.save(stored, File(file.file))
        pictures.store_copy(sha256, decoded, "thumbnail")
    metadata = decoded.metadata
    return {
        "name": file.name or "photo",
        "sha256": sha256,
        "file": stored,
        "width": decoded.width,
        "height": decoded.height,
        "taken_at": metadata.taken_at and metadata.taken_at.isoformat(),
        "latitude": metadata.latitude,
        "longitude": metadata.longitude,
        "focal_length_px": metadata.focal_length_px,
        "rough_distance_m": metadata.rough_distance_m,
    }


def enter(survey: Survey, details: dict[str, Any], user: Any, scale: Scale | None) -> tuple[Photo, bool]:
    """Call inside `editing`."""
    photo, added = Photo.objects.get_or_create(
        survey=survey, sha256=details["sha256"], defaults=details | {"uploaded_by": user}
    )
    if photo.archived_at:
        photo.archived_at, added = None, True
        photo.save(update_fields=["archived_at"])
    if scale and added:
        calibrate(photo, scale, user)
    if photo.analysis is None or photo.analysis.state == State.FAILED:
        queue_analysis(photo)
    return photo, added


@contextmanager
def listed_if_refused(survey: Survey, file: "File[bytes]", user: Any) -> Iterator[None]:
    require_open(survey)
    try:
        yield
    except InputError as error:
        key = {"survey": survey, "name": file.name or "photo", "sha256": sha256_of(file), "size": file.size}
        with editing(survey):
            rejected, is_new = RejectedFile.objects.get_or_create(**key, defaults={"reason": str(error)})
            if is_new:
                log(survey, user, f"Uploaded {rejected}, which could not be read.")
        raise


def forget_beginnings(survey: Survey, file: "File[bytes]") -> None:
    """Cameras reuse names, so a file replaces only a refused one that was the beginning of this very one."""
    for rejected in RejectedFile.objects.filter(survey=survey, name=file.name, size__gt=0):
        if sha256_of(file, rejected.size) == rejected.sha256:
            rejected.delete()


def sha256_of(file: "File[bytes]", length: int = sys.maxsize) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(min(length, 2**20)):
        digest.update(chunk)
        length -= len(chunk)
    return digest.hexdigest()
