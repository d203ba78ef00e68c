"""Each parser of Soffit's own as a function of bytes, with sound inputs to start from.

A target returns if its parser gives something usable or a refusal, and raises on anything else.
`parser_fuzz` runs them under atheris, and the tests under Hypothesis. Django must be set up first.
"""

import io
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from django.core.exceptions import ValidationError
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from assets import numbers, units
from assets.importing import converting, layout, places, records, tables, unpacking, values
from assets.importing.options import Options, Outcome, Refusal, Unreadable
from ml.errors import InputError
from ml.labels.reading import labelled_in
from ml.pavement.journey import Journey
from ml.pavement.sources import read_track
from ml.photo import read_photo, to_jpeg
from ml.scale.sources import found_in
from ml.video import containers, tracks

BLANK = np.full((16, 16, 3), 128, np.uint8)


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: list[bytes]


def _is_placed(latitude: float | None, longitude: float | None) -> bool:
    if latitude is None or longitude is None:
        return latitude is longitude
    return abs(latitude) <= 90 and abs(longitude) <= 180


@contextmanager
def _file(name: str, content: bytes) -> Iterator[Path]:
    with TemporaryDirectory(prefix="soffit-fuzz-") as folder:
        (path := Path(folder, name)).write_bytes(content)
        yield path


def photo_tags(block: str, content: bytes) -> None:
    """As the `exif` or `xmp` of a sound picture, which no tag may cost the user."""
    Image.fromarray(BLANK).save(file := io.BytesIO(), "JPEG")
    body = {"exif": b"Exif\0\0", "xmp": b"http://ns.adobe.com/xap/1.0/\0"}[block] + content[:60_000]
    jpeg = b"\xff\xd8\xff\xe1" + (len(body) + 2).to_bytes(2) + body + file.getvalue()[2:]
    photo = read_photo(io.BytesIO(jpeg))
    assert _is_placed(photo.metadata.latitude, photo.metadata.longitude)
    json.dumps(asdict(photo.metadata), allow_nan=False, default=datetime.isoformat)
    found_in(photo)


def subtitles(content: bytes) -> None:
    with suppress(InputError):
        fixes = tracks.read_srt(content.decode(errors="replace"))
        for time_s in (fixes[0].time_s - 1, fixes[0].time_s + 0.5, fixes[-1].time_s + 2):
            assert _is_placed(*tracks.fix_at(fixes, time_s)[1:3])


def track(content: bytes) -> None:
    with suppress(InputError):
        rows = read_track("track", io.BytesIO(content)).rows
        assert rows == sorted(rows, key=lambda row: row[0]) and all(_is_placed(*row[1:3]) for row in rows)
        assert 0 <= Journey(rows).length_m < math.inf


def container(content: bytes) -> None:
    with suppress(InputError):
        containers.check_container(content[:12])
    moment = containers.recorded_at(io.BytesIO(content))
    assert moment is None or 2005 <= moment.year <= 2100


def typed(content: bytes) -> None:
    """What people type into a field."""
    parsers: list[Callable[[str], float]] = [partial(units.parse_length, stored=unit) for unit in ("mm", "m")]
    parsers += [numbers.parse_quantity, numbers.parse_latitude, numbers.parse_longitude]
    for parse in parsers:
        with suppress(ValidationError):
            assert math.isfinite(parse(content.decode(errors="replace")))


def cell(content: bytes) -> None:
    """A register's number, date or position."""
    text = content.decode(errors="replace").strip()
    for name, styles in (
        ("length_m", (".", ",", "")),
        ("traffic", (".", "")),
        ("deck_rating", ("",)),
        ("inspected_on", ("dmy", "mdy", "")),
    ):
        for style in styles:
            with suppress(Unreadable):
                value = values.reader(name, style)(text)
                assert not isinstance(value, float) or 0 <= value < math.inf
    for cells in ({"position": text}, {"geometry": text}, {"latitude": text, "longitude": "1"}):
        with suppress(Unreadable):
            for part in places.System().to_degrees(shape.parts) if (shape := places.shape_of(cells)) else ():
                assert all(_is_placed(y, x) for x, y in part)


