"""The slow work on a pair of photos: aligning them, and looking for each one's findings in the other."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Count, F, Sum

from inspection.models import Finding, Pair, Photo, Survey
from inspection.pictures import read_original
from inspection.tracking.landmarks import features_of, read_preview
from ml import photo as decoding
from ml.errors import InputError
from ml.tracking import registering
from ml.tracking.alignment import Alignment
from ml.tracking.comparing import examine
from ml.tracking.links import link
from ml.tracking.pieces import Views

_OPEN = (Pair.Stage.WAITING, Pair.Stage.ALIGNED)

logger = logging.getLogger(__name__)


def due(structure_id: int) -> dict[int, str]:
    """By id, the pairs whose findings have changed since they were examined, with the digest of those."""
    findings = Finding.objects.filter(photo__survey__structure=structure_id, archived_at=None).order_by()
    contents: dict[int, list[Any]] = defaultdict(list)
    for photo, kind, *sums in findings.values_list("photo", "kind").annotate(
        Count("pk"), Sum("pk"), Sum("area_px")
    ):
        contents[photo].append([kind, *map(int, sums)])
    surveys = Survey.objects.live().filter(structure=structure_id)
    order = {pk: (day, pk) for pk, day in surveys.values_list("pk", "date")}
    rows = Photo.objects.filter(survey__in=order, archived_at=None).order_by()
    photos = {
        pk: (order[survey], scale is None)
        for pk, survey, scale in rows.values_list("pk", "survey", "calibration")
    }
    pairs = Pair.objects.filter(first__survey__in=order, stage__in=_OPEN)
    digests = {}
    for pk, first, second, made_by, examined in pairs.order_by("second_id", "pk").values_list(
        "pk", "first", "second", "made_by", "examined"
    ):
        if first in photos and second in photos:
            both = [sorted(contents[first]), sorted(contents[second])]
            is_later, lends_scale = (
                photos[second][0] > photos[first][0],
                photos[first][1] != photos[second][1],
            )
            digest = hashlib.sha256(repr([both, is_later]).encode()).hexdigest()
            if digest != examined and (any(both) or lends_scale or made_by or examined):
                digests[pk] = digest
    return digests


def examine_due(structure_id: int) -> Iterator[None]:
    read = lru_cache(maxsize=2)(read_original)
    pairs = (
        Pair.objects.filter(stage__in=_OPEN)
        .defer(*Pair.LARGE)
        .select_related("first__survey", "second__survey")
    )
    for pk, digest in due(structure_id).items():
        if (pair := pairs.filter(pk=pk).first()) is None:  # A person has meanwhile parted it.
            continue
        fields: dict[str, Any] = {"examined": digest, "reason": ""}
        try:
            _examine(pair, read, fields)
        except registering.NotTheSamePlace as refusal:
            fields |= {"stage": Pair.Stage.REFUSED, "reason": str(refusal)}
        except InputError as error:  # What was done is kept, and a new analysis tries the rest again.
            fields["reason"] = str(error)
        except Exception as error:  # One pair must not hold up a structure.
            logger.exception("Pair %s failed", pair.pk)
            fields["reason"] = f"An unexpected error stopped it ({type(error).__name__})."
        # Unless a person has ruled on it meanwhile.
        Pair.objects.filter(pk=pair.pk, version=pair.version).update(version=F("version") + 1, **fields)
        yield


def alignment_from(pair: Pair, photo: Photo) -> Alignment:
    alignment = Alignment.from_json(pair.alignment or {})
    return alignment if photo.pk == pair.first_id else alignment.reversed()


def _examine(pair: Pair, read: Callable[[Photo], decoding.Photo], fields: dict[str, Any]) -> None:
    pair.refresh_from_db(fields=["alignment"])
    photos = pair.first, pair.second
    pair.alignment = pair.alignment or align(pair).as_json()
    rows = [list(Finding.objects.filter(photo=photo, archived_at=None)) for photo in photos]
    ours, theirs = ([row.in_pixels() for row in each] for each in rows)
    links = link(ours, theirs, alignment_from(pair, pair.first), is_vouched=bool(pair.points))
    by_id = [[rows[0][i].pk, rows[1][j].pk, *bits] for i, j, *bits in links]
    fields |= {"stage": Pair.Stage.ALIGNED, "alignment": pair.alignment, "links": by_id}
    evidence, marks = {}, {}
    if pair.first.survey_id != pair.second.survey_id and (ours or theirs):
        then, now = (0, 1) if _is_later(pair) else (1, 0)
        views = Views(read(photos[then]), read(photos[now]), alignment_from(pair, photos[then]))
        earlier, later = examine(views, (ours, theirs)[then], (ours, theirs)[now])
        for row, each in zip(rows[then] + rows[now], earlier + later, strict=True):
            *numbers, marks[row.pk] = vars(each).values()
            evidence[row.pk] = [row.kind, *(round(n, 3) if isinstance(n, float) else n for n in numbers)]
    fields |= {"evidence": evidence, "marks": marks}


def _is_later(pair: Pair) -> bool:
    """Whether the second photo is."""
    first, second = ((photo.survey.date, photo.survey_id) for photo in (pair.first, pair.second))
    return second > first


def align(pair: Pair) -> Alignment:
    first, second = read_preview(pair.first), read_preview(pair.second)
    if pair.points:
        return registering.register_by_hand(first, second, np.array(pair.points))
    return registering.register(first, second, features_of(pair.first), features_of(pair.second))
