"""The defects that bear on each other, and so have to be settled together."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import Q, QuerySet

from inspection.models import Defect, Edit, Finding, Kinship, Pair


def aligned_pairs(photo_ids: Iterable[Any]) -> QuerySet[Pair]:
    """Of these photos with any other."""
    return Pair.objects.filter(Q(first__in=photo_ids) | Q(second__in=photo_ids), stage=Pair.Stage.ALIGNED)


class Surroundings:
    """Some defects, with all that a label, a link, an edit or a person's word ties to them, or once did."""

    def __init__(self, defect_ids: Iterable[int]) -> None:
        self.defects: set[int] = set()
        self.photos: set[int] = set()
        self._tied: dict[int, set[int]] = defaultdict(set)  # Findings, by finding.
        seen: set[int] = set()
        edge = set(defect_ids)
        while edge:
            self.defects |= edge
            found = dict(Finding.objects.filter(defect__in=edge).order_by().values_list("pk", "photo"))
            seen |= found.keys()
            self._add_photos({*found.values()} - self.photos)
            beyond = Finding.objects.filter(pk__in={other for pk in found for other in self._tied[pk]} - seen)
            family = Defect.objects.filter(Q(pk__in=edge) | Q(merged_into__in=edge)).order_by()
            edge = {pk for both in family.values_list("pk", "merged_into") for pk in both if pk}
            edge = (edge | {*beyond.order_by().values_list("defect", flat=True)}) - self.defects

    def _add_photos(self, ids: set[int]) -> None:
        self.photos |= ids
        findings = Finding.objects.filter(photo__in=ids).values("pk")
        said = Kinship.objects.filter(Q(finding__in=findings) | Q(other__in=findings))
        groups: list[Iterable[int]] = list(said.values_list("finding", "other"))
        for links in aligned_pairs(ids).values_list("links", flat=True):
            groups += [link[:2] for link in links]
        groups += map(relatives_of, reshapings(photo__in=ids))
        for group in groups:
            for pk in group:
                self._tied[pk].update(group)


def reshapings(**findings: object) -> Iterable[dict[str, Any]]:
    """The `before` of each edit that may have merged or split one of these, oldest first."""
    edited = Finding.objects.filter(**findings, is_reshaped=True).values("edits")
    return Edit.objects.filter(pk__in=edited, is_undone=False).order_by("pk").values_list("before", flat=True)


def relatives_of(before: dict[str, Any]) -> set[int]:
    return {int(pk) for pk, was in before.items() if pk.isdecimal() and was.keys() & {"archived", "outline"}}
