"""Adding up a survey's photos and findings, a block of photos at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from django.db.models import Count, F, Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from inspection.models import Doubt, Finding, FindingState, Photo, Survey, Totals, Verdict
from inspection.rating.shares import Share, shares_in
from inspection.review.order import first_places

BLOCK = 32  # Consecutive ids of photos. Stored totals depend on it.
BLOCKS_AT_ONCE = 16


def add_up(photos: QuerySet[Photo]) -> None:
    """After a change to these or to their findings. Call with the structure locked."""
    blocks = sorted(photos.order_by().values_list("survey", F("pk") / BLOCK).distinct())
    for start in range(0, len(blocks), BLOCKS_AT_ONCE):
        Totals.objects.bulk_create(
            _of_blocks(blocks[start : start + BLOCKS_AT_ONCE]),
            update_conflicts=True,
            unique_fields=["survey", "block"],
            update_fields=["size", "doubts", "states", "covered", "kinds", "queue"],
        )


def totals_of(surveys: Iterable[Survey | int], name: str) -> Iterator[Any]:
    """The rows of one of the lists, from every block."""
    for rows in Totals.objects.filter(survey__in=surveys).order_by("block").values_list(name, flat=True):
        yield from rows


def _of_blocks(blocks: list[tuple[int, int]]) -> list[Totals]:
    """Each is a survey's id and a block's number."""
    parts: dict[tuple[int, int], dict[str, list[Any]]] = {key: defaultdict(list) for key in blocks}
    # Told the survey, SQLite would go through all of its photos.
    ranges = (Q(pk__range=(BLOCK * block, BLOCK * (block + 1) - 1)) for _, block in blocks)
    names = ("pk", "survey", "element", "is_overview", "rated__doubt", "rated__extents", "rated__unmeasured")
    part_of = {}
    for photo in Photo.objects.filter(reduce(or_, ranges), archived_at=None).order_by("pk").values(*names):
        if (part := parts.get((photo["survey"], photo["pk"] // BLOCK))) is not None:
            part_of[photo["pk"]] = part
            part["photos"].append(photo)
    findings = Finding.objects.filter(photo__in=part_of, archived_at=None).exclude(verdict=Verdict.REJECTED)
    rows: Any = findings.order_by().values_list(
        "photo", "repeated", "kind", "defect", "verdict", Coalesce("gauge_mm", "max_width_mm")
    )
    for photo_id, _, *row in rows:
        part_of[photo_id]["findings"].append(row)
    for photo_id, *row in count_states(FindingState.objects.filter(photo__in=part_of)) if rows else ():
        part_of[photo_id]["states"].append(row)
    for place in first_places(findings) if rows else ():
        part_of[place[2]]["queue"].append(place)
    repeating = {photo_id for photo_id, repeated, *_ in rows if repeated}
    for share in shares_in(photo__in=repeating) if repeating else ():
        part_of[share.photo_id]["shares"].append(share)
    return [
        Totals(
            survey_id=survey_id,
            block=block,
            size=len(part["photos"]) + len(part["findings"]),
            doubts=_doubts(part["photos"]),
            kinds=_kinds(part["findings"]),
            states=part["states"],
            covered=_covered(part["photos"], part["shares"]),
            queue=part["queue"],
        )
        for (survey_id, block), part in parts.items()
    ]


def _doubts(photos: list[dict[str, Any]]) -> list[Any]:
    """Element, doubt and how many photos."""
    doubts = Counter(
        (each["element"], Doubt.UNANALYSED if each["rated__doubt"] is None else each["rated__doubt"])
        for each in photos
        if not each["is_overview"]
    )
    return [[*key, count] for key, count in doubts.items()]


def _kinds(findings: Iterable[Any]) -> list[dict[str, Any]]:
    by_kind = defaultdict(list)
    for kind, *rest in findings:
        by_kind[kind].append(rest)
    totals = []
    for kind, rows in by_kind.items():
        defects, verdicts, widths = zip(*rows, strict=True)
        totals.append(
            {
                "kind": kind,
                "count": len(rows),
                "unreviewed": verdicts.count(Verdict.UNREVIEWED),
                "without_mm": widths.count(None) if kind == "crack" else 0,
                "widest": max((width for width in widths if width is not None), default=None),
                "defects": sorted(set(defects)),
            }
        )
    return totals


def count_states(states: QuerySet[FindingState]) -> list[Any]:
    """A photo of the block, the element, the state, how many, the state that is certain, and two examples."""
    groups: Any = states.annotate(block=F("photo") / BLOCK).values(
        "block", "photo__survey", "photo__element", "state"
    )
    return list(
        groups.annotate(
            some_photo=Min("photo"),
            count=Count("pk"),
            certain=Max(Coalesce("override__state", "best")),
            sure=Min("pk", filter=Q(best=F("state"))),
            first=Min("pk"),
        ).values_list("some_photo", "photo__element", "state", "count", "certain", "sure", "first")
    )


def _covered(photos: list[dict[str, Any]], shares: list[Share]) -> list[Any]:
    """Element, findings left out and, by unit, the amount in each state, with overlaps counted once."""
    amounts: dict[int, dict[str, Any]] = defaultdict(lambda: defaultdict(lambda: np.zeros(4)))
    unmeasured: Counter[int] = Counter()
    for each in photos:
        unmeasured[each["element"]] += each["rated__unmeasured"] or 0
        for unit, by_state in (each["rated__extents"] or {}).items():
            amounts[each["element"]][unit] += by_state
    for share in shares:
        for unit, amount in share.amounts.items() if share.element_id else ():
            amounts[share.element_id or 0][unit][share.state - 1] -= share.repeated * amount
    return [
        [element, count, {unit: by_state.tolist() for unit, by_state in amounts[element].items()}]
        for element, count in unmeasured.items()
        if element
    ]
