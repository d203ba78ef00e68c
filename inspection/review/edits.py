"""Each thing that a reviewer can do to findings, worked out as a `Change`."""

from functools import cache
from typing import Any

import shapely

from assets.units import show_exactly
from inspection.history import labels_of
from inspection.models import Finding, Photo, Verdict
from inspection.pictures import decoding_slots, read_original
from inspection.rating.wording import state_of
from inspection.review.recording import MEASURED, Change
from ml import shapes
from ml.arrays import Rgb
from ml.errors import InputError
from ml.kinds import Kind

_VERBS = {
    Verdict.ACCEPTED: "Accepted",
    Verdict.REJECTED: "Rejected",
    Verdict.UNREVIEWED: "Withdrew the decision on",
}
MIN_TAPED_MM = 10
READINGS = {"crack": ("gauge_mm", "gauge reading"), "spalling": ("taped_mm", "taped size")}


def decide(findings: list[Finding], verdict: str) -> Change:
    text = f"{_VERBS[Verdict(verdict)]} {labels_of(findings)}"
    return Change(lambda: text, {finding: {"verdict": verdict} for finding in findings})


def comment(finding: Finding, text: str) -> Change:
    return Change(lambda: f"Commented on {finding.defect}: {text}", {finding: {}}, comment=text)


def enter_reading(finding: Finding, mm: float | None) -> Change:
    if finding.kind not in READINGS:
        raise InputError("Only a crack takes a gauge reading, and only a spall a taped size.")
    name, what = READINGS[finding.kind]
    if name == "taped_mm" and mm and mm < MIN_TAPED_MM:
        raise InputError(f"No spall is only {mm:g} mm across. Type thousands with no separator.")
    units = finding.photo.survey.structure.portfolio.units
    done = f"Entered a {what} of {show_exactly(mm, 'mm', units)} for" if mm else f"Removed the {what} of"
    return Change(lambda: f"{done} {finding.defect}", _vouched(finding, {name: mm}))


def judge(finding: Finding, state: int | None) -> Change:
    text = (
        f"Judged {finding.defect} to be in state {state}"
        if state
        else f"Withdrew the judgement of {finding.defect}"
    )
    return Change(lambda: text, _vouched(finding, {"judged_state": state}))


def change_kind(finding: Finding, kind: str) -> Change:
    if kind == finding.kind:
        raise InputError(f"{finding.defect} is already of this kind.")
    _require_no_override([finding])
    values: dict[str, Any] = {"kind": kind, "gauge_mm": None, "taped_mm": None, "judged_state": None}
    values["suggested_kind"] = finding.suggested_kind or finding.kind
    if "crack" in (kind, finding.kind):
        values |= Measurer(finding.photo, [finding])(kind, shapes.filled(finding.outline))
    was = finding.defect.label
    return Change(
        lambda: f"Changed {was} to {finding.get_kind_display().lower()}, {finding.defect}",
        _vouched(finding, values),
    )


def draw(photo: Photo, kind: str, points: shapes.Path, brush_px: float) -> Change:
    values = Measurer(photo, [])(kind, shapes.drawn(Kind[kind.upper()], points, brush_px))
    finding = Finding(photo=photo, origin=Finding.Origin.PERSON, verdict=Verdict.ACCEPTED, **values)
    return Change(lambda: f"Drew {finding.defect}", added=[finding])


def extend(finding: Finding, points: shapes.Path, brush_px: float) -> Change:
    shape = shapes.filled(finding.outline) | shapes.drawn(Kind[finding.kind.upper()], points, brush_px)
    return Change(lambda: f"Added to {finding.defect}", _reshaped(finding, shape))


def cut(finding: Finding, points: shapes.Path) -> Change:
    shape, removed = shapes.filled(finding.outline), shapes.drawn(None, points, 0)
    if not shape.intersects(removed):
        raise InputError(f"Draw around the part of {finding.defect} that is to go.")
    return Change(lambda: f"Cut away part of {finding.defect}", _reshaped(finding, shape - removed))


