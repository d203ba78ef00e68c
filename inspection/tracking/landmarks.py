"""Photos' landmarks, kept in storage. They are made on first use, so they can be deleted."""

from dataclasses import replace

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.models import Photo
from inspection.pictures import open_copy
from ml import photo as decoding
from ml.tracking.features import Features, describe


def read_preview(photo: Photo) -> decoding.Photo:
    with open_copy(photo, "preview") as file:
        return replace(decoding.read_photo(file), width=photo.width, height=photo.height)


def has_features(photo: Photo) -> bool:
    return default_storage.exists(_name(photo))


def features_of(photo: Photo) -> Features:
    if not has_features(photo):
        default_storage.save(_name(photo), ContentFile(describe(read_preview(photo)).to_bytes()))
    with default_storage.open(_name(photo)) as file:
        return Features.read(file)


def _name(photo: Photo) -> str:
    return f"copies/{photo.sha256[:2]}/{photo.sha256}-landmarks.npz"
