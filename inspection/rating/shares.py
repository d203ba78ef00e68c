"""A finding's share of what its photo's findings cover, so that one can be left out or counted again."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from inspection.models import FindingState, PhotoState


@dataclass(frozen=True)
class Share:
    finding_id: int
    photo_id: int
    element_id: int | None
    state: int
    repeated: float
    amounts: dict[str, float]  # In m2 and in m.


def shares_in(**photos: Any) -> Iterator[Share]:
    """Of the findings that have a state and a size."""
    extents = dict(PhotoState.objects.filter(**photos).values_list("pk", "extents"))
    states: Any = FindingState.objects.filter(**photos, state__isnull=False, finding__area_mm2__gt=0)
    states = states.exclude(kind="crack", finding__length_px=None)  # A box covers nothing.
    rows = states.order_by("pk").values_list(
        "photo", "state", "finding__area_mm2", "pk", "photo__element", "finding__repeated"
    )
    totals: dict[tuple[int, int], float] = defaultdict(float)
    for photo, state, area_mm2, *_ in rows:
        totals[photo, state] += area_mm2
    for photo, state, area_mm2, pk, element, repeated in rows:
        part = area_mm2 / totals[photo, state]
        amounts = {unit: part * by_state[state - 1] for unit, by_state in extents[photo].items()}
        yield Share(pk, photo, element, state, repeated, amounts)
