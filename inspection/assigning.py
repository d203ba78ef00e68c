"""Saying what many photos show, and at what scale, in one change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils import timezone

from assets.access import Role
from inspection.calibrating import calibrate_each
from inspection.history import editing, log
from inspection.likeness import differences
from inspection.models import FindingState, Photo, Survey
from inspection.rating.photos import expire
from ml.scale import Scale
from ml.scale.scale import SOURCES

ScaleFor: TypeAlias = Callable[[Photo], Scale | None]

TYPED = ("given", "distance")
UNMEASURED = (*TYPED, "inherited")  # Every other source is a measurement of that one photo.


@dataclass(frozen=True)
class Scaling:
    scale_for: ScaleFor
    is_confirmed: bool = False  # Even for photos that differ.
    replaces_measured: bool = False
    removes: bool = False  # Otherwise a photo for which there is no scale keeps the one that it has.


@dataclass(frozen=True)
class Assigned:
    photos: int
    kept_scale: int  # Those whose own scale stands.


def assign(
    survey: Survey, ids: list[int] | None, labels: dict[str, Any], user: Any, scaling: Scaling | None = None
) -> Assigned:
    """`labels` may hold `element`, `span`, `face` and `is_overview`. With no `ids`, to all the photos.

    One scale for photos that differ is a `ValidationError` on `confirm_scale`, and nothing changes.
    """
    if (element := labels.get("element")) and element.structure_id != survey.structure_id:
        raise ValidationError({"element": "This element is part of another structure."})
    with editing(survey):
        rows = _chosen(survey, ids)
        photos = list(rows.select_related("analysis", "calibration"))
        if labels and photos:
            if "element" in labels:  # It narrows the search, so other photos may now be partners.
                rows.exclude(element=None).exclude(element=element).update(matching=Photo.Matching.NEW)
            rows.update(**labels)
            if labels.keys() - {"span", "face"}:  # Those two bear on no state.
                expire(photo__in=rows)
        scaled = _scale(survey, photos, scaling, user) if scaling else []
        sentences = [f"Set {_describe(labels)} for {_name(photos)}."] if labels and photos else []
        if scaled:
            sentences.append(f"Set the scale of {_name(scaled)} to {_describe_scales(scaled)}.")
        if sentences:
            log(survey, user, " ".join(sentences), photos[0] if len(photos) == 1 else None)
    return Assigned(len(photos), len(photos) - len(scaled) if scaling else 0)


def remove(survey: Survey, ids: list[int] | None, user: Any) -> Assigned:
    """Archives them. Uploading one again brings it back."""
    with editing(survey):
        rows = _chosen(survey, ids)
        if FindingState.objects.filter(photo__in=rows, override__isnull=False).exists():
            survey.require(user, Role.ENGINEER)
        if photos := list(rows):
            rows.update(archived_at=timezone.now(), is_rated=False)
            log(survey, user, f"Removed {_name(photos)}.", photos[0] if len(photos) == 1 else None)
    return Assigned(len(photos), 0)


def _chosen(survey: Survey, ids: list[int] | None) -> QuerySet[Photo]:
    rows = Photo.objects.filter(survey=survey, archived_at=None)
    if ids is None:
        return rows
    if missing := sorted(set(ids) - set(rows.filter(pk__in=ids).values_list("pk", flat=True))):
        raise ValidationError({"photos": f"Photo {missing[0]} is not in this survey, or has been removed."})
    return rows.filter(pk__in=ids)


def _scale(survey: Survey, photos: list[Photo], scaling: Scaling, user: Any) -> list[Photo]:
    scales = {
        photo: scaling.scale_for(photo)
        for photo in photos
        if scaling.replaces_measured or not photo.calibration or photo.calibration.source in UNMEASURED
    }
    scales = {photo: scale for photo, scale in scales.items() if scale or scaling.removes}
    typed = next((scale for scale in scales.values() if scale and scale.source in TYPED), None)
    if typed and not scaling.is_confirmed:
        # Photos that come one at a time are held against those that already have this value.
        peers = _chosen(survey, None).filter(
            calibration__source="given", calibration__mm_per_px=typed.mm_per_px
        )
        together = {*scales, *peers.select_related("analysis", "calibration")}
        if reasons := differences(together, lens_matters=typed.source == "given"):
            raise ValidationError(
                {"confirm_scale": f"One scale is unlikely to be right for all of these. {' '.join(reasons)}"}
            )
    calibrate_each(scales, user, provisional=bool(typed) and not scaling.replaces_measured)
    return list(scales)


def _name(photos: list[Photo]) -> str:
    return str(photos[0]) if len(photos) == 1 else f"{len(photos)} photos"


def _describe(labels: dict[str, Any]) -> str:
    return ", ".join(
        f"overview to {'yes' if value else 'no'}" if name == "is_overview" else f"{name} to {value or 'none'}"
        for name, value in labels.items()
    )


def _describe_scales(photos: list[Photo]) -> str:
    words = {str(photo.calibration or "none") for photo in photos}
    if len(words) == 1:
        return words.pop()
    sources = sorted({SOURCES[photo.calibration.source].lower() for photo in photos if photo.calibration})
    return f"a value for each ({', '.join(sources)})"
