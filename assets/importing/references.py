"""What in a GIS file could make GDAL or PROJ open another file. It imports no Django."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from assets.importing.options import Refusal

# In a coordinate system's WKT. PROJ opens the grid that it names as soon as it parses it.
NAMES_A_FILE = re.compile(r"PARAMETERFILE|PROJ4|PROJ[- ]|[+\s\"]\w+\s*=", re.I)
_PATH = re.compile(r"[/\\]\S")
_RTREE = r'VIRTUAL TABLE (\w+|"[^"]+") USING rtree ?\(id, ?minx, ?maxx, ?miny, ?maxy\)\Z'
_ORDINARY = re.compile(rf"CREATE ((TABLE|VIEW|TRIGGER|INDEX|UNIQUE INDEX)\b|{_RTREE})", re.I)


def check_system(definition: bytes) -> None:
    """A bare name is only looked for among PROJ's own grids, and Web Mercator's usual WKT has one."""
    text = definition.decode(errors="replace")
    if _PATH.search(text) and NAMES_A_FILE.search(text):
        raise Refusal("Its coordinate system refers to another file. Save it in one that has an EPSG code.")


def check_geopackage(path: Path) -> None:
    """GDAL itself refuses a view that calls one of its functions that reach outside."""
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        for name, sql in database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"):
            start = _ORDINARY.match(" ".join(sql.split()))
            # As a view, the list of systems could show this check one thing and GDAL another.
            if not start or (name.lower() == "gpkg_spatial_ref_sys" and start[1].upper() != "TABLE"):
                raise Refusal("This GeoPackage has a virtual table, which could refer to other files.")
        database.text_factory = bytes
        for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
            for cell in row:
                if isinstance(cell, bytes):
                    check_system(cell)
