"""From a row's coordinates, in any system, to a point or a line in degrees."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from assets import lines
from assets.importing.fields import ENDS
from assets.importing.options import Refusal, Unreadable
from assets.importing.references import NAMES_A_FILE
from assets.importing.values import BLANKS, number
from assets.numbers import MAX_LENGTH, parse_degrees

AREA_MARGIN = 10  # Degrees. Owners do use a system some way beyond its zone.
_CODE = re.compile(r"(?:(?:urn:ogc:def:crs:)?(EPSG|ESRI|OGC|IGNF)[: ]+(?:[\d.]*:)?)?(\w{1,20})", re.I)
_WKT_SYSTEM = re.compile(r"(PROJ|GEOG|COMPD_|GEOD|COMPOUND|BOUND)CR?S\[")
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?")
_PAIR = re.compile(r"\(?([^,;]+)[,;]([^,;)]+)\)?|([^;]+);([^;]+)|(\S+?),?\s+(\S+)|(.+[NS])\s*(.+[EW])")


class Shape(NamedTuple):
    """As the file has it: a point is one part with one point."""

    parts: lines.Parts
    is_line: bool = False


class System:
    """A coordinate system. With no name, degrees of WGS 84."""

    def __init__(self, name: str = "") -> None:
        self.label, self.is_projected = "WGS 84", False
        self._transform: Callable[..., Any] | None = None
        self._area: Any = None
        if not name:
            return
        import pyproj

        try:
            if code := _CODE.fullmatch(name.strip()):
                crs = pyproj.CRS.from_authority((code[1] or "EPSG").upper(), code[2])
            elif _WKT_SYSTEM.match(name) and not NAMES_A_FILE.search(name):
                crs = pyproj.CRS.from_wkt(name)
            else:
                crs = None
            if crs is None or not (crs.is_projected or crs.is_geographic):
                raise pyproj.exceptions.CRSError(name)
            self.label, self.is_projected = crs.name, crs.is_projected
            if not crs.equals("EPSG:4326", ignore_axis_order=True):
                self._transform = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform
                self._area = crs.area_of_use
        except pyproj.exceptions.ProjError as error:
            raise Refusal(
                f"{name[:60]!r} is not a known coordinate system. Give a code, such as EPSG:27700.", "crs"
            ) from error

    def to_degrees(self, parts: lines.Parts) -> lines.Parts:
        if self._transform:
            moved = (zip(*self._transform(*zip(*part, strict=True)), strict=True) for part in parts)
            parts = [[[round(x, 7), round(y, 7)] for x, y in part] for part in moved]
        for part in parts:
            for x, y in part:
                if self._transform and not (in_degrees(x, y) and self._is_near(x, y)):
                    raise Unreadable(f"Its position is far outside the area of {self.label}.")
                if not in_degrees(x, y):
                    hint = " They may be the wrong way round." if in_degrees(y, x) else ""
                    raise Unreadable(f"Latitude {y:.10g}, longitude {x:.10g} is not on Earth.{hint}")
        return parts

    def _is_near(self, x: float, y: float) -> bool:
        if not (area := self._area):
            return True
        width = (area.east - area.west) % 360 or 360
        across = (x - area.west + AREA_MARGIN) % 360 <= width + 2 * AREA_MARGIN
        return across and area.south - AREA_MARGIN <= y <= area.north + AREA_MARGIN


def in_degrees(x: float, y: float) -> bool:
    return abs(x) <= 180 and abs(y) <= 90


def shape_of(cells: dict[str, str], marks: dict[str, str] | None = None) -> Shape | None:
    """None where there is no position. With each column's decimal `marks`, the numbers are projected."""
    if (wkt := cells.get("geometry", "")).lower() not in BLANKS:
        return _from_wkt(wkt)
    if ENDS[0] in cells:
        ends = [point for names in (ENDS[:2], ENDS[2:]) if (point := _point(cells, *names, marks))]
        if ends:
            return Shape([ends[:1] if ends[0] == ends[-1] else ends], True)
    if (both := cells.get("position", "")).lower() not in BLANKS:
        if len(both) > MAX_LENGTH or not (pair := _PAIR.fullmatch(both)):
            raise Unreadable(f"{both[:60]!r} is not a latitude and a longitude.")
        # Degrees are given north first, and projected numbers east first.
        names = ("latitude", "longitude") if marks is None else ("longitude", "latitude")
        cells = dict(zip(names, map(str.strip, filter(None, pair.groups())), strict=True))
    point = _point(cells, "longitude", "latitude", marks)
    return Shape([[point]]) if point else None


def _point(
    cells: dict[str, str], x_name: str, y_name: str, marks: dict[str, str] | None
) -> list[float] | None:
    x = _coordinate(cells.get(x_name, ""), "EW", None if marks is None else marks.get(x_name, "."))
    y = _coordinate(cells.get(y_name, ""), "NS", None if marks is None else marks.get(y_name, "."))
    if not x and not y:  # Zeros are how registers say that they do not know.
        return None
    if x is None or y is None:
        raise Unreadable("It has only one of latitude and longitude.")
    return [x, y]


def _coordinate(text: str, hemispheres: str, mark: str | None) -> float | None:
    if text.lower() in BLANKS:
        return None
    if mark is not None:
        try:
            return number(text, mark)
        except Unreadable as error:
            raise Unreadable(f"The coordinate {text[:60]!r} {error}.") from None
    if _DECIMAL.fullmatch(text):
        return float(text)
    try:
        # O is west in Portuguese, Spanish and French, but east in German, so it is not read.
        return parse_degrees(text.replace(":", " "), hemispheres)
    except ValidationError:
        try:
            return number(text, "")
        except Unreadable:
            raise Unreadable(
                f"{text[:60]!r} is not a {'latitude' if 'N' in hemispheres else 'longitude'}."
            ) from None


def _from_wkt(text: str) -> Shape | None:
    import shapely

    if re.search("CIRCULAR|CURVE|SURFACE", text, re.I):
        raise Unreadable("Its geometry has curves. Have a GIS turn them into straight segments.")
    # GEOS follows nested collections by recursion.
    geometry = shapely.from_wkt(text, on_invalid="ignore") if text.upper().count("COLLECTION") < 9 else None
    if geometry is None or not (abs(shapely.get_coordinates(geometry)) < 1e12).all():
        raise Unreadable("Its geometry is damaged, or is not WKT.")
    if geometry.is_empty:
        return None
    pieces = shapely.get_parts(shapely.get_parts(geometry)) if geometry.geom_type != "Point" else []
    if strings := [piece for piece in pieces if piece.geom_type == "LineString" and not piece.is_empty]:
        return Shape([shapely.get_coordinates(string).tolist() for string in strings], True)
    inside = shapely.get_coordinates(shapely.point_on_surface(geometry)).tolist()
    return Shape([inside]) if inside and any(inside[0]) else None


def line_as_wkt(parts: lines.Parts) -> str:
    texts = (f"({', '.join(f'{x!r} {y!r}' for x, y in part)})" for part in parts)
    return f"MULTILINESTRING ({', '.join(texts)})"
