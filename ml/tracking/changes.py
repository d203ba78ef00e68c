"""From the evidence on a defect's findings in two photos to its status, and the size of its change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ml.tracking.evidence import Evidence

SEEN_SHARE = 0.25  # Of the part that both photos frame.
NEW_SHARE, TRACE_SHARE = 0.5, 0.15  # Of a new defect: what was clearly absent, and what may seem to show.
REPAIRED_SHARE = 0.6
MIN_FRAMED_SHARE = 0.5  # Of a defect that is called repaired.


class Status(StrEnum):
    NEW = "new"
    GROWN = "grown"
    UNCHANGED = "unchanged"
    REPAIRED = "repaired"
    NOT_SEEN = "not_seen"


@dataclass(frozen=True)
class Change:
    """In the earlier photo's pixels. `size` is a length for a crack, and otherwise an area."""

    status: Status
    compared: float = 0  # How much of it both photos show.
    size_change: float | None = None
    size_error: float | None = None
    width_change: float | None = None
    width_error: float | None = None
    is_detected: bool = True  # Whether a finding covers its growth, which may else be a pen line or a leaf.

    @property
    def is_larger(self) -> bool:
        return (self.size_change or 0) > (self.size_error or 0)

    @property
    def is_wider(self) -> bool:
        return (self.width_change or 0) > (self.width_error or 0)

    @property
    def needs_confirming(self) -> bool:
        """Cold and wet both widen a crack in a photo, and a repair takes a defect off the books."""
        return self.status == Status.REPAIRED or (
            self.status == Status.GROWN and not (self.is_larger and self.is_detected)
        )


def judge(before: Sequence[Evidence], after: Sequence[Evidence]) -> Change | None:
    """None for a defect that the later photo has, where too little of it can be compared."""
    units = [(each, 1.0) for each in before] + [(each, each.zoom) for each in after]
    sized = [(each, zoom if each.is_line else zoom**2) for each, zoom in units]
    earlier, later = sized[: len(before)], sized[len(before) :]

    def total(side: list[tuple[Evidence, float]], name: str) -> float:
        return sum(getattr(each, name) * unit for each, unit in side)

    gained = max(
        total(later, "absent") + max((e.beyond * unit for e, unit in later), default=0),
        total(earlier, "beyond"),
    )
    present = max(total(earlier, "present"), total(later, "present"))
    error = math.hypot(*(each.error * unit for each, unit in later or earlier))
    if not before and gained > max(error, NEW_SHARE * total(later, "framed"), present / TRACE_SHARE):
        return Change(Status.NEW, 0, total(later, "framed") - present, error)
    framed = min(filter(None, (total(earlier, "framed"), total(later, "framed"))), default=0)
    if present <= SEEN_SHARE * framed and not (before and after and framed):
        if not before:
            return Change(Status.GROWN, present, gained, error) if gained > max(error, present) else None
        is_gone = total(earlier, "gone") > REPAIRED_SHARE * framed
        in_view = framed > MIN_FRAMED_SHARE * total(earlier, "size")
        return Change(Status.REPAIRED if is_gone and in_view and not after else Status.NOT_SEEN)

    # Along the earlier line if it was found, so that the width of a new stretch has no say.
    measured = [(each, unit) for each, unit in earlier if each.width] or [p for p in later if p[0].width]
    width_change = width_error = None
    if measured:
        sign = -1 if any(each.width for each, _ in earlier) else 1
        shares = [each.framed * unit / total(measured, "framed") for each, unit in measured]
        width_change = sign * sum(
            s * e.wider_by * unit for s, (e, unit) in zip(shares, measured, strict=True)
        )
        width_error = sum(s * e.width_error * unit for s, (e, unit) in zip(shares, measured, strict=True))
    # As much as seems to have closed up shows how far the light alone can mislead.
    closed = total([pair for pair in earlier if pair[0].is_line], "absent")
    is_detected = total(later, "absent") - closed > error
    change = Change(Status.GROWN, present, gained - closed, error, width_change, width_error, is_detected)
    if change.is_larger or change.is_wider:
        return change
    return replace(change, status=Status.UNCHANGED) if present > TRACE_SHARE * framed else None
