from datetime import date

import pytest

from assets.extras import extras_of
from assets.importing.options import Refusal
from assets.models import Structure, Units


@pytest.mark.parametrize(
    "content",
    [
        "ID,Name,Lat,Lon\n007,São João,-20.5,-44.25\n",
        "Pontes\r\n\r\nCódigo;Nome;Latitude;Longitude\r\n;;;\r\n007;São João;-20,5;-44,25\r\n".encode(
            "cp1252"
        ),
        "REF\tNAME\tLATITUDE\tLONGITUDE\r007\tSão João\t20°30'00\" S\t44°15'00\" W".encode("utf-16"),
        'sep=|\nid|name|coordinates\n 007 | São João |"-20.5, -44.25"\n'.encode("utf-8-sig"),
        "id,name,lat,lon\n007,Sa\u0303o\xa0Joa\u0303o\0,-20\uff0e5,\u221244.25\n",
        "id,name,WKT\n007,São João,POINT Z (-44.25 -20.5 9)\n",
        'id,name,WKT\n007,São João,"POLYGON ((-44.5 -21, -44 -21, -44 -20, -44.5 -20, -44.5 -21))"\n',
    ],
)
def test_spellings_of_one_register(bring, stored, content):
    assert bring(content).counts == {"created": 1, "updated": 0, "unchanged": 0, "rejected": 0}
    assert stored("reference", "name", "latitude", "longitude") == [("007", "São João", -20.5, -44.25)]


def test_each_rejected_row_has_its_line_and_reason(bring, stored):
    outcome = bring(
        'id,name,lat,lon,condition\nA,"Two\nlines",1,2,good\n\nB,b,north,2,\nC,c,1,,\na,twin,3,4,\n,e,1,2,\n'
        "F,f,1,2,shaky\nG,g,0,0,\nH,h,1,2,good,more\nI,i,1,2,\nJ,j,95,2,\nTotal,9,,,\n"
    )
    reasons = {line: reason for line, _, reason in outcome.rejections}
    expected = {5: "not a latitude", 6: "only one", 7: "Line 2 has", 8: "no reference", 9: "'shaky'"}
    expected |= {11: "6 cells", 13: "wrong way round", 14: "totals"}
    assert reasons.keys() == expected.keys()
    assert all(words in reasons[line] for line, words in expected.items())
    assert stored("reference", "latitude") == [("A", 1), ("G", None), ("I", 1)]


def test_units_come_from_the_header_the_cell_or_the_portfolio(bring, stored, portfolio):
    bring("id,Length (ft),Deck area sq ft,DetourMiles\nA,100,1000,10\nB,12 m,,\n")
    assert stored("length_m", "area_m2", "detour_km") == [(30.48, 92.90304, 16.09344), (12, None, None)]
    bring("id,length\n,yd\nA,10\n")
    assert stored("length_m")[0] == 9.144
    portfolio.units = Units.US
    bring("id,length\nA,10\n")
    assert stored("length_m")[0] == 3.048


@pytest.mark.parametrize(("other", "length"), [("12,5", 1.25), ("12.5", 1250), ("1,000,000", 1250)])
def test_a_column_decides_its_decimal_mark(bring, stored, other, length):
    bring(f"id;length m;aadt\nA;1,250;1.250\nB;{other};12 500\n")
    assert stored("length_m", "traffic")[0] == (length, 1250)


@pytest.mark.parametrize(("other", "month"), [("25/03/2020", 2), ("03/25/2020", 1)])
def test_a_column_decides_its_order_of_dates(bring, stored, other, month):
    bring(f"id,inspection date\nA,01/02/2020\nB,{other}\n")
    assert stored("inspected_on") == [date(2020, month, 3 - month), date(2020, 3, 25)]


@pytest.mark.parametrize(
    ("content", "option", "answer", "field", "value"),
    [
        ("id;length m\nA;1,250\n", "decimal", "comma", "length_m", 1.25),
        ("id,inspected\nA,01/02/2020\n", "dates", "mdy", "inspected_on", date(2020, 1, 2)),
        ("id,x,y\nA,500000,0.5\n", "crs", "EPSG:32631", "longitude", 3),
        ("a,b\nA,Mill\n", "columns", {"reference": "a", "name": "B"}, "name", "Mill"),
    ],
)
def test_what_is_ambiguous_is_asked(bring, stored, content, option, answer, field, value):
    with pytest.raises(Refusal) as refusal:
        bring(content)
    assert refusal.value.option == option
    assert stored("pk") == []
    bring(content, **{option: answer})
    assert stored(field) == [value]


def test_a_file_with_latitude_and_longitude_swapped(bring, stored):
    assert "swapped" in bring("id,lat,lon\nA,-122.5,37.5\n").notes[0]
    assert stored("latitude", "longitude") == [(37.5, -122.5)]


