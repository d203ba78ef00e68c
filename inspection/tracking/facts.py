"""All that a structure's defects are worked out from, read once."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet

from inspection.models import Edit, Finding, Kinship, Pair, Photo, Ruling, Survey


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


def standing_in(photos: QuerySet[Photo]) -> QuerySet[Finding]:
    return Finding.objects.standing().filter(photo__in=photos)


def aligned_among(photos: QuerySet[Photo]) -> QuerySet[Pair]:
    """Without those that have since been given different elements, unless a person paired them."""
    # With two lists of photos, SQLite would try every pair of them.
    pairs = Pair.objects.filter(first__in=photos, stage=Pair.Stage.ALIGNED, second__was_matched=True)
    pairs = pairs.filter(second__archived_at=None, second__survey__archived_at=None)
    unknown = Q(first__element=None) | Q(second__element=None)
    return pairs.filter(unknown | Q(first__element=F("second__element")) | Q(made_by__isnull=False))


class Facts:
    def __init__(self, structure_id: int) -> None:
        self.structure_id, photos = structure_id, matched_photos(structure_id)
        self.survey_of: dict[int, int] = dict(photos.values_list("pk", "survey"))
        self.surveys = list(Survey.objects.filter(pk__in={*self.survey_of.values()}).order_by("date", "pk"))
        self.order = {survey.pk: index for index, survey in enumerate(self.surveys)}
        self.signed = {survey.pk for survey in self.surveys if survey.is_signed}
        rows: Any = standing_in(photos).values(
            *("id", "photo_id", "defect_id", "kind", "area_px", "area_mm2", "repeated"),
            survey_id=F("photo__survey"),
            element_id=F("photo__element"),
            number=F("defect__number"),
            state=F("rated__state"),
        )
        self.sightings = {row["id"]: Sighting(**row) for row in rows}
        self.by_survey: dict[int, list[Sighting]] = defaultdict(list)
        for sighting in self.sightings.values():
            self.by_survey[sighting.survey_id].append(sighting)
        self.pairs = list(aligned_among(photos).defer("marks", "alignment"))
        self.kinships = {both: same for both, same in self._kinships().items() if self.are_alike(*both)}
        rulings = Ruling.objects.filter(survey__in=self.surveys).select_related("finding__defect")
        self.rulings = list(rulings.defer("finding__outline", "finding__centre_lines"))

    def _kinships(self) -> dict[tuple[int, int], bool]:
        """What was said of a finding holds for what it was then merged into, or had split from it."""
        rows = Kinship.objects.filter(finding__photo__survey__structure=self.structure_id)
        said = {
            (min(a, b), max(a, b)): same for a, b, same in rows.values_list("finding", "other", "is_same")
        }
        edits = Edit.objects.filter(survey__structure=self.structure_id, is_undone=False)
        reshaping = edits.filter(pk__in=edits.filter(findings__is_reshaped=True).values("pk")).order_by("pk")
        for before in reshaping.values_list("before", flat=True) if said else ():
            relatives = {
                int(pk)
                for pk, was in before.items()
                if pk.isdecimal() and was.keys() & {"archived", "outline"}
            }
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
