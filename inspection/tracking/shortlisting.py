"""Choosing, for each new photo, the few others that are worth aligning with it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from inspection.models import Change, Pair, Photo, State, Survey
from inspection.tracking.landmarks import features_of, has_features
from ml.errors import InputError
from ml.tracking.features import Catalogue, Features
from ml.tracking.registering import guesses, tolerance_for

TRIED, KEPT = 6, 3  # Of each survey's photos: those whose landmarks are matched, and those then paired.
APART_M = 150  # Two phones' errors under a deck.
METRES_PER_DEGREE = 111_200


class _Shelf:
    def __init__(self, photos: list[Photo]) -> None:
        self._photos = photos

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue([features_of(photo).largest for photo in self._photos])

    def partners(self, photo: Photo, features: Features) -> list[Photo]:
        """Among a few photos all are tried, which also finds one taken from several times as far."""
        tried = [other for other in self._photos if _may_meet(photo, other)]
        if len(tried) > TRIED:
            ranked = (self._photos[index] for index in self._catalogue.ranked(features.largest))
            tried = list(islice((other for other in ranked if _may_meet(photo, other)), TRIED))
        counted = []
        for other in tried:
            tolerance_px = tolerance_for(other.width, other.height)
            if guess := next(guesses(features, features_of(other), tolerance_px), None):
                counted.append((guess.landmarks, other.pk, other))
        return [other for *_, other in sorted(counted, reverse=True)[:KEPT]]


def shortlist(survey: Survey) -> Iterator[None]:
    """Within the survey, and with the nearest survey before it and after it that shows the place."""
    photos = Photo.objects.live().filter(survey__structure=survey.structure_id, analysis__state=State.DONE)
    by_survey: dict[int, list[Photo]] = defaultdict(list)
    everything = list(photos.order_by("survey__date", "survey", "pk"))
    for photo in everything:
        if len(everything) > 1 and not has_features(photo):
            try:
                features_of(photo)
            except InputError:  # Its file is missing, which its own page says.
                Photo.objects.filter(pk=photo.pk).update(matching=Photo.Matching.PAIRED)
                continue
            yield
        by_survey[photo.survey_id].append(photo)
    if survey.pk not in by_survey:
        return
    place, shelves = list(by_survey).index(survey.pk), [_Shelf(each) for each in by_survey.values()]
    earlier = list(by_survey)[:place]
    # A defect that the last survey missed can only be recognised from an older photo.
    kept = Change.objects.filter(survey__in=earlier[-1:], is_kept=True).values_list("finding__photo")
    unseen = _Shelf([photo for each in earlier for photo in by_survey[each] if (photo.pk,) in {*kept}])
    for photo in by_survey[survey.pk]:
        if photo.matching != Photo.Matching.NEW:
            continue
        partners: set[Photo] = set()
        if len(everything) > 1:
            features = features_of(photo)
            for nearest_first in ([shelves[place]], shelves[:place][::-1], shelves[place + 1 :], [unseen]):
                partners.update(next(filter(None, (s.partners(photo, features) for s in nearest_first)), []))
        ordered = (sorted((photo.pk, other.pk)) for other in partners)
        Pair.objects.bulk_create((Pair(first_id=a, second_id=b) for a, b in ordered), ignore_conflicts=True)
        Photo.objects.filter(pk=photo.pk).update(matching=Photo.Matching.PAIRED)
        yield


def _may_meet(photo: Photo, other: Photo) -> bool:
    elements = {photo.element_id, other.element_id} - {None}
    if photo == other or len(elements) > 1:
        return False
    if photo.latitude is None or photo.longitude is None or other.latitude is None or other.longitude is None:
        return True
    east = ((photo.longitude - other.longitude + 180) % 360 - 180) * math.cos(math.radians(photo.latitude))
    return METRES_PER_DEGREE * math.hypot(east, photo.latitude - other.latitude) <= APART_M
