"""A picture's way through the worker into sections, and their figures."""

from typing import TYPE_CHECKING

from django.db.models import F
from django.utils import timezone

from inspection import jobs, tiles
from inspection.learning.loading import chosen_folders, load_finder
from inspection.learning.models import Task
from inspection.models import State
from inspection.pictures import read_original, store_copy
from inspection.rebar.close_ups import CloseUp
from inspection.rebar.models import Picture, Section
from inspection.summary import changing
from ml.errors import InputError
from ml.rebar.scales import at_the_face
from ml.rebar.section import drawing_error, measure, reading_order
from ml.scale.marker import find_marker
from ml.shapes import filled

if TYPE_CHECKING:
    from ml.rebar.ends import End

MAX_CUTS = 300  # Of one specimen.


def queue(picture: Picture) -> None:
    """Call inside `changing`."""
    picture.state, picture.attempts, picture.reason, picture.nudged_at = State.QUEUED, 0, "", timezone.now()
    picture.save(update_fields=["state", "attempts", "reason", "nudged_at"])
    jobs.nudge(picture)


def find_ends(picture: Picture) -> None:
    decoded = read_original(picture.as_photo)
    store_copy(picture.sha256, decoded, "preview")
    if decoded.width * decoded.height > tiles.AHEAD_FROM_PX:
        tiles.store(picture.as_photo, decoded.pixels)
    if marker := find_marker(decoded.pixels):  # Kept even if no end is found, since one can be drawn.
        with changing(picture.structure_id, rematch=False):
            jobs.note(picture, marker_fields=marker.as_json())
            if Picture.objects.filter(pk=picture.pk, is_scale_chosen=False).update(
                scale_fields=marker.as_json()
            ):
                refigure(Picture.objects.get(pk=picture.pk))
    finder = load_finder(*chosen_folders(picture.specimen.element.structure.portfolio_id, [Task.REBAR]))
    found = finder.find(decoded.pixels)  # Slow, so outside any transaction.
    for end in found.ends:
        CloseUp.of(Section(picture=picture, found=vars(end))).store(decoded.pixels)
    with changing(picture.structure_id, rematch=False):
        if jobs.finish(picture, model=finder.version, note=found.note):
            _record(Picture.objects.get(pk=picture.pk), found.ends)  # Afresh, for a scale set meanwhile.


def _record(picture: Picture, ends: list["End"]) -> None:
    """An end that was seen before keeps its row, and so its position, its drawn outline and its removal."""
    earlier = {section: filled(section.outline) for section in picture.sections.all()}
    position_mm = None if earlier else picture.position_mm
    for end in ends:
        shape = filled(end.outline)
        same = [
            each for each, other in earlier.items() if (shape & other).area > min(shape.area, other.area) / 2
        ]
        for section in same:
            Section.objects.filter(pk=section.pk).update(found=vars(end), version=F("version") + 1)
        if not same:
            Section.objects.create(picture=picture, found=vars(end), position_mm=position_mm)
            position_mm = None
    check_room(picture)
    refigure(picture)


def check_room(picture: Picture) -> None:
    if Section.objects.live().filter(picture__specimen=picture.specimen_id).count() > MAX_CUTS:
        raise InputError(f"A specimen holds at most {MAX_CUTS} cuts. Start another for the rest.")


def refigure(picture: Picture, only: Section | None = None) -> None:
    """After any change to its outlines, its scale or its specimen. Call inside `changing`."""
    sections = list(picture.sections.filter(archived_at=None))
    for order, index in enumerate(reading_order([each.outline for each in sections])):
        section = sections[index]
        if only in (None, section) or section.order != order:
            section.order = order
            _figure(section, picture)
            section.save(
                update_fields=["order", "problem", "figure_fields", "area_px", "area_mm2", "area_error_mm2"]
            )


def _figure(section: Section, picture: Picture) -> None:
    specimen, found = picture.specimen, section.found or {}
    section.problem, section.figure_fields = "" if section.drawn else found["problem"], None
    section.area_px = section.area_mm2 = section.area_error_mm2 = None
    if section.problem:
        return
    size, height_mm = (picture.width, picture.height), specimen.face_height_mm or 0
    try:
        scale = picture.scale and at_the_face(picture.scale, height_mm, picture.focal_length_px, size)
        # An edge that was unclear to the network is no clearer for a change to one part of it.
        error = max(drawing_error(section.drawn) if section.drawn else 0, found.get("error", 0))
        figures = measure(section.outline, error, scale, specimen.nominal)
    except InputError as refusal:
        section.problem = str(refusal)
        return
    section.figure_fields, section.area_px = vars(figures), figures.area_px
    section.area_mm2, section.area_error_mm2 = figures.area_mm2, figures.area_error_mm2
