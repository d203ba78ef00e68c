"""All that some of a structure's defects are worked out from, read once."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from inspection.models import Finding, Kinship, Pair, Photo, Ruling, Survey
from inspection.tracking.surroundings import Surroundings, aligned_pairs, relatives_of, reshapings


@dataclass
class Sighting:
    """A finding that stands, without its geometry."""

    id: int
    photo_id: int
    survey_id: int
    element_id: int | None
    defect_id: int
    number: int
    kind: str
    state: int | None
    area_px: int
    area_mm2: float | None
    repeated: float

    @property
    def mm_per_px(self) -> float | None:
        return (self.area_mm2 / self.area_px) ** 0.5 if self.area_mm2 and self.area_px else None


def matched_photos(structure_id: int) -> QuerySet[Photo]:
    """Those that are only being matched again keep their links meanwhile."""
    return Photo.objects.live().filter(survey__structure=structure_id, was_matched=True)


def matched_surveys(structure_id: int) -> list[Survey]:
    photos = Photo.objects.filter(survey=OuterRef("pk"), was_matched=True, archived_at=None)
    return list(Survey.objects.live().filter(Exists(photos), structure=structure_id).order_by("date", "pk"))


def holding(pairs: QuerySet[Pair]) -> QuerySet[Pair]:
    """Without those that have since been given different elements, unless a person paired them."""
    pairs = pairs.filter(first__survey__structure__archived_at=None)
    for side in ("first", "second"):
        pairs = pairs.filter(
            **{
                f"{side}__was_matched": True,
                f"{side}__archived_at": None,
                f"{side}__survey__archived_at": None,
            }
        )
    unknown = Q(first__element=None) | Q(second__element=None)
    return pairs.filter(unknown | Q(first__element=F("second__element")) | Q(made_by__isnull=False))


class Facts:
    def __init__(self, structure_id: int, around: Surroundings) -> None:
        self.structure_id, self.defect_ids = structure_id, around.defects
        self.surveys = matched_surveys(structure_id)
        self.order = {survey.pk: index for index, survey in enumerate(self.surveys)}
        self.signed = {survey.pk for survey in self.surveys if survey.is_signed}
        rows: Any = (
            Finding.objects.standing()
            .filter(defect__in=around.defects, photo__was_matched=True)
            .values(
                *("id", "photo_id", "defect_id", "kind", "area_px", "area_mm2", "repeated"),
                survey_id=F("photo__survey"),
                element_id=F("photo__element"),
                number=F("defect__number"),
                state=F("rated__state"),
            )
        )
        self.sightings = {row["id"]: Sighting(**row) for row in rows}
        self.by_survey: dict[int, list[Sighting]] = defaultdict(list)
        for sighting in self.sightings.values():
            self.by_survey[sighting.survey_id].append(sighting)
        pairs = holding(aligned_pairs(around.photos)).only("links", "evidence")
        self.pairs: list[Any] = list(
            pairs.annotate(one_survey=F("first__survey"), other_survey=F("second__survey"))
        )
        self.kinships = {both: same for both, same in self._kinships().items() if self.are_alike(*both)}
        rulings = Ruling.objects.filter(finding__defect__in=around.defects).select_related("finding__defect")
        self.rulings = list(rulings.defer("finding__outline", "finding__centre_lines"))

    def _kinships(self) -> dict[tuple[int, int], bool]:
        """What was said of a finding holds for what it was then merged into, or had split from it."""
        rows = Kinship.objects.filter(finding__defect__in=self.defect_ids)
        said = {
            (min(a, b), max(a, b)): same for a, b, same in rows.values_list("finding", "other", "is_same")
        }
        for relatives in map(relatives_of, reshapings(defect__in=self.defect_ids) if said else ()):
            for both, is_same in list(said.items()):
                for own, other in (both, both[::-1]):
                    if (
                        own in relatives
                        and other not in relatives
                        and not (is_same and own in self.sightings)
                    ):
                        for relative in relatives:
                            said.setdefault((min(relative, other), max(relative, other)), is_same)
        return said

    def are_alike(self, first: int, second: int) -> bool:
        """Whether both findings stand, and are of one kind."""
        one, other = self.sightings.get(first), self.sightings.get(second)
        return bool(one and other and one.kind == other.kind)

    def place(self, finding_id: int) -> int:
        return self.order[self.sightings[finding_id].survey_id]
