"""Photos and findings in words, the same on a page and in a report."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from django.db.models import Count, Sum

from assets.models import Units
from assets.units import digits_for, show, show_measured, unit_for
from inspection.models import Finding, Observation, Photo, State
from inspection.summary import describe_kinds
from ml.kinds import Kind

UNKNOWN = "\N{EN DASH}"


@dataclass(frozen=True)
class Outcome:
    status: str  # waiting, failed, unusable, defects or clear
    text: str
    version: str = ""  # Changes with the findings that stand, so that a picture of them can be cached.


def outcomes(photos: Iterable[Photo]) -> dict[Photo, Outcome]:
    kinds: dict[int, Counter[str]] = {photo.pk: Counter() for photo in photos}
    versions: Counter[int] = Counter()
    counts = Finding.objects.standing().filter(photo__in=kinds).order_by().values_list("photo", "kind")
    for photo_id, kind, count, id_sum, edits in counts.annotate(Count("pk"), Sum("pk"), Sum("version")):
        kinds[photo_id][kind] = count
        versions[photo_id] += int(id_sum) + (edits << 32)
    for photo_id in Observation.objects.filter(
        Observation.OF_DEFECT, photo__in=kinds, archived_at=None
    ).values_list("photo", flat=True):
        kinds[photo_id]["note"] += 1
    return {
        photo: replace(outcome(photo, kinds[photo.pk]), version=str(versions[photo.pk])) for photo in photos
    }


def outcome(photo: Photo, kinds: Counter[str]) -> Outcome:
    """Only a photo that was analysed, and is usable, can be said to show nothing."""
    analysis = photo.analysis
    if analysis is None or analysis.state == State.QUEUED:
        return Outcome("waiting", "Waiting for analysis")
    if analysis.state == State.RUNNING:
        return Outcome("waiting", "Being analysed")
    if analysis.state == State.FAILED:
        return Outcome("failed", f"Analysis failed. {analysis.problem}")
    found = describe_kinds(kinds)
    if not analysis.usable:
        return Outcome(
            "unusable", f"Not usable. {analysis.problem}" + (found and f" It still shows {found}.")
        )
    return Outcome("defects", found) if found else Outcome("clear", "Nothing found")


def finest_crack(photo: Photo, units: str) -> str | None:
    quality = photo.analysis and photo.analysis.quality
    if not (quality and quality.finest_crack_px):
        return None
    finest_mm = quality.finest_crack_mm(photo.scale)
    unit = unit_for("mm", units)
    return (
        f"{float(f'{finest_mm / unit.size:.2g}'):g} {unit.symbol}"
        if finest_mm
        else f"{quality.finest_crack_px:g} px"
    )


def not_looked_for(looked_for: Iterable[str]) -> str:
    return ", ".join(kind.label.lower() for kind in Kind if kind.slug not in set(looked_for))


def sizes(finding: Finding, units: str) -> dict[str, str]:
    """In the portfolio's units where the photo has a scale, and otherwise plainly in pixels."""
    words = dict.fromkeys(("mean_width", "max_width", "orientation", "confidence"), UNKNOWN)
    words["spacing"] = _length(finding.spacing_mm, finding.spacing_px, units)
    if finding.kind == Kind.CRACK.slug:  # Its outline is wider than its opening, so it has no area.
        words["extent"] = _length(finding.length_mm, finding.length_px, units)
    else:
        words["extent"] = (
            f"{finding.area_px:,} px²" if finding.area_mm2 is None else _area(finding.area_mm2, units)
        )
    if finding.max_width_mm is not None:
        error_mm = finding.width_error_mm or 0
        words["mean_width"] = show(finding.mean_width_mm or 0, "mm", units, digits_for(error_mm))
        words["max_width"] = show_measured(finding.max_width_mm, error_mm, units)
    elif finding.max_width_px is not None:
        words["mean_width"] = f"{finding.mean_width_px:.1f} px"
        words["max_width"] = f"{finding.max_width_px:.1f} ± {finding.width_error_px:.1f} px"
    if finding.orientation_deg is not None:
        words["orientation"] = f"{finding.orientation_deg:.0f}°"
    if finding.confidence is not None:
        words["confidence"] = f"{finding.confidence:.0%}"
    return words


def _length(mm: float | None, px: float | None, units: str) -> str:
    if mm is not None:
        return show(mm, "mm", units, 0 if mm >= 10 else 1)
    return UNKNOWN if px is None else f"{px:,.0f} px"


def _area(mm2: float, units: str) -> str:
    if units == Units.US:
        is_large = mm2 / 1e6 >= unit_for("m2", units).size
        return show(mm2 / 1e6, "m2", units, 2) if is_large else show(mm2, "mm2", units, 0)
    if mm2 >= 1e6:
        return f"{mm2 / 1e6:,.2f} m²"
    return f"{mm2 / 100:,.0f} cm²" if mm2 >= 1000 else f"{mm2:.0f} mm²"
