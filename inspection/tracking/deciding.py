"""What people decide about pairs, defects and changes. Each decision outlasts any new analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.core.exceptions import PermissionDenied
from django.db.models import F

from assets.access import Role
from inspection.history import editing, labels_of, log
from inspection.models import Change, ChangeStatus, Defect, Finding, Kinship, Pair, Photo, Ruling, Survey
from inspection.rating.photos import expire
from inspection.review.recording import new_defects
from inspection.tracking.inheriting import pass_on_scales
from inspection.tracking.settling import settle_around
from ml.errors import InputError
from ml.tracking.registering import homography_by_hand

MAX_POINTS = 50


def pair_photos(photo: Photo, other: Photo, points: Sequence[Sequence[float]], user: Any) -> Pair:
    """Each of `points` is x, y in `photo` and x, y in `other`. With none, the worker looks for them."""
    if photo == other or photo.survey.structure_id != other.survey.structure_id:
        raise InputError("Pair two different photos of one structure.")
    placed = np.array(points, np.float64).reshape(-1, 4)
    if len(placed):
        if not ((placed >= -1) & (placed <= (photo.width, photo.height, other.width, other.height))).all():
            raise InputError("Every point must lie inside its photo.")
        homography_by_hand(placed)
    placed = placed if photo.pk < other.pk else np.roll(placed, 2, axis=1)
    how = f" by {len(placed)} points" if len(placed) else ""
    return _set(photo, other, user, f"Paired {photo} with {other}{how}.", Pair.Stage.WAITING, placed.tolist())


def part_photos(pair: Pair, user: Any) -> Pair:
    text = f"Said that {pair} do not show the same place."
    return _set(pair.first, pair.second, user, text, Pair.Stage.PARTED, [])


def _set(photo: Photo, other: Photo, user: Any, text: str, stage: str, points: list[Any]) -> Pair:
    first, second = sorted((photo, other), key=lambda each: each.pk)
    # What is compared belongs to the later survey.
    with editing(max(photo.survey, other.survey, key=lambda survey: (survey.date, survey.pk))):
        pair = Pair.objects.get_or_create(first=first, second=second)[0]
        blank: dict[str, Any] = {"reason": "", "examined": "", "links": [], "evidence": {}, "marks": {}}
        Pair.objects.filter(pk=pair.pk).update(
            stage=stage, points=points, made_by=user, version=F("version") + 1, alignment=None, **blank
        )
        for survey, its_photo in {each.survey: each for each in (other, photo)}.items():
            log(survey, user, text, its_photo)
        structure_id = photo.survey.structure_id
        rescaled = pass_on_scales(structure_id)
        shown = Finding.objects.filter(photo__in={photo.pk, other.pk, *rescaled})
        settle_around(structure_id, shown.values_list("defect", flat=True))
    return Pair.objects.get(pk=pair.pk)


def link(finding: Finding, defect: Defect, user: Any) -> None:
    """With it go the findings that it is linked to."""
    survey = finding.photo.survey
    with editing(survey):
        finding, defect = _standing(finding), Defect.objects.get(pk=defect.pk).current
        if (defect.structure_id, defect.kind) != (survey.structure_id, finding.kind):
            raise InputError(
                f"{finding.defect} can only be linked to a defect of its kind, on its structure."
            )
        ours, theirs = _ids(finding.defect.current), _ids(defect)
        if not theirs:
            raise InputError(f"{defect} has no finding that stands.")
        if ours == theirs:
            return
        both = ours + theirs
        parted = Kinship.objects.filter(finding__in=both, other__in=both, is_same=False)
        said = {(finding.pk, theirs[0]), *parted.values_list("finding", "other")}
        Kinship.objects.bulk_create(
            Kinship(finding_id=a, other_id=b, is_same=True, made_by=user) for a, b in said
        )
        log(survey, user, f"Said that {finding} is {defect}.", finding.photo)
        settle_around(survey.structure_id, [finding.defect_id, defect.pk])


def unlink(finding: Finding, user: Any) -> None:
    """It becomes a defect of its own."""
    survey = finding.photo.survey
    with editing(survey):
        finding = _standing(finding)
        others = [pk for pk in _ids(finding.defect.current) if pk != finding.pk]
        if not others:
            raise InputError(f"This is the only finding of {finding.defect}.")
        Kinship.objects.bulk_create(
            Kinship(finding=finding, other_id=pk, is_same=False, made_by=user) for pk in others
        )
        (own,) = new_defects(survey.structure_id, [finding.kind])
        Finding.objects.filter(pk=finding.pk).update(defect=own)
        expire(photo=finding.photo_id)
        log(survey, user, f"Said that {finding} is another defect, now {own}.", finding.photo)
        settle_around(survey.structure_id, [finding.defect_id, own.pk])


def rule(survey: Survey, ids: Sequence[int], status: str | None, user: Any) -> None:
    """Give these changes a status. None confirms each as it stands, and a blank withdraws a ruling."""
    with editing(survey):
        rows = Change.objects.filter(survey=survey, pk__in=ids)
        settle_around(survey.structure_id, rows.values_list("defect", flat=True))
        changes = list(rows.select_related("defect", "finding__photo", "finding__rated"))
        if len(changes) < len(set(ids)):
            raise InputError("These changes have meanwhile been worked out again. Reload the page.")
        rulings = [_ruling(each, each.status if status is None else status, user) for each in changes]
        Ruling.objects.bulk_create(rulings)
        for said in sorted({each.status for each in rulings}):
            names = labels_of(
                [change for change, r in zip(changes, rulings, strict=True) if r.status == said]
            )
            text = f"Marked {names} as {ChangeStatus(said).label.lower()}." if said else ""
            log(survey, user, text or f"Withdrew the ruling on {names}.")
        settle_around(survey.structure_id, [each.defect_id for each in changes])


def _ruling(change: Change, status: str, user: Any) -> Ruling:
    if status in (ChangeStatus.REPAIRED, ChangeStatus.NOT_SEEN):
        if change.finding.photo.survey_id == change.survey_id:
            raise InputError(f"This survey has a finding of {change.defect}. Reject or unlink that first.")
        is_overridden = getattr(getattr(change.finding, "rated", None), "override_id", None)
        if is_overridden and status == ChangeStatus.REPAIRED and not change.allows(user, Role.ENGINEER):
            raise PermissionDenied(f"An engineer set the state of {change.defect}, so only one can close it.")
    return Ruling(survey_id=change.survey_id, finding=change.finding, status=status, made_by=user)


def _standing(finding: Finding) -> Finding:
    now = Finding.objects.standing().filter(pk=finding.pk).select_related("defect", "photo").first()
    if now is None:
        raise InputError(f"{finding.defect} has been rejected or replaced.")
    return now


def _ids(defect: Defect) -> list[int]:
    return list(Finding.objects.standing().of_defect(defect).values_list("pk", flat=True))
