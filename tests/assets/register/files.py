"""Registers for the tests to import."""

import io
import zipfile

import numpy as np
import pyogrio.raw
import shapely

from assets import exporting

ITEMS = {
    "STATE_CODE_001": "10",
    "STRUCTURE_NUMBER_008": "   0042 A",
    "RECORD_TYPE_005A": "1",
    "FEATURES_DESC_006A": "'MILL CREEK, EAST  '",
    "FACILITY_CARRIED_007": "'O'HARA ROAD'",
    "LAT_016": "39300000",
    "LONG_017": "075153600",
    "ADT_029": "100",
    "OPEN_CLOSED_POSTED_041": "P",
    "STRUCTURE_TYPE_043B": "02",
    "DECK_COND_058": "7",
    "CULVERT_COND_062": "N",
    "DATE_OF_INSPECT_090": "420",
    "SCOUR_CRITICAL_113": "3",
}


def inventory(*rows):
    return "\r\n".join([",".join(ITEMS), *(",".join((ITEMS | row).values()) for row in rows)])


def exported(portfolio, format="csv"):
    exporting.write(file := io.BytesIO(), format, list(portfolio.structure_set.values_list("pk", flat=True)))
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def write_layer(path, crs="EPSG:32631", **options):
    """One point where UTM zone 31's central meridian, 3° east, is a metre north of the equator."""
    points, ids = shapely.to_wkb([shapely.Point(500_000, 1)]), [np.array(["007"], object)]
    pyogrio.raw.write(path, points, ids, ["ID"], geometry_type="Point", crs=crs, **options)