def test_start_and_end_make_a_road(bring, stored):
    bring("nome;latitude_inicial;latitude_final;longitude_inicial;longitude_final\nBR;-20;-22;-44;-44\n")
    assert stored("kind", "line", "latitude") == [("road", [[[-44, -20], [-44, -22]]], -21)]


def test_columns_that_only_sound_like_fields_are_kept_in_order(bring):
    bring("Owner,id,Condition,Type,Material\nCounty,A,F,arch,steel\nRail,B,A,beam,glass\n")
    structure = Structure.objects.get(reference="B")
    assert (structure.condition, structure.kind, structure.material) == ("", "bridge", "other")
    expected = [("Owner", "Rail"), ("Condition", "A"), ("Type", "beam"), ("Material", "glass")]
    assert list(extras_of(structure).items()) == expected


def test_an_encoding_can_be_given(bring, stored):
    bring("id,name\nA,Łódź\n".encode("cp1250"), encoding="cp1250")
    assert stored("name") == ["Łódź"]


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "empty"),
        ("id,name\n", {}, "no structures"),
        ('id,name\nA,a\nB,"b\nC,c\n', {}, "Line 3 has a quotation mark"),
        ("id,lat\nA,1\n", {}, "longitude"),
        ("id,x,y\nA,1,52\n", {"crs": "27700"}, "look like degrees"),
        ("id,x,y\nA,1,52\n", {"crs": "+init=other-file"}, "not a known coordinate system"),
        ("id\nA\n", {"encoding": "zlib"}, "no text encoding"),
        (b"%PDF-1.7", {}, "not a CSV"),
    ],
)
def test_refusals_write_nothing(bring, stored, content, options, words):
    with pytest.raises(Refusal, match=words):
        bring(content, **options)
    assert stored("pk") == []


@pytest.mark.parametrize(
    ("header", "cells", "field", "values"),
    [
        ("Deck condition", ["1", "2", "4"], "condition", ["", "", ""]),
        ("Deck condition", ["4", "7"], "condition", ["poor", "good"]),
        ("Deck condition (0-9)", ["4"], "condition", ["poor"]),
        ("Condition", ["P", "F"], "condition", ["", ""]),
        ("Condition", ["Passed", "Failed"], "condition", ["", ""]),
        ("Condition", ["P", "F", "G"], "condition", ["poor", "fair", "good"]),
        ("AADT", ["850.125", "20.6"], "traffic", [850, 21]),
        ("Inspection frequency", ["2", "6"], "interval_months", [None, None]),
        ("Inspection frequency", ["6", "24"], "interval_months", [6, 24]),
        ("Inspection frequency", ["2 years", "6 months"], "interval_months", [24, 6]),
        ("Inspection frequency (yr)", ["2", "0.5"], "interval_months", [24, 6]),
        ("Years between inspections", ["2"], "interval_months", [24]),
        ("Length m", ["45'", "45'-6\"", "1'250"], "length_m", [13.716, 13.8684, 1250]),
        ("Inspected", ["Apr-24", "Nov-65"], "inspected_on", [date(2024, 4, 1), date(1965, 11, 1)]),
    ],
)
def test_a_column_is_read_rightly_or_kept_as_text(bring, stored, header, cells, field, values):
    outcome = bring(f"id,{header}\n" + "".join(f"{at},{cell}\n" for at, cell in enumerate(cells)))
    assert stored(field) == values
    assert outcome.extra_columns == [header] * (not any(values))
    assert any("only kept" in note for note in outcome.notes) == (not any(values))


def test_low_ratings_are_read_once_a_person_says_so(bring, stored):
    bring("id,Deck condition,Substructure condition\nA,5,2\n", columns={"deck_rating": "Deck condition"})
    assert stored("condition", "lowest_rating") == [("poor", 2)]


def test_a_posting_of_none_opens_a_structure(bring, stored):
    bring("id,posting\nA,Closed\n")
    bring("id,posting\nA,None\n")
    assert stored("posting") == ["open"]


def test_a_projected_pair_is_easting_then_northing(bring, stored):
    bring('id,Coordinates\nA,"533680, 180260"\n', crs="EPSG:27700")
    assert stored("latitude", "longitude") == [pytest.approx((51.5055, -0.0754), abs=0.001)]


def test_an_unreadable_minor_cell_is_kept_with_its_structure(bring, stored):
    content = "id,Year built,condition\nA,c.1900,poor\nB,1960s,poor\nC,1990,good\nD,1991,good\n"
    assert any(note.endswith("kept as text. See A, B.") for note in bring(content).notes)
    assert stored("year_built", "condition") == [(None, "poor")] * 2 + [(1990, "good"), (1991, "good")]
    assert extras_of(Structure.objects.get(reference="A")) == {"Year built": "c.1900"}
    assert bring(content).unchanged == 4
