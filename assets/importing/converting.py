"""Turns a workbook or GIS file into rows of JSON, in a child process that `tables` starts.

These formats are parsed whole, mostly by native code. Here, a damaged file or one built to exhaust memory
ends only this process. It imports no Django.
"""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

from assets.importing import limits, references
from assets.importing.options import Refusal

Feature: TypeAlias = tuple[dict[str, Any], str]  # Its properties, and its geometry as WKT.


@dataclass
class Layer:
    rows: Iterable[list[Any]]
    crs: str = ""


Layers: TypeAlias = dict[str, Callable[[], Layer]]


def _workbook(path: Path) -> Layers:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_path(path)
    sheets = [
        book.get_sheet_by_name(each.name, load_merged_cells=False)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]

    sheets = [sheet for sheet in sheets if sheet.height > 1]
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets  # One column is a page of notes.

    def rows(sheet: Any) -> Iterator[list[Any]]:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [getattr(cell, "value", cell) for cell in row]  # An error's value is such as "#REF!".

    return {s.name: lambda s=s: Layer(rows(s)) for s in sheets}  # type: ignore[misc]


def _gdal(path: Path) -> Layers:
    import pyogrio.raw
    import shapely

    def read(name: str) -> Layer:
        meta, _, shapes, columns = pyogrio.raw.read(
            path, layer=name, force_2d=True, datetime_as_string=True, max_features=limits.MAX_ROWS + 1
        )
        cells = [c.astype(str).astype(float) if c.dtype == "float32" else c for c in columns]
        header = list(meta["fields"])
        if shapes is not None:
            geometries = shapely.from_wkb(shapes, on_invalid="ignore")
            texts = shapely.to_wkt(geometries, rounding_precision=-1)
            texts[shapely.is_missing(geometries) & shapes.astype(bool)] = "damaged"
            header, cells = ["geometry", *header], [texts, *cells]
        return Layer([header, *zip(*(column.tolist() for column in cells), strict=True)], meta["crs"] or "")  # type: ignore[list-item]

    layers = pyogrio.list_layers(path).tolist()
    names = [name for name, geometry in layers if geometry] or [name for name, _ in layers]
    return {name: lambda name=name: read(name) for name in names}  # type: ignore[misc]


def _geopackage(path: Path) -> Layers:
    references.check_geopackage(path)
    return _gdal(path)


def _shapefile(path: Path) -> Layers:
    if (system := path.with_suffix(".prj")).exists():
        references.check_system(system.read_bytes())
    return _gdal(path)


def _tabulated(features: list[Feature], crs: str = "") -> Layers:
    names = list(dict.fromkeys(name for properties, _ in features for name in properties))
    if len(names) > limits.MAX_COLUMNS:
        raise Refusal(f"A file may have up to {limits.MAX_COLUMNS:,} columns.")

    def rows() -> Iterator[list[Any]]:
        placed = any(wkt for _, wkt in features)
        yield ["geometry"] * placed + names
        for properties, wkt in features:
            yield [wkt] * placed + [properties.get(name) for name in names]

    return {"": lambda: Layer(rows(), crs)}


def _wkt(geometry: Any) -> str:
    import shapely.geometry

    try:
        return shapely.to_wkt(shapely.geometry.shape(geometry), rounding_precision=-1) if geometry else ""
    except (ValueError, TypeError, LookupError, AttributeError, shapely.errors.ShapelyError):
        return "damaged"  # Which rejects this row alone.


def _geojson(path: Path) -> Layers:
    document = json.loads(path.read_bytes())
    if not isinstance(document, dict) or document.get("type") not in ("FeatureCollection", "Feature"):
        raise Refusal("This JSON is not GeoJSON: it has no FeatureCollection.")
    features = []
    for feature in document.get("features", [document]):
        properties = feature.get("properties") or {}
        # GIS programs number features as they write them, so only an id that is text is the owner's.
        if isinstance(feature.get("id"), str) and not feature["id"].rpartition(".")[2].isdigit():
            properties.setdefault("id", feature["id"])
        features.append((properties, _wkt(feature.get("geometry"))))
    crs = document.get("crs") or {}
    return _tabulated(features, str(crs.get("properties", {}).get("name", "unnamed")) if crs else "")


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, *declared: Any) -> None:
        raise Refusal("This XML declares a document type, which KML never needs.")


