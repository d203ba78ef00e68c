import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from ml.scale.sources import found_in
from tests.pictures import decode, encode, surface

WEST = {
    GPS.GPSLatitudeRef: "N",
    GPS.GPSLatitude: (39, 3, 4.8),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (94, 17, 19.6),
}
LENS = {Base.FocalLengthIn35mmFilm: 24}


def photo_with(camera=None, gps=None, **options):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update(camera or {})
    exif.get_ifd(IFD.GPSInfo).update(gps or {})
    return decode(encode(surface(), exif=exif, **options))


def geotiff(keys, size=(0.002, 0.002, 0.0)):
    directory = (1, 1, 0, len(keys), *(part for key, value in keys.items() for part in (key, 0, 1, value)))
    return decode(encode(surface(), "TIFF", tiffinfo={33550: size, 34735: directory}))


def test_position_is_signed_by_hemisphere():
    metadata = photo_with(gps=WEST).metadata
    assert (metadata.latitude, metadata.longitude) == pytest.approx((39.051333, -94.288778))


@pytest.mark.parametrize(
    "change",
    [
        {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)},
        {GPS.GPSLatitude: (95, 0, 0)},
        {GPS.GPSLongitudeRef: ""},
    ],
)
def test_a_nonsensical_position_is_unknown(change):
    metadata = photo_with(gps=WEST | change).metadata
    assert metadata.latitude is metadata.longitude is None


@pytest.mark.parametrize(
    ("time", "zone", "expected"),
    [
        ("2021:04:11 15:47:53", "-05:00", "2021-04-11T15:47:53-05:00"),
        ("2021:04:11 15:47:53", "   :  ", "2021-04-11T15:47:53"),
        ("0000:00:00 00:00:00", "", None),
    ],
)
def test_time_has_a_zone_only_when_the_camera_gave_one(time, zone, expected):
    taken_at = photo_with({Base.DateTimeOriginal: time, Base.OffsetTimeOriginal: zone}).metadata.taken_at
    assert (taken_at and taken_at.isoformat()) == expected


def test_focal_length_is_unknown_once_the_picture_has_been_cropped_or_resized():
    sensor = {Base.FocalLength: 10, Base.FocalPlaneXResolution: 1000, Base.FocalPlaneResolutionUnit: 3}
    whole = photo_with(sensor | {Base.ExifImageWidth: 640, Base.ExifImageHeight: 480})
    altered = photo_with(sensor | {Base.ExifImageWidth: 1280, Base.ExifImageHeight: 960})
    assert whole.metadata.focal_length_px == pytest.approx(1000)
    assert altered.metadata.focal_length_px is None


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif",
    [b"II*\0\x08", b"garbage!", b"II*\0\x08\0\0\0\x01\0\x25\x88\x09\0\x01\0\0\0\xf0\xff\xff\xff\0\0\0\0"],
)
def test_damaged_exif_does_not_cost_the_photo(format, exif):
    photo = decode(encode(surface(), format, exif=b"Exif\0\0" + exif, dpi=(300, 300)))
    assert (photo.width, photo.metadata.latitude) == (640, None)


def test_a_laser_range_gives_a_scale():
    scale = found_in(
        photo_with(LENS, xmp=b'<x drone-dji:LRFStatus="Normal" drone-dji:LRFTargetDistance="5.000"/>')
    )
    assert scale.source == "laser"
    assert scale.mm_per_px == pytest.approx(5000 / (24 * 800 / 43.27))


@pytest.mark.parametrize(
    "xmp",
    [
        b'<x drone-dji:RelativeAltitude="+94.9"/>',
        b'<x drone-dji:LRFStatus="TooFar" drone-dji:LRFTargetDistance="9"/>',
    ],
)
def test_height_above_take_off_or_a_failed_range_gives_none(xmp):
    assert found_in(photo_with(LENS, xmp=xmp)) is None


@pytest.mark.parametrize(("units", "mm_per_px"), [(9001, 2.0), (9002, 0.6096)])
def test_a_geotiff_gives_its_pixel_size(units, mm_per_px):
    scale = found_in(geotiff({1024: 1, 3072: 32630, 3076: units}))
    assert (scale.source, scale.mm_per_px) == ("geotiff", pytest.approx(mm_per_px))


@pytest.mark.parametrize("keys", [{1024: 2}, {1024: 1, 3072: 3857, 3076: 9001}], ids=["degrees", "mercator"])
def test_units_that_are_not_lengths_on_the_ground_give_none(keys):
    assert found_in(geotiff(keys)) is None


def test_a_drones_xmp_gives_what_exif_lacks():
    xmp = (
        b'<rdf:Description xmp:CreateDate="2026-05-04T09:30:00+02:00" drone-dji:GpsLatitude="+12.5"\n'
        b' drone-dji:GimbalPitchDegree="-90.0" drone-dji:RelativeAltitude="+30.5">'
        b"<drone-dji:GpsLongtitude>-3.25</drone-dji:GpsLongtitude></rdf:Description>"
    )
    metadata = photo_with(xmp=xmp).metadata
    assert (metadata.latitude, metadata.longitude, metadata.rough_distance_m) == (12.5, -3.25, 30.5)
    assert (metadata.taken_at.isoformat(), metadata.laser_range_m) == ("2026-05-04T09:30:00+02:00", None)
    assert photo_with(gps=WEST, xmp=xmp).metadata.latitude == pytest.approx(39.051333)
