"""A survey's findings as CSV, Excel, GeoJSON or DXF."""

import json
import re
from datetime import date
from typing import IO

from django.http import FileResponse

from assets import spreadsheets
from inspection.models import Survey
from inspection.reports.records import COLUMNS, Record, records_of
from inspection.reports.survey_report import held

CONTENT_TYPES = {**spreadsheets.CONTENT_TYPES, "geojson": "application/geo+json", "dxf": "image/vnd.dxf"}
POSITIONS = (
    "A point is never the defect's own position. `position_is` says whether it is where the camera was, "
    "or the structure's position in the register."
)


def download(survey: Survey, format: str) -> FileResponse:
    """`format` is one of `CONTENT_TYPES`."""
    with held(survey) as survey:
        records = records_of(survey)
    name = re.sub(r"\W+", "-", f"{survey.structure.reference} {survey.date} findings").strip("-")
    return spreadsheets.attachment(
        f"{name}.{format}", CONTENT_TYPES[format], lambda file: _write(file, format, records)
    )


def _write(file: IO[bytes], format: str, records: list[Record]) -> None:
    if format == "dxf":
        from inspection.reports.drawing import write_dxf  # ezdxf is slow to load.

        write_dxf(file, records)
    elif format == "geojson":
        collection = {"type": "FeatureCollection", "description": POSITIONS}
        features = [_feature(record) for record in records]
        file.write(json.dumps(collection | {"features": features}, ensure_ascii=False).encode())
    else:
        dated = (record | {"survey_date": date.fromisoformat(record["survey_date"])} for record in records)
        spreadsheets.write(file, format, COLUMNS, ([row.get(name) for name in COLUMNS] for row in dated))


def _feature(record: Record) -> Record:
    point = {"type": "Point", "coordinates": [record["longitude"], record["latitude"]]}
    properties = {name: record.get(name) for name in COLUMNS}
    return {"type": "Feature", "geometry": point if record["position_is"] else None, "properties": properties}
