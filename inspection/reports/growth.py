"""A report's section on what has changed since the last survey."""

from pathlib import Path
from typing import Any

from inspection.models import Change, ChangeStatus, Survey
from inspection.reports.house_style import day
from inspection.tracking import wording
from inspection.tracking.pictures import Scene, scene_of

LISTED, PICTURED = 300, 8
_LEVELS = {"poor": 3, "fair": 2, "good": 1}


def growth_content(survey: Survey, units: str) -> dict[str, Any] | None:
    """None for a survey with nothing before it."""
    changes = wording.pressing_first(Change.objects.filter(survey=survey))
    if not (count := changes.count()):
        return None
    rows, pictured = [], 0
    for change in changes[:LISTED]:
        is_news = change.status in (ChangeStatus.NEW, ChangeStatus.GROWN, ChangeStatus.REPAIRED)
        scene = (
            scene_of(change, close=change.status == ChangeStatus.GROWN)
            if is_news and pictured < PICTURED
            else None
        )
        pictured += bool(scene)
        rows.append(
            {
                "label": change.defect.label,
                "status": wording.label(change),
                "level": _LEVELS.get(wording.tone(change), 0),
                "text": wording.describe(change, units)
                + (f" Ruled by {change.ruling}." if change.ruling else ""),
                "since": day(change.since.date),
                "scene": scene and vars(scene),
            }
        )
    visits = [*Survey.objects.filter(pk__in=changes.values("since")).order_by("date", "pk"), survey]
    return {
        "tally": ", ".join(
            f"{n:,} {wording.label(each).lower().replace(', to', ' but to')}"
            for each, n in wording.tallies([survey])[survey.pk]
        ),
        "weather": [[day(each.date), wording.weather(each, units)] for each in visits],
        "day": day(survey.date),
        "rows": rows,
        "more": count - len(rows),
    }


def write_pictures(growth: dict[str, Any] | None, folder: Path) -> None:
    for index, row in enumerate(growth["rows"] if growth else ()):
        for side in ("before-marked", "after-marked") if row["scene"] else ():
            (folder / f"change-{index}-{side}.jpg").write_bytes(Scene(**row["scene"]).jpeg(side))
