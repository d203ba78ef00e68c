"""A drive's units, kilometres and frames as spreadsheets or GeoJSON. Always metric, and with no pictures."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.http import FileResponse
from django.utils.text import slugify

from assets import spreadsheets
from inspection.roads.models import Frame, RoadRun
from inspection.roads.results import Results, Row
from ml.errors import InputError
from ml.pavement.units import KILOMETRE_M, UNIT_M

TABLES = ("units", "kilometres", "frames")
ENDINGS = (*spreadsheets.CONTENT_TYPES, "geojson")
_FRAME_COLUMNS = (
    *("time_s", "chainage_m", "direction", "latitude", "longitude", "kind", "found", "confidence", "problem"),
    *Frame.DECIDED,
)


def file_name(run: RoadRun, part: str) -> str:
    return f"{slugify(run.structure.reference) or 'road'}-{run.date}-lane-{run.lane}-{part}"


def require_read(run: RoadRun) -> None:
    if not run.is_read:
        raise InputError(f"The drive has no results. {run.reason or 'It is being analysed.'}")


def download(run: RoadRun, table: str, ending: str) -> FileResponse:
    require_read(run)
    about: Row = {
        "reference": run.structure.reference,
        "name": run.structure.name,
        "date": run.date,
        "lane": run.lane,
    }
    found = [
        (about | row, shape) for row, shape in (_frames(run) if table == "frames" else _lengths(run, table))
    ]
    name = file_name(run, table)
    if ending != "geojson":
        header = list(found[0][0] if found else about)
        return spreadsheets.download(name, ending, header, (list(row.values()) for row, _ in found))
    features = [{"type": "Feature", "geometry": shape, "properties": row} for row, shape in found]
    text = json.dumps({"type": "FeatureCollection", "features": features}, cls=DjangoJSONEncoder)
    return spreadsheets.attachment(
        f"{name}.geojson", "application/geo+json", lambda to: to.writelines([text.encode()])
    )


def _lengths(run: RoadRun, table: str) -> Iterator[tuple[Row, Any]]:
    results = Results(run)
    parts: dict[tuple[str, float], list[Any]] = defaultdict(list)
    size_m = UNIT_M if table == "units" else KILOMETRE_M
    for unit in results.stored:
        parts[unit.direction, round(unit.start_m, 1) // size_m] += unit.parts
    for row in getattr(results, table):
        line, index, change = (
            parts[row["direction"], row["start_m"] // size_m],
            row["index"] or {},
            row["change"] or {},
        )
        flat = {
            name: value
            for name, value in row.items()
            if name not in ("surveyed", "shares", "marked", "index", "change")
        }
        flat |= {f"{kind}_share": share for kind, share in row["shares"].items()}
        flat |= {f"{name}_frames": count for name, count in row["marked"].items()}
        flat |= {"pci_jtg_5210": index.get("pci"), "dr_percent": index.get("dr_percent")}
        flat |= {"compared_with": change.get("since"), "cracked_share_change": change.get("cracked_share")}
        flat |= {"pci_change": change.get("pci"), "positions_from": run.outcome["positions_from"]}
        yield flat, {"type": "MultiLineString", "coordinates": line} if line else None


def _frames(run: RoadRun) -> Iterator[tuple[Row, Any]]:
    for frame in Frame.objects.filter(run=run, file__archived_at=None).select_related("file").iterator():
        row = {"source": frame.file.name, **{name: getattr(frame, name) for name in _FRAME_COLUMNS}}
        point = {"type": "Point", "coordinates": [frame.longitude, frame.latitude]}
        yield (
            row | {"time_s": round(frame.time_s, 3), "cracks": len(frame.cracks)},
            None if frame.latitude is None else point,
        )
