"""Changes in words, the same on a page, in a report and in an e-mail."""

from collections.abc import Iterable

from django.db.models import Case, Count, QuerySet, When

from assets.units import show_measured, unit_for
from inspection.models import Change, ChangeStatus, Survey

TONES = {"new": "poor", "grown": "poor", "unchanged": "good", "repaired": "good"}


def label(change: Change) -> str:
    words = change.get_status_display() or "Not comparable"
    return f"{words}, to confirm" if change.needs_confirming else words


def tone(change: Change) -> str:
    return "fair" if change.needs_confirming else TONES.get(change.status, "not_rated")


def describe(change: Change, units: str) -> str:
    """What was measured, whatever a person then ruled."""
    extent = "Length" if change.defect.kind == "crack" else "Area"
    match change.suggested:
        case ChangeStatus.NEW:
            return "The earlier photo shows the place clearly, and without it."
        case ChangeStatus.REPAIRED:
            return "The place is in view, and the defect no longer shows."
        case ChangeStatus.NOT_SEEN if change.pair_id:
            return "The place is hidden, out of the frame or not clear."
        case ChangeStatus.NOT_SEEN:
            return "No photo of this survey was matched to its place."
        case "":
            return "It was found again, but too little of it can be compared."
    parts = [f"{extent} {_amount(change, 'size', units)}."]
    if change.width_change_px is not None:
        parts.append(f"Width {_amount(change, 'width', units)}.")
    if change.is_kept:
        parts.append("It shows in the photo, though no finding marks it.")
    return " ".join(parts)


def _amount(change: Change, name: str, units: str) -> str:
    value, error = (change.in_mm(f"{name}_{part}") for part in ("change", "error"))
    is_area = change.defect.kind != "crack"
    if value is None or error is None:
        value, error = (getattr(change, f"{name}_{part}_px") for part in ("change", "error"))
        digits = int(name == "width")
        words = f"{abs(value):,.{digits}f} ± {error:,.{digits}f} px{'²' * is_area}"
    elif is_area:
        unit = unit_for("mm2", units)
        digits = int(error / unit.size < 10)
        words = f"{abs(value) / unit.size:,.{digits}f} ± {error / unit.size:,.{digits}f} {unit.symbol}"
    else:
        words = show_measured(abs(value), error, units)
    is_nothing = not words.split()[0].strip("0.")
    return words if is_nothing else ("\N{MINUS SIGN}" if value < 0 else "+") + words


def weather(survey: Survey, units: str) -> str:
    parts = [survey.weather, survey.surface and f"{survey.get_surface_display().lower()} surface"]
    if (degrees := survey.temperature_c) is not None:
        parts.insert(0, f"{1.8 * degrees + 32:.0f} °F" if units == "us" else f"{degrees:.0f} °C")
    return ", ".join(filter(None, parts)) or "not recorded"


def pressing_first(changes: QuerySet[Change]) -> QuerySet[Change]:
    statuses = [ChangeStatus.GROWN, ChangeStatus.NEW, ChangeStatus.REPAIRED, ChangeStatus.NOT_SEEN, ""]
    rank = Case(*(When(status=each, then=index) for index, each in enumerate(statuses)), default=9)
    rows = changes.select_related("defect", "survey", "since", "ruling__made_by")
    return rows.order_by("-needs_confirming", rank, "defect__kind", "defect__number")


def tallies(surveys: Iterable[Survey]) -> dict[int, list[tuple[Change, int]]]:
    """By survey id: how many defects have each status, which an unsaved change stands for."""
    counts: dict[int, list[tuple[Change, int]]] = {survey.pk: [] for survey in surveys}
    rows = Change.objects.filter(survey__in=list(counts)).order_by()
    order = [*ChangeStatus.values, ""]
    for survey, status, waits, count in sorted(
        rows.values_list("survey", "status", "needs_confirming").annotate(Count("pk")),
        key=lambda row: (order.index(row[1]), row[2]),
    ):
        counts[survey].append((Change(status=status, needs_confirming=waits), count))
    return counts
