import csv
import io
import json

import ezdxf
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from assets.models import Structure
from inspection.models import Finding, Observation, Photo
from inspection.rating.photos import expire
from ml.kinds import Kind
from ml.scale import Scale
from tests.inspection.rating import crack, element, patch, photograph


@pytest.fixture
def export(cast, inspector):
    scaled = photograph(
        cast.survey, crack(0.5), patch(Kind.SPALLING, 200, 100), element=element(cast, "=桥面 %%d")
    )
    Photo.objects.filter(pk=scaled.pk).update(latitude=53.81, longitude=-1.51)
    unscaled = photograph(cast.survey, crack(0.5), crack(9, y_mm=900), scale=None)
    unscaled.findings.update(gauge_mm=1.5)
    Finding.objects.filter(pk=unscaled.findings.last().pk).update(verdict="rejected")
    expire(photo=unscaled)
    Observation.objects.create(
        survey=cast.survey, subject="bearing", text="Seized", state=3, made_by=cast.inspector
    )
    return lambda ending: inspector.get(f"/api/v1/surveys/{cast.survey.pk}/findings.{ending}")


def test_sheets_say_what_set_each_state_and_give_no_millimetres_without_a_scale(export):
    rows = list(csv.DictReader(io.StringIO(export("csv").getvalue().decode("utf-8-sig"))))
    names = ("kind", "state", "state_basis", "max_width_mm", "gauge_reading_mm", "element")
    assert sorted(tuple(row[name] for name in names) for row in rows) == [
        ("bearing", "3", "inspector's judgement", "", "", ""),
        ("crack", "2", "photo", "0.5", "", "'=桥面 %%d"),
        ("crack", "3", "gauge reading", "", "1.5", ""),
        ("spalling", "3", "photo", "", "", "'=桥面 %%d"),
    ]
    book = CalamineWorkbook.from_filelike(io.BytesIO(export("xlsx").getvalue()))
    header, *cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert header == list(rows[0]) and {row[header.index("element")] for row in cells} == {"", "=桥面 %%d"}


def test_geojson_says_whose_position_each_point_is(export):
    def places():
        features = json.loads(export("geojson").getvalue())["features"]
        return {
            each["properties"]["position_is"]: each["geometry"] and each["geometry"]["coordinates"]
            for each in features
        }

    assert places() == {"camera": [-1.51, 53.81], "structure": [-1.5, 53.8]}
    Structure.objects.update(latitude=None, longitude=None)
    assert places() == {"camera": [-1.51, 53.81], None: None}


def sizes_in(dxf):
    drawing = ezdxf.read(io.StringIO(dxf.getvalue().decode()))
    assert drawing.units == ezdxf.units.MM and not drawing.audit().has_errors
    lines = drawing.modelspace().query("LWPOLYLINE")
    sizes = {line.dxf.layer: np.ptp(line.get_points("xy"), axis=0).round(3).tolist() for line in lines}
    return sizes, " ".join(text.dxf.text for text in drawing.modelspace().query("TEXT"))


def test_dxf_is_in_millimetres_and_keeps_pixels_apart(export):
    sizes, text = sizes_in(export("dxf"))
    assert sizes == {"CRACK": [1000, 0], "SPALLING": [200, 100], "NO-SCALE-PIXELS-CRACK": [10_000, 0]}
    assert all(words in text for words in ("gauge 1.5 mm", "桥面 %%%%%%d", "judged state 3: Seized"))


def test_dxf_follows_a_tilted_scale(cast, inspector):
    stretched = Scale(0.1, "marker", 0, [[0.1, 0, 0], [0, 0.3, 0], [0, 0, 1]])
    photograph(cast.survey, patch(Kind.SPALLING, 200, 100), scale=stretched)
    assert sizes_in(inspector.get(f"/surveys/{cast.survey.pk}/findings.dxf"))[0] == {"SPALLING": [200, 300]}


def test_an_empty_survey_exports_and_an_unknown_format_is_refused(cast, inspector):
    url = f"/api/v1/surveys/{cast.survey.pk}/findings"
    assert sizes_in(inspector.get(f"{url}.dxf")) == ({}, "")
    assert "csv, xlsx, geojson, dxf" in inspector.get(f"{url}.shp").data["detail"]
