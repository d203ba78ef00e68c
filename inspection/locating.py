"""Which structure photos were taken at, and which of a survey's photos were taken somewhere else."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from statistics import median_low
from typing import Any

import numpy as np
from django.core.files import File

from assets import index
from assets.access import Role
from assets.models import Portfolio, Structure
from assets.nearby import Places, distances_m, nearest
from assets.units import show
from inspection.models import Photo, Survey
from inspection.uploads import preview
from inspection.videos.placing import read_track
from ml.errors import InputError
from ml.video.containers import TRACK_SUFFIX

NEAR_M = 150  # A phone's error under a deck, and a drone's stand-off.
SUGGESTED_WITHIN_M = 2000
SUGGESTED = 5


@dataclass(frozen=True)
class Nearby:
    structure: Structure
    distance_m: float

    @property
    def distance(self) -> str:
        units = self.structure.portfolio.units
        is_short = self.distance_m < 1000
        return show(self.distance_m, "m", units, 0) if is_short else show(self.distance_m / 1000, "km", units)


@dataclass(frozen=True)
class Strays:
    photos: dict[int, Nearby]  # By id, each with its distance from the survey's structure.
    nearer: list[Nearby]


@dataclass(frozen=True)
class Located:
    positions: int
    date: date | None
    structures: list[Nearby]


def locate(files: list["File[bytes]"], user: Any) -> Located:
    """From photos and drone tracks. One that is unreadable says nothing here: its upload gives the reason."""
    records = []
    for file in files:
        with suppress(InputError):
            records.append(_where_and_when(file))
    places = [(east, north) for east, north, _ in records if east is not None and north is not None]
    days = [moment.date() for *_, moment in records if moment]
    return Located(len(places), median_low(days) if days else None, _suggest(user, places))


def _where_and_when(file: "File[bytes]") -> tuple[float | None, float | None, datetime | None]:
    if (file.name or "").lower().endswith(TRACK_SUFFIX):
        fixes = read_track(file)
        fixes = [fix for fix in fixes if fix.latitude is not None] or fixes
        fix = fixes[len(fixes) // 2]
        return fix.longitude, fix.latitude, datetime.fromisoformat(fix.clock) if fix.clock else None
    metadata = preview(file).metadata
    return metadata.longitude, metadata.latitude, metadata.taken_at


def _suggest(user: Any, places: list[tuple[float, float]]) -> list[Nearby]:
    """Of those that the user may survey, nearest first. `places` are longitudes and latitudes."""
    if not places:
        return []
    selection = index.select(user)
    allowed = list(Portfolio.objects.visible_to(user, Role.INSPECTOR).values_list("pk", flat=True))
    selection = selection.where(np.isin(selection.table.portfolio[selection.rows], allowed))
    found = nearest(selection, _typical(np.array(places)), SUGGESTED_WITHIN_M, SUGGESTED)
    return [Nearby(*pair) for pair in found]


def strays_of(survey: Survey, user: Any) -> Strays:
    """A structure that is only a point may reach its whole length from that point."""
    structure = survey.structure
    photos = Photo.objects.filter(survey=survey, archived_at=None).exclude(latitude=None)
    rows = np.array(list(photos.values_list("pk", "longitude", "latitude")), float).reshape(-1, 3)
    apart_m = distances_m(structure, rows[:, 1:])
    is_far = apart_m > NEAR_M + (0 if structure.line else structure.length_m or 0)
    rows, apart_m = rows[is_far], apart_m[is_far]
    far = {int(pk): Nearby(structure, float(metres)) for pk, metres in zip(rows[:, 0], apart_m, strict=True)}
    return Strays(far, _nearer(user, structure, rows[:, 1:]) if far else [])


def _nearer(user: Any, own: Structure, places: Places) -> list[Nearby]:
    """One for each of the largest groups of places."""
    selection, found = index.select(user), dict[Structure, Nearby]()
    _, groups, sizes = np.unique(places.round(3), axis=0, return_inverse=True, return_counts=True)
    for group in np.argsort(-sizes, kind="stable")[:3]:
        for structure, metres in nearest(selection, _typical(places[groups == group]), SUGGESTED_WITHIN_M, 1):
            if structure != own:
                found.setdefault(structure, Nearby(structure, metres))
    return list(found.values())


def _typical(places: Places) -> Places:
    """The one nearest to their median, so that a photo from the depot moves nothing."""
    return places[np.abs(places - np.median(places, axis=0)).sum(axis=1).argmin()]
