"""Taking a file into a survey."""

import hashlib
import sys
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage

from inspection import pictures
from inspection.analysing import queue_analysis
from inspection.calibrating import calibrate
from inspection.models import Photo, RejectedFile, State, Survey
from inspection.summary import changing
from ml.errors import InputError
from ml.photo import read_photo
from ml.scale import Scale


def add_photo(
    survey: Survey, file: "File[bytes]", user: Any, scale: Scale | None = None
) -> tuple[Photo, bool]:
    """Check, store and queue a photo; False with it means that the survey already had those bytes.

    An unreadable file raises `InputError`, and stays listed on the survey with the reason.
    """
    name, sha256 = file.name or "photo", _sha256(file)
    try:
        with pictures.decoding_slots:
            # Decoded to the end, since only that shows a truncated file.
            decoded = read_photo(file, max_side_px=pictures.COPIES["thumbnail"][0])
    except InputError as error:
        with changing(survey.structure_id):
            RejectedFile.objects.get_or_create(
                survey=survey, name=name, sha256=sha256, size=file.size, defaults={"reason": str(error)}
            )
        raise
    stored = pictures.original_name(sha256)
    if not default_storage.exists(stored):
        # A large upload is a temporary file, which storage would move; it is read again below.
        default_storage.save(stored, File(file.file))
        pictures.store_copy(sha256, decoded, "thumbnail")

    metadata = decoded.metadata
    details = {
        "name": name,
        "file": stored,
        "width": decoded.width,
        "height": decoded.height,
        "taken_at": metadata.taken_at and metadata.taken_at.isoformat(),
        "latitude": metadata.latitude,
        "longitude": metadata.longitude,
        "focal_length_px": metadata.focal_length_px,
        "uploaded_by": user,
    }
    with changing(survey.structure_id):
        # Cameras reuse names, so this replaces only a file that was the beginning of this very one.
        for rejected in RejectedFile.objects.filter(survey=survey, name=name, size__gt=0):
            if _sha256(file, rejected.size) == rejected.sha256:
                rejected.delete()
        photo, added = Photo.objects.get_or_create(survey=survey, sha256=sha256, defaults=details)
        if photo.archived_at:
            photo.archived_at, added = None, True
            photo.save(update_fields=["archived_at"])
        if scale and (added or not photo.calibration):
            calibrate(photo, scale, user)
        if photo.analysis is None or photo.analysis.state == State.FAILED:
            queue_analysis(photo)
    return photo, added


def _sha256(file: "File[bytes]", length: int = sys.maxsize) -> str:
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(min(length, 2**20)):
        digest.update(chunk)
        length -= len(chunk)
    return digest.hexdigest()