def register(content: bytes) -> None:
    """Its encoding, separator, header, layout and rows. Other formats would start a process each."""
    with _file("upload", content) as path, suppress(Refusal):
        options, outcome = Options(), Outcome()
        if unpacking.unpack(path, path.parent, "", outcome)[0] != unpacking.TEXT:
            return
        table = tables.read_table(path, path.parent, options, outcome)
        decided = layout.decide(table, options, "metric", outcome)
        for record in records.read_records(table, decided, options, outcome):
            assert _is_placed(record.values.get("latitude"), record.values.get("longitude"))
            stored = [record.reference, record.packed, record.state, record.values.get("name", "")]
            assert b"\0" not in "".join([*stored, *record.defaults.values(), *decided.extras]).encode()
            json.dumps(record.values, allow_nan=False, default=str)


def features(format: str, content: bytes) -> None:
    """Whatever the converter raises is a refusal, so this looks at the rows that it lets through."""
    with _file("upload", content) as path:
        try:
            rows = [row for read in converting.READERS[format](path).values() for row in read().rows]
        except Exception:
            return
    assert len({len(row) for row in rows}) == 1
    for row in rows[1:] if rows[0][:1] == ["geometry"] else ():
        with suppress(Unreadable):
            places.shape_of({"geometry": str(row[0])})


def labels(name: str, content: bytes) -> None:
    with _file(name, content) as path, suppress(InputError):
        path.with_name("a.jpg").write_bytes(to_jpeg(BLANK))
        path.with_name("classes.txt").write_text("crack\n")
        for picture in labelled_in(path.parent):
            pixels, mask = picture.read()
            assert mask.shape == pixels.shape[:2]


def _exif() -> bytes:
    exif = Image.Exif()
    exif.update({Base.Orientation: 6, 33550: (0.002, 0.002, 0.0), 34735: (1, 1, 0, 1, 1024, 0, 1, 1)})
    camera = {Base.DateTimeOriginal: "2026:05:04 10:00:00", Base.OffsetTimeOriginal: "+01:00"}
    lens = {Base.FocalLength: 4.5, Base.FocalPlaneXResolution: 900.0, Base.FocalPlaneResolutionUnit: 3}
    size = {Base.ExifImageWidth: 16, Base.ExifImageHeight: 16, Base.SubjectDistance: 2.5}
    exif.get_ifd(IFD.Exif).update([*camera.items(), *lens.items(), *size.items()])
    north = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (53, 48, 1)}
    exif.get_ifd(IFD.GPSInfo).update(north | {GPS.GPSLongitudeRef: "W", GPS.GPSLongitude: (1, 30, 0)})
    return exif.tobytes().removeprefix(b"Exif\0\0")


def _zipped(content: bytes) -> bytes:
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive, archive.open("a.csv", "w") as member:
        member.write(content)
    return file.getvalue()


def _utf8(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]


