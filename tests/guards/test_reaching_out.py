"""Each kind of upload, made to name a canary file and a listener. The `traps` fixture fails on either."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing, suppress

import cv2
import httpx
import pyogrio
import pytest
import xlsxwriter
from django.core.files.uploadedfile import SimpleUploadedFile
from pypdf import PdfReader

from inspection.models import Observation
from ml.engines import GRAPH_FILE, OnnxEngine
from ml.errors import InputError
from ml.pavement.sources import read_track
from ml.video.reading import open_clip
from tests.assets.register.files import write_layer, zipped
from tests.drives import gpx
from tests.pictures import cracked, encode
from tests.videos import walk

SPECIMEN = {"size": "16", "grade": "B500B", "taken_on": "2026-05-04", "name": "S1"}
GRIDDED = (
    'GEOGCS["x",DATUM["y",SPHEROID["z",6377563,299.3],EXTENSION["PROJ4_GRIDS","{}"]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]]'
)


@pytest.fixture
def send(cast, as_user):
    def post(route, content, name="upload", field="file", method="post", /, **fields):
        body = {field: SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)}
        return getattr(as_user(cast.admin), method)(f"/api/v1/{route}/", body | fields, format="multipart")

    return post


@pytest.fixture
def refusal(send):
    def of(content, **options):
        answer = send("structures/import", content, **options)
        assert answer.status_code == 400, answer.data
        return str(answer.data)

    return of


def geopackage(folder, script):
    write_layer(path := folder / "own.gpkg", layer="a")
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path.read_bytes()


def with_entities(traps, root, body):
    """Its `body` uses the entities `file` and `call`."""
    file = traps.canary("secret.txt", b"secret").as_uri()
    entities = f'<!ENTITY file SYSTEM "{file}"><!ENTITY call SYSTEM "{traps.url}/entity">'
    return f'<!DOCTYPE {root} SYSTEM "{traps.url}/dtd" [{entities}]><{root}>{body}</{root}>'


def test_the_traps_notice_a_library_that_is_left_to_itself(traps, tmp_path):
    write_layer(tmp_path / "a.shp")
    (tmp_path / "a.prj").write_text(GRIDDED.format(traps.canary("grid.gsb", b"secret")))
    with suppress(Exception):
        pyogrio.read_info(tmp_path / "a.shp")
    with suppress(httpx.TransportError):
        httpx.get(traps.url)
    assert traps.sprung() == ["A canary was opened.", "The listener was called."]


def test_a_coordinate_system_that_names_a_grid(traps, refusal, tmp_path):
    system = GRIDDED.format(traps.canary("grid.gsb", b"secret"))
    write_layer(tmp_path / "a.shp")
    parts = {path.name: path.read_bytes() for path in tmp_path.glob("a.*")}
    assert "refers to another file" in refusal(zipped(parts | {"a.prj": system}))
    redefined = f"UPDATE gpkg_spatial_ref_sys SET organization = 'NONE', definition = '{system}'"
    assert "refers to another file" in refusal(geopackage(tmp_path, redefined))
    for typed in (system, f"+init={traps.folder}/grid.gsb:1", f"{traps.url}/crs"):
        assert "not a known" in refusal("id,x,y\nA,1,2", crs=typed)


def test_web_mercator_as_gdal_writes_it_is_still_read(send, tmp_path):
    write_layer(path := tmp_path / "a.gpkg", crs="EPSG:3857")
    assert b"PROJ4" in path.read_bytes()
    assert send("structures/import", path.read_bytes()).data["created"] == 1


def test_a_geopackage_with_a_virtual_table_that_passes_for_an_index(traps, refusal, tmp_path):
    write_layer(traps.folder / "secret.gpkg")
    sql = f'CREATE VIRTUAL TABLE x USING VirtualOGR("{traps.canary("secret.gpkg")}")'
    row = f"'table', 'x', 'x', 0, '{sql} -- USING rtree(id, minx, maxx, miny, maxy)'"
    script = f"PRAGMA writable_schema = ON; INSERT INTO sqlite_master VALUES ({row})"
    assert "virtual table" in refusal(geopackage(tmp_path, script))


def test_a_geopackage_with_a_view_that_calls_out(traps, refusal, tmp_path):
    script = f"""
        CREATE VIEW v AS SELECT 1 AS fid, ogr_geocode('a', 'raw', 'QUERY_TEMPLATE={traps.url}/%s') AS id;
        DELETE FROM gpkg_geometry_columns; UPDATE gpkg_contents SET table_name = 'v', data_type = 'attributes'
    """
    assert "cannot be read" in refusal(geopackage(tmp_path, script))


def test_a_gdal_virtual_file_and_links_in_xml_and_geojson(traps, refusal):
    sources = (traps.canary("secret.csv", b"id\nA\n"), f"/vsicurl/{traps.url}/a.csv")
    layers = "".join(f"<OGRVRTLayer><SrcDataSource>{s}</SrcDataSource></OGRVRTLayer>" for s in sources)
    virtual = f"<OGRVRTDataSource>{layers}</OGRVRTDataSource>"
    assert "no features" in refusal(zipped({"a.shp": virtual, "a.shx": "", "a.dbf": ""}))
    assert "no features" in refusal(
        f'<kml xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="{sources[0]}"/>'
        f"<NetworkLink><Link><href>{traps.url}/a.kml</href></Link></NetworkLink></kml>"
    )
    assert "document type" in refusal(with_entities(traps, "FeatureCollection", "&file;&call;"))  # GML.
    linked = {"type": "link", "properties": {"href": f"{traps.url}/crs", "name": str(sources[0])}}
    assert "not a known" in refusal(json.dumps({"type": "Feature", "properties": {"id": 1}, "crs": linked}))


def test_an_archive_with_a_symbolic_link_or_a_path(traps, send, refusal):
    secret = traps.canary("secret.csv", b"id\nsecret\n")
    link = zipfile.ZipInfo("a.csv")
    link.create_system, link.external_attr = 3, 0o120777 << 16
    assert "secret" not in refusal(zipped({link: str(secret)})).replace(str(secret), "")
    assert send("structures/import", zipped({str(secret): "id\nA"})).data["created"] == 1


def test_a_workbook_with_links_and_entities(traps, send, cast):
    secret = traps.canary("secret.xlsx", b"secret")
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "name", "note"])
        sheet.write_formula(1, 0, f"='{secret.parent}/[{secret.name}]Sheet1'!A1", None, "A")
        sheet.write_formula(1, 1, f'=WEBSERVICE("{traps.url}")', None, "Mill")
        sheet.write_url(1, 2, traps.url)
    with zipfile.ZipFile(content) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    doctype = with_entities(traps, "sst", "").removesuffix("<sst></sst>").encode()
    parts["xl/sharedStrings.xml"] = parts["xl/sharedStrings.xml"].replace(b"<sst", doctype + b"<sst")
    assert send("structures/import", zipped(parts)).data["created"] == 1
    assert cast.portfolio.structure_set.get(reference="A").name == "Mill"


def test_playlists_in_place_of_a_video(traps, send, cast):
    secret = traps.canary("secret.mp4", walk())
    for playlist in (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{secret}\n#EXTINF:4,\n{traps.url}/a.ts\n#EXT-X-ENDLIST\n",
        f"ffconcat version 1.0\nfile {secret}\n",
        f'<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"><BaseURL>{traps.url}/</BaseURL></MPD>',
    ):
        assert "not an MP4" in send("videos", playlist, "a.mp4", survey=cast.survey.pk).data["detail"]
        for start in (b"\0\0\0\x08free", b"RIFF\0\0\0\0AVI "):  # Enough to be handed to FFmpeg.
            with pytest.raises(InputError, match="damaged"), open_clip(io.BytesIO(start + playlist.encode())):
                pass


def test_a_movie_whose_track_is_in_another_file(traps, tmp_path, monkeypatch):
    def box(kind, body):
        return (8 + len(body)).to_bytes(4) + kind + body

    path = bytes(traps.canary("secret.mp4", movie := walk()))
    path += bytes(len(path) % 2)
    # An alias record: the levels to go up and down, and then the absolute path.
    alias = bytes(134) + b"\0\1\0\2" + bytes(16) + b"\0\2" + len(path).to_bytes(2) + path + b"\xff\xff\0\0"
    start = movie.rindex(b"dref") - 4
    size, own = int.from_bytes(movie[start : start + 4]), box(b"dref", (1).to_bytes(8) + box(b"alis", alias))
    referring = bytearray(movie[:start] + own + movie[start + size :])
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"dinf"):
        at = referring.rindex(parent, 0, start) - 4
        referring[at : at + 4] = (int.from_bytes(referring[at : at + 4]) + len(own) - size).to_bytes(4)
    (upload := tmp_path / "upload.mov").write_bytes(referring)

    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "enable_drefs;1")
    cv2.VideoCapture(str(upload)).release()
    assert traps.sprung() == ["A canary was opened."]  # So the reference is a real one.
    with pytest.raises(InputError, match="damaged"), open_clip(io.BytesIO(referring)) as clip:
        list(clip.frames())


def test_a_track_with_entities(traps):
    with pytest.raises(InputError, match="entities"):
        read_track("a.gpx", io.BytesIO(with_entities(traps, "gpx", "&file;&call;").encode()))
    declared = gpx().replace(b"<gpx", f'<!DOCTYPE gpx SYSTEM "{traps.url}/dtd"><gpx'.encode())
    assert len(read_track("a.gpx", io.BytesIO(declared)).rows) == 11


def test_drawings_in_place_of_a_photo_a_logo_or_a_rebar_picture(traps, send, cast):
    secret = traps.canary("secret.jpg", encode(cracked()))
    element = cast.structure.elements.create(name="Pier")
    specimen = send("rebar-specimens", "", element=element.pk, **SPECIMEN).data["id"]
    links = f'<image href="{secret}"/><image href="{traps.url}/a.jpg"/>'
    for drawing in (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{links}</svg>',
        f"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n({secret}) (r) file\n",
        f"%PDF-1.4\n1 0 obj <</Subtype /Image /F ({secret}) /Length 0>> stream\nendstream endobj\n%%EOF",
    ):
        assert "not a readable" in str(send("photos", drawing, "a.jpg", survey=cast.survey.pk).data)
        assert "not a readable" in str(send("rebar-pictures", drawing, "a.png", specimen=specimen).data)
        logo = send(f"portfolios/{cast.portfolio.pk}", drawing, "a.png", "logo", "patch")
        assert "whole PNG" in str(logo.data)


def test_markup_in_a_report_is_printed_as_text(traps, cast, inspector, upload, work):
    secret = traps.canary("secret.jpg", encode(cracked()))
    markup = f'"] #read("{secret}") #image("{traps.url}/a.jpg")'
    cast.structure.name = cast.portfolio.name = cast.survey.title = markup
    for row in (cast.structure, cast.portfolio, cast.survey):
        row.save()
    upload(name=f'"><image href="{secret.name}">.jpg')
    Observation.objects.create(survey=cast.survey, subject="joint", text=markup, made_by=cast.inspector)
    work()
    pdf = inspector.get(f"/api/v1/surveys/{cast.survey.pk}/report.pdf").getvalue()
    assert "#read(" in "".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)
    assert b"/URI" not in pdf


def test_a_model_whose_weights_are_in_another_file(traps, tmp_path):
    def field(number, body):
        """Of a protocol buffer, with a length of two bytes."""
        return bytes([8 * number + 2, len(body) & 127 | 128, len(body) >> 7]) + body

    def load(location):
        """A graph that gives out its one weight."""
        place = field(13, field(1, b"location") + field(2, location.encode()))
        weight = b"\x08\x01\x10\x01" + field(8, b"w") + place + b"\x70\x01"
        node = field(1, b"w") + field(2, b"y") + field(4, b"Neg")
        graph = field(1, node) + field(2, b"g") + field(5, weight) + field(12, field(1, b"y"))
        (folder / GRAPH_FILE).write_bytes(b"\x08\x08" + field(7, graph) + field(8, b"\x10\x0d"))
        return OnnxEngine(folder)

    (folder := tmp_path / "model").mkdir()
    (folder / "own").write_bytes(bytes(4))
    load("own")
    for location in (str(traps.canary("secret", bytes(4))), "../secrets/secret", f"{traps.url}/weights"):
        with pytest.raises(InputError, match="cannot be loaded"):
            load(location)
