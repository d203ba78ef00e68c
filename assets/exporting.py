"""The register as a file that imports back unchanged."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.db.models import Max, QuerySet, TextField
from django.db.models.functions import Cast, Length
from django.http import FileResponse
from django.utils import timezone

from assets import index, schedule, spreadsheets
from assets.importing.fields import CONTINUATION, DERIVED, EXPORTED, OWN_PREFIX, PLAIN, RESERVED
from assets.importing.places import line_as_wkt
from assets.models import ColumnSet, ExtraColumns, Rating, Structure
from assets.models.conditions import COMPONENTS

CONTENT_TYPES = {"geojson": "application/geo+json", **spreadsheets.CONTENT_TYPES}
BATCH = 2000
PIECE = 32_000  # Characters of a line in each cell.


def download(user: Any, query: Any) -> FileResponse:
    """The user's structures that pass the map's filters, in the query's `format`."""
    if (format := query.get("format") or "geojson") not in CONTENT_TYPES:
        raise ValidationError({"format": f"Choose one of: {', '.join(CONTENT_TYPES)}."})
    selection = index.select(user, query)
    ids = selection.table.id[selection.places(slice(None))].tolist()
    name = f"structures-{timezone.localdate()}.{format}"
    return spreadsheets.attachment(name, CONTENT_TYPES[format], lambda file: write(file, format, ids))


def write(file: IO[bytes], format: str, ids: Sequence[int]) -> None:
    export = _Export(ids)
    if format == "geojson":
        _write_geojson(file, export)
    else:
        geometry = ["geometry", *(f"geometry {number}" for number in range(2, export.pieces + 1))]
        header = [*export.header[:3], "latitude", "longitude", *export.header[3:], *geometry]
        spreadsheets.write(file, format, header, _sheet_rows(export))


class _Export:
    def __init__(self, ids: Sequence[int]) -> None:
        self._batches = [ids[start : start + BATCH] for start in range(0, len(ids), BATCH)]
        sets: set[int] = set()
        portfolios: set[int] = set()
        longest = 0
        for batch in self._batches:
            structures = Structure.objects.filter(pk__in=batch).order_by()
            for portfolio, columns in structures.values_list("portfolio", "extra__columns").distinct():
                portfolios.add(portfolio)
                sets.add(columns)
            longest = max(longest, _longest_line(structures))
        # Cutting between points leaves a little of each cell unused.
        self.pieces = longest // (PIECE - 200) + 1
        self._names = dict(
            ColumnSet.objects.filter(pk__in=sets - {None}).order_by("pk").values_list("pk", "names")
        )
        self._extras = list(dict.fromkeys(name for names in self._names.values() for name in names))
        self._last = ["portfolio__name"] if len(portfolios) > 1 else []
        self.header = [*EXPORTED, *DERIVED, *["portfolio"] * len(self._last), *map(_title, self._extras)]

    def rows(self) -> Iterator[tuple[list[Any], float | None, float | None, Any]]:
        """Each structure's cells for the header, its latitude, its longitude and its line."""
        plain = ("reference", *PLAIN)
        others = ("pk", "latitude", "longitude", "line", "extra__columns", "extra__packed")
        derived = ("summary__inspected_on", "summary__suggested", "portfolio__interval_months")
        unrated = [None] * (2 + len(COMPONENTS))
        for batch in self._batches:
            ratings = Rating.objects.filter(structure__in=batch)
            in_force: dict[int, list[Any]] = {}
            for pk, *rating in ratings.values_list("structure", "date", "condition", *COMPONENTS):
                in_force.setdefault(pk, rating)
            structures = Structure.objects.filter(pk__in=batch).order_by()
            by_id = {row[0]: row for row in structures.values_list(*others, *derived, *plain, *self._last)}
            for pk, latitude, longitude, line, columns, packed, *rest in map(by_id.__getitem__, batch):
                surveyed, suggested, usual_months, *cells = rest
                inspected, months = (cells[plain.index(name)] for name in ("inspected_on", "interval_months"))
                due = schedule.due_on(schedule.latest(inspected, surveyed), months or usual_months)
                if columns and columns not in self._names:  # It was edited a moment ago.
                    self._names[columns] = ColumnSet.objects.get(pk=columns).names
                extras = ExtraColumns.unpack(self._names[columns], packed) if columns else {}
                cells[len(plain) : len(plain)] = [*in_force.get(pk, unrated), due, suggested]
                yield [*cells, *map(extras.get, self._extras)], latitude, longitude, line


def _longest_line(structures: QuerySet[Structure]) -> int:
    """As JSON, which is longer than the same line as WKT."""
    return structures.aggregate(most=Max(Length(Cast("line", TextField()))))["most"] or 0


def _title(name: str) -> str:
    is_taken = name in RESERVED or name.startswith(OWN_PREFIX) or CONTINUATION.fullmatch(name)
    return OWN_PREFIX + name if is_taken else name


def _sheet_rows(export: _Export) -> Iterator[list[Any]]:
    for cells, latitude, longitude, line in export.rows():
        pieces = []
        if line:
            # Each piece but the last ends with a comma, so none has a space at its edge to be trimmed.
            spaced = line_as_wkt(line).replace(" ", "_").replace(",_", ", ")
            wrapped = (
                textwrap.wrap(spaced, PIECE, break_on_hyphens=False) if len(spaced) > PIECE else [spaced]
            )
            pieces = [piece.replace("_", " ") for piece in wrapped]
        yield [*cells[:3], latitude, longitude, *cells[3:], *pieces, *[None] * (export.pieces - len(pieces))]


def _write_geojson(file: IO[bytes], export: _Export) -> None:
    file.write(b'{"type": "FeatureCollection", "features": [')
    for number, (cells, latitude, longitude, line) in enumerate(export.rows()):
        geometry = None if latitude is None else {"type": "Point", "coordinates": [longitude, latitude]}
        if line:
            geometry = {"type": "MultiLineString", "coordinates": line}
        properties = {
            name: None if cell == "" else cell for name, cell in zip(export.header, cells, strict=True)
        }
        feature = {"type": "Feature", "properties": properties, "geometry": geometry}
        file.write(
            (",\n" if number else "\n").encode()
            + json.dumps(feature, ensure_ascii=False, default=str).encode()
        )
    file.write(b"\n]}\n")
