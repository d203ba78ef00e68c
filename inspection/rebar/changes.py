"""What people do to a specimen and its pictures. Pages and the API both call these."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.utils import timezone

from assets import audit
from assets.access import Role
from inspection import uploads
from inspection.history import Conflict
from inspection.models import State
from inspection.rebar.measuring import MAX_CUTS, queue, refigure
from inspection.rebar.models import Entry, Picture, Specimen
from inspection.rebar.wording import describe_scale
from inspection.summary import changing
from ml.errors import InputError
from ml.rebar.scales import stated_dpi
from ml.rebar.scans import check_is_one_page
from ml.scale import Scale

FIELDS = (
    "element",
    "name",
    "taken_on",
    "size",
    "grade",
    "spacing_mm",
    "face_height_mm",
    "mass_loss_percent",
    "notes",
    "repaired_on",
)


@contextmanager
def editing(specimen: Specimen, user: Any) -> Iterator[list[str]]:
    """`changing`, with a list for the lines of the specimen's history."""
    lines: list[str] = []
    with changing(specimen.element.structure_id, rematch=False):
        yield lines
        Entry.objects.bulk_create(Entry(specimen=specimen, made_by=user, text=line) for line in lines)
        for line in lines:
            audit.record(audit.Kind.CHANGE, line, specimen, user)


def save(specimen: Specimen, user: Any) -> Specimen:
    """Its `version` is the one that the user saw."""
    with editing(specimen, user) as history:
        stored = Specimen.objects.filter(pk=specimen.pk).first()
        if stored and (stored.version != specimen.version or stored.archived_at):
            raise Conflict("Someone has changed this specimen since you opened it.", stored.version)
        _check(specimen, stored, user)
        if not stored:
            specimen.save()
            history.append(f"Added the specimen, a {specimen.size} bar.")
        elif changed := [name for name in FIELDS if getattr(stored, name) != getattr(specimen, name)]:
            specimen.version += 1
            specimen.save()
            history.append(f"Changed {', and '.join(_change(name, stored, specimen) for name in changed)}.")
            if {"size", "face_height_mm"} & set(changed):
                for picture in specimen.pictures.filter(archived_at=None):
                    refigure(picture)
    return specimen


def _check(specimen: Specimen, stored: Specimen | None, user: Any) -> None:
    if stored and stored.element.structure_id != specimen.element.structure_id:
        raise ValidationError({"element": "Choose an element of the same structure."})
    if specimen.repaired_on != (stored and stored.repaired_on):
        specimen.element.require(user, Role.ENGINEER)
    if specimen.repaired_on and specimen.repaired_on < specimen.taken_on:
        raise ValidationError({"repaired_on": "The repair cannot come before the specimen was taken."})


def _change(name: str, before: Specimen, after: Specimen) -> str:
    if name == "notes":
        return "the notes"
    old, new = (
        "none" if getattr(each, name) in (None, "") else getattr(each, name) for each in (before, after)
    )
    return f"{name.replace('_mm', ' in mm').replace('_', ' ')} from {old} to {new}"


def archive(specimen: Specimen, user: Any, *, restore: bool = False) -> None:
    with editing(specimen, user) as history:
        Specimen.objects.filter(pk=specimen.pk).update(archived_at=None if restore else timezone.now())
        history.append("Restored the specimen." if restore else "Archived the specimen.")


def add_picture(
    specimen: Specimen, file: "File[bytes]", user: Any, scale: Scale | None, position_mm: float | None
) -> tuple[Picture, bool]:
    """False with it means that the specimen already had those bytes.

    An unreadable file raises `InputError`, and stays listed as a cut that was not measured.
    """
    try:
        check_is_one_page(file)
        stored = uploads.store(file)
    except InputError as error:
        refused = {"name": file.name, "state": State.FAILED, "reason": str(error), "position_mm": position_mm}
        with editing(specimen, user) as history:
            if _enter(specimen, uploads.sha256_of(file), refused)[1]:
                history.append(f"Uploaded {file.name}, which could not be read.")
        raise
    details = {name: stored[name] for name in ("name", "width", "height", "focal_length_px")}
    details |= {"stated_dpi": stated_dpi(file, stored["focal_length_px"]), "position_mm": position_mm}
    with editing(specimen, user) as history:
        specimen.pictures.filter(name=stored["name"], width=0).update(archived_at=timezone.now())
        picture, added = _enter(specimen, stored["sha256"], details)
        if added:
            history.append(f"Added {picture}.")
        if scale and (added or not picture.scale):
            history.append(_set_scale(picture, scale))
        if added or picture.state == State.FAILED:
            queue(picture)
    return picture, added


def _enter(specimen: Specimen, sha256: str, details: dict[str, Any]) -> tuple[Picture, bool]:
    picture, added = specimen.pictures.get_or_create(sha256=sha256, defaults=details)
    if picture.archived_at:
        picture.archived_at, picture.name, added = None, details["name"], True
        picture.save(update_fields=["archived_at", "name"])
    if specimen.pictures.filter(archived_at=None).count() > MAX_CUTS:
        raise InputError(f"A specimen holds at most {MAX_CUTS} pictures. Start another for the rest.")
    return picture, added


def remove_picture(picture: Picture, user: Any) -> None:
    with editing(picture.specimen, user) as history:
        Picture.objects.filter(pk=picture.pk).update(archived_at=timezone.now())
        history.append(f"Removed {picture}.")


def search_again(picture: Picture, user: Any) -> None:
    with editing(picture.specimen, user) as history:
        picture.refresh_from_db()
        if not picture.width:
            raise InputError(f"{picture.reason} Upload it again.")
        if not picture.is_waiting:
            queue(picture)
            history.append(f"Asked for {picture} to be measured again.")


def set_scales(specimen: Specimen, scales: dict[Picture, Scale | None], user: Any) -> None:
    with editing(specimen, user) as history:
        for picture, scale in scales.items():
            picture.refresh_from_db()
            history.append(_set_scale(picture, scale))


def _set_scale(picture: Picture, scale: Scale | None) -> str:
    picture.scale_fields, picture.is_scale_chosen = scale and scale.as_json(), True
    picture.save(update_fields=["scale_fields", "is_scale_chosen"])
    refigure(picture)
    return f"Set the scale of {picture} to {describe_scale(scale, 'metric') if scale else 'none'}."
