"""Telling a file's format by its content, and taking a register out of a zip archive."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from assets.archives import BadArchive, open_zip
from assets.importing import limits
from assets.importing.options import Outcome, Refusal

TEXT = "Delimited text"
_REGISTERS = (".shp", ".gpkg", ".geojson", ".json", ".kml", ".xlsx", ".xls", ".ods", ".csv", ".tsv", ".txt")
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_WORKBOOKS = {"xl/workbook.xml": ".xlsx", "xl/workbook.bin": ".xlsb", "content.xml": ".ods"}
_SIGNATURES = {
    b"PK": ("Zip", ""),
    b"SQLite format 3\0": ("GeoPackage", ".gpkg"),
    b"\xd0\xcf\x11\xe0": ("Workbook", ".xls"),
    b"\0\0\x27\x0a": ("Shapefile", ".shp"),
}


def check_size(size: int, most: int = limits.MAX_BYTES, what: str = "A file") -> None:
    if size > most:
        raise Refusal(f"{what} may hold up to {most // 2**20:,} MB, and this one holds {size // 2**20:,} MB.")


def choose(layers: list[str], wanted: str, outcome: Outcome) -> str:
    """Never a guess between two."""
    outcome.layers = layers if len(layers) > 1 else []
    if wanted not in layers and (wanted or len(layers) > 1):
        raise Refusal(f"Choose the sheet or layer to import: {', '.join(layers)}.", "layer")
    outcome.layer = wanted or layers[0]
    return outcome.layer


def unpack(path: Path, folder: Path, layer: str, outcome: Outcome) -> tuple[str, Path, str]:
    """The format, the file to read, and the layer that is still to be chosen in it.

    A file that goes to a native parser is alone in `folder` under a name of ours, with nothing to refer to.
    """
    check_size(path.stat().st_size)
    format, ending = _identify(path)
    if format == "Shapefile":
        raise Refusal("A Shapefile is several files. Zip the .shp with its .shx, .dbf and .prj.")
    if format == "Zip":
        path, layer = _extract(path, folder, layer, outcome)
        format, ending = _identify(path)
        if format == "Zip":
            raise Refusal("The archive holds another archive. Unpack it first.")
    if format in ("GeoJSON", "KML"):
        check_size(path.stat().st_size, limits.MAX_DOCUMENT_BYTES, f"A {format} file")
    if ending and path != (named := folder / f"register{ending}"):
        path = shutil.copyfile(path, named)
    return format, path, layer


def _identify(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        start = file.read(4096)
    found = next((each for signature, each in _SIGNATURES.items() if start.startswith(signature)), None)
    if found and found[0] != "Zip":
        return found
    if found and start[2:4] in (b"\3\4", b"\5\6"):
        with _open(path) as archive:
            endings = [ending for name, ending in _WORKBOOKS.items() if name in archive.namelist()]
        return ("Workbook", endings[0]) if endings else found
    letters = re.sub(rb"[^!-~]", b"", start)  # The same in UTF-8 and UTF-16.
    if re.match(rb'\{["}]|\[[{\[\]]', letters):
        return "GeoJSON", ""
    if re.match(rb"<[?!\w]", letters):
        return "KML", ""
    if b"\0\0\0" in start or start.startswith((b"%PDF", b"\xff\xd8\xff", b"\x1f\x8b")):
        raise Refusal("This is not a CSV, Excel, GeoJSON, KML, GeoPackage or zipped Shapefile file.")
    return TEXT, ""


@contextmanager
def _open(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with path.open("rb") as file, open_zip(file, limits.MAX_MEMBERS, limits.MAX_BYTES) as archive:
            yield archive
    except BadArchive as error:
        raise Refusal(str(error)) from error


def _extract(path: Path, folder: Path, layer: str, outcome: Outcome) -> tuple[Path, str]:
    with _open(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|read_?me)", n, re.I)]
        registers = [name for name in names if name.lower().endswith(_REGISTERS)]
        if not registers:
            raise Refusal(f"The archive has no file that ends in {', '.join(_REGISTERS)}.")
        if len(registers) > 1:
            chosen, layer = choose(registers, layer, outcome), ""
        else:
            chosen = registers[0]
        ending = PurePosixPath(chosen).suffix.lower()
        parts = {ending: chosen}
        if ending == ".shp":
            beside = {name.lower(): name for name in names}
            parts = {e: beside[name] for e in _SHAPEFILE_PARTS if (name := chosen[:-4].lower() + e) in beside}
            if missing := [each for each in (".shx", ".dbf") if each not in parts]:
                raise Refusal(f"The Shapefile lacks its {' and '.join(missing)}.")
        try:
            for each, name in parts.items():
                with archive.open(name) as source, (folder / f"register{each}").open("wb") as target:
                    shutil.copyfileobj(source, target)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise Refusal("The archive is damaged, or needs a password.") from error
    return folder / f"register{ending}", layer
