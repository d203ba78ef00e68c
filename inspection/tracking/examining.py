"""The slow work on a pair of photos: aligning them, and looking for each one's findings in the other."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Count, F, Sum

from inspection.models import Finding, Pair, Photo
from inspection.pictures import read_original
from inspection.tracking.landmarks import features_of, read_preview
from ml import photo as decoding
from ml.errors import InputError
from ml.tracking import registering
from ml.tracking.alignment import Alignment
from ml.tracking.comparing import examine
from ml.tracking.links import link
from ml.tracking.pieces import Views

logger = logging.getLogger(__name__)


def due(structure_id: int) -> dict[Pair, str]:
    """The pairs whose findings have changed since they were examined, each with the digest of those."""
    findings = Finding.objects.filter(photo__survey__structure=structure_id, archived_at=None).order_by()
    contents: dict[int, list[Any]] = defaultdict(list)
    for photo, *sums in findings.values_list("photo", "kind").annotate(
        Count("pk"), Sum("pk"), Sum("area_px")
    ):
        contents[photo].append([sums[0], *map(int, sums[1:])])
    pairs = Pair.objects.live().filter(first__survey__structure=structure_id).defer(*Pair.LARGE)
    digests = {}
    for pair in pairs.filter(stage__in=[Pair.Stage.WAITING, Pair.Stage.ALIGNED]).select_related(
        "first__survey", "second__survey"
    ):
        both = [sorted(contents[pk]) for pk in (pair.first_id, pair.second_id)]
        lends_scale = (pair.first.calibration_id is None) != (pair.second.calibration_id is None)
        digest = hashlib.sha256(repr([both, _is_later(pair)]).encode()).hexdigest()
        if digest != pair.examined and (any(both) or lends_scale or pair.made_by_id or pair.examined):
            digests[pair] = digest
    return digests


def examine_due(structure_id: int) -> Iterator[None]:
    read = lru_cache(maxsize=2)(read_original)
    for pair, digest in sorted(due(structure_id).items(), key=lambda item: item[0].second_id):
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
