"""Synthetic surveys. A few photos are recorded and rated as usual, and the rest are copies of them."""

from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
from django.apps import apps
from django.core.files.base import ContentFile
from django.db.models import QuerySet
from numpy.random import Generator

from assets.models import Element
from benchmarks.pages.copying import copy
from benchmarks.pages.sizes import DENSE, FINDINGS_EACH, FOLLOWED, SURVEYED, SURVEYS, Size
from inspection.models import Finding, Matching, Pair, Photo, State, Survey
from inspection.rating.photos import expire
from inspection.rating.totals import add_up
from inspection.rating.upkeep import catch_up
from inspection.review.reanalysis import merge_in
from inspection.summary import changing
from inspection.tasks import analyse_photo, match_photos
from inspection.tracking.examining import due
from inspection.uploads import add_photo
from ml import finding as measured
from ml import synthetic
from ml.kinds import Kind
from ml.photo import to_jpeg
from ml.scale import sources
from ml.tracking.links import SAMPLES

ELEMENTS = ("Deck", "Girders", "Piers", "Abutments", "Parapets")
AT_ONCE = 100  # Structures in one transaction, whose log takes as much of the disk as its rows.
WHOLE, HALF = 2**SAMPLES - 1, 2 ** (SAMPLES // 2) - 1  # Of a finding, as the bits of a link.
# By table, the way from its rows to a photo.
_OF_PHOTO = {
    "Photo": "pk",
    **dict.fromkeys(("Analysis", "Calibration", "PhotoState", "Finding", "FindingState"), "photo"),
}
_DISTINCT = {"photo_name": "{id} || '.jpg'", "photo_sha256": "'' || {id}", "defect_number": "{id}"}


def picture(rng: Generator, side: int) -> bytes:
    path = synthetic.crack_path(rng, (side // 8, side // 8), (side - 20, side - 40))
    return to_jpeg(
        synthetic.darken(synthetic.concrete(rng, side, side), synthetic.coverage((side, side), path, 3))
    )


def fill_surveys(rng: Generator, user: Any, size: Size) -> None:
    _survey(rng, user, DENSE, 1, size.dense)
    _follow(_survey(rng, user, SURVEYED, size.photos), 1)
    _follow(_survey(rng, user, FOLLOWED, size.photos_each_year), SURVEYS)


def fill_others(rng: Generator, user: Any, size: Size) -> None:
    """Structures with two surveys of 100 photos each, until the database has its findings."""
    first, photos = DENSE + 1, 100
    _follow(_survey(rng, user, first, photos), 2)
    paths = dict.fromkeys(("Survey", "Defect", "Matching"), "structure")
    paths |= {
        "Change": "survey__structure",
        "Totals": "survey__structure",
        "Pair": "first__survey__structure",
    }
    rows = _rows(_OF_PHOTO, Photo.objects.filter(survey__structure=first)) + _rows(paths, [first])
    rows += _rows(
        dict.fromkeys(("Element", "FindingCount", "ConditionSummary"), "structure"), [first], "assets"
    )
    times = -((Finding.objects.count() - size.findings) // (2 * photos * FINDINGS_EACH))
    for done in range(0, times, AT_ONCE):
        moved = {
            f"{each.model._meta.model_name}_structure_id": f"o.structure_id + {done} + k" for each in rows
        }
        copy(rows, min(AT_ONCE, times - done), **moved)


def _rows(paths: dict[str, str], among: Any, app: str = "inspection") -> list[QuerySet[Any]]:
    return [
        apps.get_model(app, name).objects.filter(**{f"{path}__in": among}) for name, path in paths.items()
    ]


def _survey(rng: Generator, user: Any, structure_id: int, photos: int, each: int = FINDINGS_EACH) -> Survey:
    survey = Survey.objects.create(structure_id=structure_id, date=date(2025 - SURVEYS, 6, 1))
    for name in ELEMENTS[:photos]:
        element = Element.objects.create(
            structure_id=structure_id, name=name, material="reinforced_concrete", quantity=10**5, unit="m2"
        )
        photo = add_photo(survey, ContentFile(picture(rng, 600), f"{name}.jpg"), user, sources.given(0.1))[0]
        analyse_photo(photo.analysis_id)
        with changing(structure_id):
            Finding.objects.bulk_create(
                merge_in(photo, [_finding(rng) for _ in range(each)], np.empty((0, 0, 3), np.uint8))
            )
            east, north = rng.normal(0, 0.0003, 2)
            Photo.objects.filter(pk=photo.pk).update(
                element=element,
                latitude=(survey.structure.latitude or 0) + north,
                longitude=(survey.structure.longitude or 0) + east,
                matching=Photo.Matching.DONE,
                was_matched=True,
            )
            expire(photo=photo)
    rows = _rows(_OF_PHOTO, survey.photos.all()) + _rows({"Defect": "structure"}, [structure_id])
    copy(rows, max(0, photos // len(ELEMENTS) - 1), **_DISTINCT)
    return survey


def _finding(rng: Generator) -> measured.Finding:
    x, y = rng.integers(0, 400, 2).tolist()
    box, sure = [x, y, x + 200, y + 100], round(rng.uniform(0.5, 1), 2)
    outline = [[[x, y], [x + 200, y], [x + 200, y + 100], [x, y + 100]]]
    if rng.random() < 0.3:
        return measured.Finding(Kind.SPALLING, sure, box, 20_000, outline)
    width = round(rng.uniform(1, 20), 1)
    line = [[x + step, y + step // 2, width] for step in range(0, 200, 20)]
    return measured.Finding(Kind.CRACK, sure, box, 900, outline, [line], 224, width, width, [x, y], 0.5, 153)


def _follow(first: Survey, years: int) -> None:
    """Each photo shares a finding with the next of its element, and is taken again each year."""
    structure_id = first.structure_id
    survey = Survey.objects.filter(pk=first.pk)
    copy([survey, *_rows(_OF_PHOTO, first.photos.all())], years - 1)
    surveys, shelves = Survey.objects.filter(structure=structure_id).order_by("pk"), []
    for year, each in enumerate(surveys, 2026 - years):
        surveys.filter(pk=each.pk).update(date=date(year, 6, 1))
        shelf: dict[int, list[tuple[int, str]]] = {}
        found = Finding.objects.standing().filter(photo__survey=each)
        for photo, pk, kind in found.values_list("photo", "pk", "kind"):
            shelf.setdefault(photo, []).append((pk, kind))
        shelves.append(sorted(shelf.items()))
    pairs = [
        Pair(first_id=one, second_id=other, links=[[ours[0][0], theirs[0][0], HALF, HALF]])
        for shelf in shelves
        for index, ((one, ours), (other, theirs)) in enumerate(
            zip(shelf, shelf[len(ELEMENTS) :], strict=False)
        )
        if index // len(ELEMENTS) % 2 == 0
    ]
    for before, after in pairwise(shelves):
        for (one, ours), (other, theirs) in zip(before, after, strict=True):
            links = [[a, b, WHOLE, WHOLE] for (a, _), (b, _) in zip(ours, theirs, strict=True)]
            seen = {pk: [kind, kind == "crack", 1, 224, 224, 224, 0, 0, 0, 9] for pk, kind in ours + theirs}
            pairs.append(Pair(first_id=one, second_id=other, links=links, evidence=seen))
    Pair.objects.bulk_create(pairs, batch_size=500)
    with changing(structure_id):
        add_up(Photo.objects.filter(survey__structure=structure_id))
        for pk, digest in due(structure_id).items():
            Pair.objects.filter(pk=pk).update(stage=Pair.Stage.ALIGNED, examined=digest)
    finish_work(structure_id)


def finish_work(structure_id: int) -> None:
    """What a worker would do after a change."""
    while job := Matching.objects.filter(structure=structure_id, state=State.QUEUED).first():
        match_photos(job.pk)
    catch_up()
