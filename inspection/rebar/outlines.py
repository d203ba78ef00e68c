"""What people do to one cut: draw it, reshape it, place it along the bar or remove it."""

from typing import Any

import shapely
from django.utils import timezone

from inspection.history import Conflict
from inspection.rebar.changes import editing
from inspection.rebar.measuring import check_room, refigure
from inspection.rebar.models import Picture, Section
from ml.errors import InputError
from ml.rebar.section import CUT_OFF, Outline, outline_of
from ml.shapes import Shape, filled

MAX_POINTS = 2000
LEAST_AREA_PX = 100


def add(picture: Picture, outline: Outline, position_mm: float | None, user: Any) -> Section:
    with editing(picture.specimen, user) as history:
        picture.refresh_from_db()
        if position_mm is None and not picture.sections.exists():
            position_mm = picture.position_mm
        section = Section(picture=picture, drawn_by=user, position_mm=position_mm)
        section.drawn = _checked(section, filled(outline))
        section.save()
        check_room(picture)
        _refigure(section)
        history.append(f"Drew {section}.")
    return section


def change(section: Section, values: dict[str, Any], user: Any) -> None:
    """`values` may hold `position_mm`, and one of `outline`, `add` and `take_away` with its `version`.

    An `outline` of None goes back to the network's.
    """
    with editing(section.picture.specimen, user) as history:
        section.refresh_from_db()
        if "position_mm" in values and values["position_mm"] != section.position_mm:
            section.position_mm = values["position_mm"]
            position = "none" if section.position_mm is None else f"{section.position_mm:g} mm"
            history.append(f"Set the position of {section} to {position}.")
            section.save()
        if values.keys() & {"outline", "add", "take_away"}:
            if values.get("version", section.version) != section.version:
                raise Conflict("Someone has changed this outline since you opened it.", section.version)
            before_px = filled(section.outline).area
            section.drawn = _reshaped(section, values)
            section.drawn_by, section.version = user if section.drawn else None, section.version + 1
            section.save()
            _refigure(section)
            what = "Changed the" if section.drawn else "Went back to the network's"
            history.append(
                f"{what} outline of {section}: area {filled(section.outline).area / before_px - 1:+.1%}."
            )


def remove(section: Section, user: Any, *, restore: bool = False) -> None:
    with editing(section.picture.specimen, user) as history:
        section.refresh_from_db()
        if restore:
            _check_is_alone(section, filled(section.outline))
        section.archived_at = None if restore else timezone.now()
        section.save(update_fields=["archived_at"])
        check_room(section.picture)
        _refigure(section)
        history.append(f"{'Restored' if restore else 'Removed'} {section}.")


def _refigure(section: Section) -> None:
    refigure(Picture.objects.get(pk=section.picture_id), only=section)
    section.refresh_from_db()


def _reshaped(section: Section, values: dict[str, Any]) -> Outline | None:
    if "add" in values:
        return _checked(section, filled(section.outline) | filled([values["add"]]))
    if "take_away" in values:
        return _checked(section, filled(section.outline) - filled([values["take_away"]]))
    if values["outline"] is not None:
        return _checked(section, filled(values["outline"]))
    if not section.found:
        raise InputError("The network found no outline here to go back to.")
    return None


def _checked(section: Section, shape: Shape) -> Outline:
    if shape.area < LEAST_AREA_PX:
        raise InputError("That outline encloses next to nothing. To drop a cut, remove it.")
    if not shapely.box(0, 0, section.picture.width - 1, section.picture.height - 1).contains_properly(shape):
        raise InputError(CUT_OFF)
    if shapely.get_num_coordinates(shape) > MAX_POINTS:
        raise InputError(f"An outline has at most {MAX_POINTS:,} points.")
    _check_is_alone(section, shape)
    return outline_of(shape)


def _check_is_alone(section: Section, shape: Shape) -> None:
    for other in section.picture.sections.filter(archived_at=None).exclude(pk=section.pk):
        if (shape & (taken := filled(other.outline))).area > min(shape.area, taken.area) / 2:
            raise InputError(f"That lies over {other}. Change that one, or remove it first.")