def split(finding: Finding, points: shapes.Path) -> Change:
    """The larger part keeps the label, the comments and anything measured on site."""
    larger, smaller = shapes.split(shapes.filled(finding.outline), points)
    measure = Measurer(finding.photo, [finding])
    other = Finding(
        photo=finding.photo,
        analysis_id=finding.analysis_id,
        origin=finding.origin,
        suggested_kind=finding.suggested_kind,
        confidence=finding.confidence,
        verdict=Verdict.UNREVIEWED,  # A split is often made in order to reject a part.
        is_reshaped=True,
        **measure(finding.kind, smaller),
    )
    updates = _vouched(finding, measure(finding.kind, larger) | {"is_reshaped": True})
    return Change(lambda: f"Split {other.defect} from {finding.defect}", updates, [other])


def merge(findings: list[Finding]) -> Change:
    """The first takes in the others, with their comments and actions.

    A reading or judgement of a part in a better state is dropped: it would now speak for the worst.
    """
    first, *others = findings
    if not others or any((each.photo_id, each.kind) != (first.photo_id, first.kind) for each in others):
        raise InputError("Merge two or more findings of one kind, in one photo.")
    if len({finding.is_box for finding in findings}) > 1:
        raise InputError("A box cannot be merged with a crack that is traced. Reject the box instead.")
    _require_no_override(findings)
    shape = shapely.union_all([shapes.filled(finding.outline) for finding in findings])
    values = Measurer(first.photo, findings)(first.kind, shape) | {"is_reshaped": True}
    states = [state_of(finding).state or 0 for finding in findings]
    worst = [finding for finding, state in zip(findings, states, strict=True) if state == max(states)]
    for name in ("gauge_mm", "taped_mm", "judged_state"):
        values[name] = max(filter(None, (getattr(finding, name) for finding in worst)), default=None)
    updates = _vouched(first, values) | {finding: {"archived": True} for finding in others}
    return Change(lambda: f"Merged {labels_of(others)} into {first.defect}", updates, absorbed=others)


class Measurer:
    """Gives a finding's measured fields for a shape in one photo, which it decodes once at most."""

    def __init__(self, photo: Photo, replaced: list[Finding], pixels: Rgb | None = None) -> None:
        self._photo = photo
        self._is_drawn = pixels is None and not any(
            each.kind == "crack" and each.origin == Finding.Origin.MODEL for each in replaced
        )
        self._is_box = any(each.is_box for each in replaced)
        self._read = cache(lambda: read_original(photo).pixels if pixels is None else pixels)
        cracks = Finding.objects.standing().filter(photo=photo, kind="crack")
        self._neighbours = cracks.exclude(pk__in=[each.pk for each in replaced]).values_list(
            "outline", flat=True
        )

    def __call__(self, kind: str, shape: shapes.Shape, *, is_box: bool = False) -> dict[str, Any]:
        """What is left of a box is still one: its middle is no centre line, so it is measured as an area."""
        size = self._photo.width, self._photo.height
        measured_as = Kind.SPALLING if is_box or self._is_box else Kind[kind.upper()]
        with decoding_slots:
            found = shapes.measure(
                measured_as, shape, size, self._read, self._neighbours, is_drawn=self._is_drawn
            )
        values = found.as_json(None) | {"kind": kind}
        return {name: values[name] for name in MEASURED}


def _require_no_override(findings: list[Finding]) -> None:
    if overridden := [finding for finding in findings if state_of(finding).override]:
        raise InputError(
            f"An engineer set the state of {overridden[0].defect}, and must withdraw that first."
        )


def _reshaped(finding: Finding, shape: shapes.Shape) -> dict[Finding, dict[str, Any]]:
    return _vouched(finding, Measurer(finding.photo, [finding])(finding.kind, shape) | {"is_reshaped": True})


def _vouched(finding: Finding, values: dict[str, Any]) -> dict[Finding, dict[str, Any]]:
    """To correct or measure a finding is to accept it."""
    if finding.verdict == Verdict.REJECTED:
        raise InputError(f"{finding.defect} is rejected. Accept it first.")
    return {finding: values | {"verdict": Verdict.ACCEPTED}}
