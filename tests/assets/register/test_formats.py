import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from assets import exporting, spreadsheets
from assets.extras import extras_of, set_extras
from assets.importing import limits
from assets.importing.options import Refusal
from assets.models import ConditionSummary, Portfolio, Rating, Structure
from tests.assets.register.files import exported, write_layer, zipped

KML = """<kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Placemark><name>00119</name><description>Mill  </description>
<Point><coordinates>-77,38,0</coordinates></Point>
</Placemark><Folder><Placemark><name>00120</name><description>Ring road</description>
<LineString><coordinates>1,2 1, 4</coordinates></LineString></Placemark></Folder></Document></kml>"""


def test_a_shapefile_in_a_folder_with_and_without_its_system(bring, stored, tmp_path):
    write_layer(tmp_path / "a.shp")
    parts = {f"data/{part.name}": part.read_bytes() for part in tmp_path.glob("a.*")}
    with pytest.raises(Refusal, match="not in degrees"):
        bring(zipped({name: data for name, data in parts.items() if not name.endswith(".prj")}))
    bring(zipped(parts))
    assert stored("reference", "longitude", "latitude") == [("007", 3, 0.000009)]


def test_a_geopackage_with_two_layers(bring, stored, tmp_path):
    for layer in ("bridges", "walls"):
        write_layer(path := tmp_path / "a.gpkg", layer=layer)
    with pytest.raises(Refusal, match="bridges, walls"):
        bring(path.read_bytes())
    bring(path.read_bytes(), layer="walls", kind="wall")
    assert stored("kind", "longitude") == [("wall", 3)]
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE VIRTUAL TABLE other USING fts5(text)")
    with pytest.raises(Refusal, match="virtual table"):
        bring(path.read_bytes(), layer="walls")


def test_kml_in_a_kmz(bring, stored):
    bring(zipped({"doc.kml": KML}))
    expected = [("00119", "Mill", "bridge", 38), ("00120", "Ring road", "road", 3)]
    assert stored("reference", "name", "kind", "latitude") == expected


def test_a_workbook_with_a_title(bring, stored):
    with xlsxwriter.Workbook(content := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(
            [["Bridges"], ["id", "length m", "inspected"], [12, 1.125, date(2020, 2, 1)]]
        ):
            sheet.write_row(number + 2, 1, row)
        sheet.write_row(5, 1, ["B", 1, "soon"])
    assert bring(content.getvalue()).rejections[0].line == 6
    assert stored("reference", "length_m", "inspected_on") == [("12", 1.125, date(2020, 2, 1))]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<!DOCTYPE kml [<!ENTITY a "aaaa">]><kml>&a;</kml>', "document type"),
        ("<OGRVRTDataSource><OGRVRTLayer name='a'/></OGRVRTDataSource>", "no features"),
        ('{"type": "FeatureCollection", "features": [', "cannot be read"),
        (json.dumps({"type": "Feature", "properties": {"id": 1}, "crs": {"type": "link"}}), "not a known"),
        (zipped({"a.shp": "<OGRVRTDataSource/>", "a.shx": "", "a.dbf": ""}), "no features"),
        (zipped({"a.csv": "id\nA"})[:40], "damaged"),
        (zipped({"a.csv": zipped({"b.csv": "id\nA"})}), "another archive"),
    ],
    ids=range(7),
)
def test_unsafe_and_damaged_files_are_refused(bring, content, words):
    with pytest.raises(Refusal, match=words):
        bring(content)


def test_an_archive_is_refused_by_the_size_that_it_declares(bring):
    content = bytearray(zipped({"a.csv": "id\nA"}))
    at = content.rindex(b"PK\1\2") + 24
    content[at : at + 4] = (2**31).to_bytes(4, "little")
    with pytest.raises(Refusal, match="Unpacked"):
        bring(bytes(content))


def test_too_many_rows(bring, stored, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(Refusal, match="up to 2 rows"):
        bring("id\nA\nB\nC\n")
    assert stored("pk") == []


def contents(portfolio):
    names = [f.name for f in Structure._meta.fields if f.name not in ("id", "portfolio", "revision")]
    rating = ("date", "condition", "deck")
    return [
        (
            [getattr(structure, name) for name in names],
            {name: value for name, value in extras_of(structure).items() if value},
            list(Rating.objects.filter(structure=structure).values_list(*rating)),
        )
        for structure in portfolio.structure_set.all()
    ]


@pytest.fixture
def register(bring, portfolio):
    bring(
        "id,name,lat,lon,length m,deck rating (0-9),condition,inspected,Owner\n"
        '007,"=1+1",53.125,-1.5,1.125,4,,2020-02-01,"Two\nlines"\n'
        "-5,<r>桥</r>,,,,,good,,'@home\n"
    )
    road = Structure(portfolio=portfolio, reference="R", name="Long road", kind="road")
    road.set_line([[[round(n / 7000, 7), round(-n / 9000, 7)] for n in range(3000)], [[1, 1], [2, 2]]])
    road.save()
    set_extras(road, {"name": "0012", "geometry 2": "+44", "x": "9"})
    return portfolio


@pytest.mark.parametrize("format", exporting.CONTENT_TYPES)
def test_an_export_imports_back(bring, register, format):
    content = exported(register, format)
    assert bring(content).counts == {"created": 0, "updated": 0, "unchanged": 3, "rejected": 0}
    empty = Portfolio.objects.create(name="Empty", units="us")
    bring(content, into=empty)
    assert contents(empty) == contents(register)


def test_exported_cells_stay_text(register):
    assert "\r\n'007,'=1+1,bridge,53.125,-1.5," in exported(register, "csv").decode()
    book = CalamineWorkbook.from_filelike(io.BytesIO(exported(register, "xlsx")))
    rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert ["007", "=1+1", "bridge", 53.125] in [row[:4] for row in rows]


@pytest.mark.parametrize("text", ["1.10", "MAR1", "1/2/3", "3 Mar", "Sept-4", "1:30", "1.2.3", "'1.10"])
def test_what_a_spreadsheet_would_alter_is_guarded(text):
    spreadsheets.write(file := io.BytesIO(), "csv", ["a"], [[text, "1.5", "Marsh 1", 1.0]])
    assert file.getvalue().decode().splitlines()[1] == f"'{text},1.5,Marsh 1,1.0"
    assert spreadsheets.unguarded(f"'{text}") == text


def test_an_export_says_what_is_due_and_suggested_and_an_import_passes_over_it(bring, portfolio):
    bring("id,inspected,interval_months,due_on\nA,2020-02-01,12,soon\n")
    structure, day = portfolio.structure_set.get(), date(2022, 5, 9)
    ConditionSummary.objects.create(
        structure=structure, surveyed_on=day, inspected_on=day, findings=1, suggested="poor"
    )
    content = exported(portfolio).decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(content))
    assert (row["due_on"], row["suggested_condition"], row["condition"]) == ("2023-05-31", "poor", "")
    assert bring(content.replace("2023-05-31", "2030-01-01")).unchanged == 1
    assert extras_of(structure) == {"due_on": "soon"}