_XMP = _utf8(
    '<x drone-dji:GpsLatitude="53.8" drone-dji:GpsLongitude="-1.5" drone-dji:LRFTargetDistance="4.2" '
    'drone-dji:GimbalPitchDegree="-90" drone-dji:RelativeAltitude="+12" xmp:CreateDate="2026-05-04T10:00:00">'
)
_SRT = _utf8(
    "1\n00:00:00,000 --> 00:00:01,000\n2026-05-04 10:00:00.120 [latitude: 53.8] [longitude: -1.5]\n\n"
    "2\n00:00:01,000 --> 00:00:02,000\n9999-12-30 23:59:59 GPS(-1.5,53.8001,12)\n",
    "00:00:01.5 -->\r\n$GPRMC,1.0,A,5348.0,N,00130.0,W\r\n00:00:02.5 -->\r\nN53.8000 W1.5000",
)
_GPX = _utf8(
    '<?xml version="1.0" encoding="utf-8"?><gpx><trk><trkseg><trkpt lat="53.8" lon="-1.5">'
    '<time>2026-05-04T10:00:00Z</time></trkpt><trkpt lat="53.801" lon="-1.5">'
    "<time>2026-05-04T11:00:04.5+01:00</time></trkpt></trkseg></trk></gpx>"
)
_MP4 = b"\0\0\0\x0cftypisom\0\0\0\x30moov\0\0\0\x28mvhd\0\0\0\0\xe6\0\0\0" + bytes(24)
_TYPED = _utf8("1,250.5", "12,5 mm", "3e2 ft", "53°48'01.5\" N", "-1.5")
_CELLS = _TYPED + _utf8(
    *("12' 6\"", "4/5/2020 10:00", "4th May 2020", "2020-05", "43831", "53.8, -1.5"),
    *("LINESTRING (1 2, 3 4)", "GEOMETRYCOLLECTION (POLYGON ((0 0, 1 0, 1 1, 0 0)), POINT EMPTY)"),
)
_TABLES = _utf8(
    'Bridges\nid;name;lat;lon;length (ft);inspected;deck rating;note\nA;"Mill; Ré";53,8;-1,5;1.250,5;'
    "31/12/2020;7;x\nB;Kiln;53,9;-1,6;12;1/2/2021;N;\n",
    'name,type,wkt,aadt,condition\nRing,road,"LINESTRING (1 2, 1 3)",1200,poor\n',
)
_NBI = _utf8(
    "STATE_CODE_001,STRUCTURE_NUMBER_008,RECORD_TYPE_005A,FEATURES_DESC_006A,LAT_016,LONG_017,"
    "DECK_COND_058,DATE_OF_INSPECT_090,STRUCTURE_LEN_MT_049,SCOUR_CRITICAL_113\r\n"
    "10,0042 A,1,'MILL, EAST',39300000,075153600,7,420,12.5,3\r\n"
)
_KML = _utf8(
    "<kml><Placemark><name>00119</name><description>Mill</description><Data name='a'><value>1</value></Data>"
    "<LineString><coordinates>1,2,0 1,4</coordinates></LineString></Placemark></kml>"
)
_GEOJSON = _utf8(
    '{"type":"FeatureCollection","features":[{"id":"A","properties":{"name":"Mill"},'
    '"geometry":{"type":"LineString","coordinates":[[1,2],[1,4]]}}]}'
)
_LABEL_JSON = _utf8(
    '{"imagePath":"a.jpg","imageWidth":16,"imageHeight":16,"shapes":[{"label":"crack","shape_type":"line",'
    '"points":[[1,1],[9,9]]},{"label":"spalling","shape_type":"circle","points":[[8,8],[9,12]]}]}',
    '{"images":[{"id":1,"file_name":"a.jpg","width":16,"height":16}],"categories":[{"id":1,"name":"crack"}],'
    '"annotations":[{"image_id":1,"category_id":1,"bbox":[1,1,8,8],"segmentation":[[1,1,9,1,9,9]]},'
    '{"image_id":1,"category_id":1,"segmentation":{"size":[16,16],"counts":[6,50,200]}}]}',
    '{"a":{"filename":"a.jpg","regions":[{"shape_attributes":{"name":"ellipse","cx":8,"cy":8,"rx":4,"ry":2},'
    '"region_attributes":{"kind":"crack"}}]}}',
)
_VOC = _utf8(
    "<annotation><filename>a.jpg</filename><size><width>16</width><height>16</height></size><object>"
    "<name>crack</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object>"
    "</annotation>"
)

TARGETS = {
    "EXIF": Target(partial(photo_tags, "exif"), [_exif()]),
    "XMP": Target(partial(photo_tags, "xmp"), _XMP),
    "SRT": Target(subtitles, _SRT),
    "GPX": Target(track, _GPX + _SRT),
    "MP4": Target(container, [_MP4]),
    "typed": Target(typed, _TYPED),
    "cell": Target(cell, _CELLS),
    "CSV": Target(register, _TABLES),
    "NBI": Target(register, _NBI),
    "zip": Target(register, [_zipped(b"id,name\nA,Mill")]),
    "KML": Target(partial(features, "KML"), _KML),
    "GeoJSON": Target(partial(features, "GeoJSON"), _GEOJSON),
    "JSON-labels": Target(partial(labels, "a.json"), _LABEL_JSON),
    "VOC": Target(partial(labels, "a.xml"), _VOC),
    "YOLO": Target(partial(labels, "a.txt"), _utf8("0 0.5 0.5 0.2 0.2\n0 0.1 0.1 0.9 0.1 0.5 0.9\n")),
}
# Pieces that a blind change of bytes seldom makes.
WORDS = _utf8(
    *("nan", "inf", "1e999", "1e99", "9" * 400, "-", "0", "9999", "0001", "31", "²", "٣", "\0", "\r", '"'),
    *("null", "[]", "{}", "true", "\\ud800", "\\u0000", " EMPTY", "MULTI", "CIRCULARSTRING", "\ufeff"),
)