def _kml(path: Path) -> Layers:
    root = ElementTree.parse(path, ElementTree.XMLParser(target=_NoDoctype()))
    features = []
    for mark in root.iterfind(".//{*}Placemark"):
        properties = {name: mark.findtext(f"{{*}}{name}") for name in ("name", "description")}
        properties |= {d.get("name", ""): d.findtext("{*}value") for d in mark.iterfind(".//{*}Data")}
        properties |= {d.get("name", ""): d.text for d in mark.iterfind(".//{*}SimpleData")}
        features.append((properties, _kml_geometry(mark)))
    # Such a name is the owner's number for it, and the description is what people call it.
    names = [(properties["name"] or "").strip() for properties, _ in features]
    if 2 * len({n for n in names if len(n) > 4 and n.isalnum() and n[0].isdigit()}) > len(names):
        for properties, _ in features:
            properties.setdefault("reference", properties.pop("name"))
            if len(text := (properties["description"] or "").strip()) <= 200 and "<" not in text:
                properties["name"] = properties.pop("description")
    return _tabulated(features)


def _kml_geometry(mark: ElementTree.Element) -> str:
    for tag, form in [
        ("LineString", "MULTILINESTRING ({})"),
        ("Point", "MULTIPOINT ({})"),
        ("outerBoundaryIs", "POLYGON ({})"),
    ]:
        parts = []
        for element in mark.iterfind(f".//{{*}}{tag}//{{*}}coordinates"):
            points = ",".join(piece.strip() for piece in (element.text or "").split(",")).split()
            parts.append(f"({', '.join(' '.join(point.split(',')[:2]) for point in points)})")
        if parts:
            return form.format(", ".join(parts[:1] if tag == "outerBoundaryIs" else parts))
    return ""


READERS = {
    "Workbook": _workbook,
    "Shapefile": _shapefile,
    "GeoPackage": _geopackage,
    "GeoJSON": _geojson,
    "KML": _kml,
}


def _convert(format: str, path: Path, wanted: str, target: Path) -> dict[str, Any]:
    layers = READERS[format](path)
    if not layers:
        raise Refusal("The file has no rows.")
    name = next(iter(layers)) if len(layers) == 1 and not wanted else wanted
    if name not in layers:
        return {"layers": list(layers)}
    layer = layers[name]()
    with target.open("wb") as file:
        for row in layer.rows:
            file.write(json.dumps(row, ensure_ascii=False, default=str).encode() + b"\n")
            if file.tell() > 2 * limits.MAX_BYTES:  # A workbook can repeat one long text at no cost.
                raise Refusal("The file's cells hold more than can be imported at once.")
    return {"layers": list(layers), "layer": name, "crs": layer.crs}


def main() -> None:
    if sys.platform == "linux":
        import resource

        most = resource.getrlimit(resource.RLIMIT_DATA)[1]
        allowed = (
            limits.CONVERTER_BYTES if most == resource.RLIM_INFINITY else min(most, limits.CONVERTER_BYTES)
        )
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, most))
    format, path, layer, target = json.load(sys.stdin)
    try:
        answer = _convert(format, Path(path), layer, Path(target))
    except Refusal as refusal:
        answer = {"refusal": str(refusal)}
    except Exception as error:  # Each parser has its own, and all mean the same to the owner.
        cause = str(error).replace(str(Path(path).parent), "")[:200] or "it is too large"
        answer = {"refusal": f"This {format} file cannot be read: {cause}"}
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
