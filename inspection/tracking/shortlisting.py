"""Choosing, for each new photo, the few others that are worth aligning with it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice

from inspection.models import Change, Pair, Photo, State, Survey
from inspection.tracking.examining import align
from inspection.tracking.landmarks import features_of, has_features
from ml.errors import InputError
from ml.tracking.features import Catalogue, Features
from ml.tracking.registering import NotTheSamePlace, guesses, tolerance_for

TRIED, KEPT = 6, 3  # Of each survey's photos: those whose landmarks are matched, and those then paired.
SHELVES_HELD = 24  # An index of 500 photos takes about 60 MB.
APART_M = 150  # Two phones' errors under a deck.
METRES_PER_DEGREE = 111_200


class _Shelf(tuple[Photo, ...]):
    """Photos to choose from. Its index is sought once, and not for each photo that asks."""

    @cached_property
    def catalogue(self) -> Catalogue:
        return _catalogue(tuple(each.sha256 for each in self), tuple(self))


@lru_cache(maxsize=SHELVES_HELD)
def _catalogue(hashes: tuple[str, ...], photos: tuple[Photo, ...]) -> Catalogue:
    """Kept from one slice of the job to the next."""
    return Catalogue([features_of(photo).largest for photo in photos])


def _candidates(photo: Photo, features: Features, shelf: _Shelf) -> list[Photo]:
    """Among a few photos all are tried, which also finds one taken from several times as far."""
    tried = list(islice((other for other in shelf if _may_meet(photo, other)), TRIED + 1))
    if len(tried) > TRIED:
        ranked = (shelf[index] for index in shelf.catalogue.ranked(features))
        tried = list(islice((other for other in ranked if _may_meet(photo, other)), TRIED))
    counted = []
    for other in tried:
        tolerance_px = tolerance_for(other.width, other.height)
        if guess := next(guesses(features, features_of(other), tolerance_px), None):
            counted.append((guess.landmarks, other.pk, other))
    return [other for *_, other in sorted(counted, reverse=True)]


def _pair_up(photo: Photo, other: Photo) -> bool:
    """Whether they prove to show one surface. A card that is in both matches better than any wall does."""
    first, second = sorted((photo, other), key=lambda each: each.pk)
    pair = Pair.objects.filter(first=first, second=second).only("stage").first()
    if pair is None:
        pair = Pair(first=first, second=second)
        try:
            pair.alignment = align(pair).as_json()
        except NotTheSamePlace as refusal:
            pair.stage, pair.reason = Pair.Stage.REFUSED, str(refusal)
        except InputError:  # A file is missing, which is said when the pair is examined.
            pass
        Pair.objects.bulk_create([pair], ignore_conflicts=True)
    return pair.stage in (Pair.Stage.WAITING, Pair.Stage.ALIGNED)


def _pair_within(photo: Photo, groups: list[list[_Shelf]]) -> None:
    """In each group, with photos of the first shelf that shows the place."""
    features = features_of(photo)
    for nearest_first in groups:
        for shelf in nearest_first:
            if list(islice(filter(partial(_pair_up, photo), _candidates(photo, features, shelf)), KEPT)):
                break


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
                survey.photos.filter(pk=photo.pk).update(matching=Photo.Matching.PAIRED)
                continue
            yield
        by_survey[photo.survey_id].append(photo)
    if survey.pk not in by_survey:
        return
    place, shelves = list(by_survey).index(survey.pk), [*map(_Shelf, by_survey.values())]
    # What the last survey missed can only be recognised from an older photo.
    missed = Change.objects.filter(survey__in=list(by_survey)[:place][-1:]).values_list("kept", flat=True)
    kept = {each["photo_id"] for findings in missed for each in findings}
    unseen = _Shelf(photo for shelf in shelves[:place] for photo in shelf if photo.pk in kept)
    for photo in by_survey[survey.pk]:
        if photo.matching != Photo.Matching.NEW:
            continue
        if len(everything) > 1:
            _pair_within(photo, [[shelves[place]], shelves[:place][::-1], shelves[place + 1 :], [unseen]])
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
