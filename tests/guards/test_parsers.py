"""A few changed inputs for each parser. `benchmarks/parser_fuzz.py` tries many more, guided by coverage."""

import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from PIL.ExifTags import IFD, Base

from assets.importing import delimited, places, values
from assets.importing.options import Refusal, Unreadable
from benchmarks.parser_targets import TARGETS, WORDS
from ml.errors import InputError
from ml.video.gpx import read_gpx
from ml.video.tracks import read_srt
from tests.pictures import decode, encode, surface

# Where, as a share of the length; how many bytes go; and what comes in their place.
CHANGES = st.lists(
    st.tuples(st.integers(0, 999), st.integers(0, 4), st.sampled_from(WORDS) | st.binary(max_size=4)),
    max_size=3,
)


@pytest.mark.parametrize("name", TARGETS)
@given(data=st.data(), changes=CHANGES)
def test_a_damaged_input_is_read_or_refused(name, data, changes):
    content = data.draw(st.sampled_from(TARGETS[name].seeds))
    for place, length, new in changes:
        at = place * len(content) // 1000
        content = content[:at] + new + content[at + length :]
    TARGETS[name].run(content)  # It asserts what its parser must give.


def test_a_clock_in_the_last_year_of_the_calendar_is_unset():
    (fix,) = read_srt("0:00:01.5 -->\n9999-12-31 23:59:59 [latitude: 1.5] [longitude: 2.5]")
    assert fix == (1.5, 1.5, 2.5, None)


def test_tags_whose_product_is_infinite_give_no_focal_length():
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base.FocalLength: 1e300, Base.FocalPlaneXResolution: 1e300})
    assert decode(encode(surface(16, 16), exif=exif)).metadata.focal_length_px is None


def test_an_encoding_that_can_give_half_a_character_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"id\n\\ud800")
    with pytest.raises(Refusal, match="no text encoding"):
        list(delimited.lines(path, "unicode_escape"))


def test_a_curve_rejects_its_row_alone():
    with pytest.raises(Unreadable, match="curves"):
        places.shape_of({"geometry": "CIRCULARSTRING (0 0, 1 1, 2 0)"})


@pytest.mark.parametrize("text", ["1" * 10**6 + "x\ny", "1" + " " * 10**6 + "1 1", "N" * 10**6], ids=range(3))
def test_a_very_long_cell_is_no_number_date_or_position(text):
    """Each took a pattern hours."""
    readers = [values.reader("length_m", "."), values.reader("inspected_on", "dmy")]
    for read in (*readers, lambda text: places.shape_of({"position": text})):
        with pytest.raises(Unreadable):
            read(text)


@pytest.mark.parametrize(
    "body",
    [
        b"<a/>" * 200_000,
        b"".join(b"<a%d/>" % number for number in range(200_000)),
        b"<a " + b" ".join(b'a%d=""' % number for number in range(800_000)) + b"/>",
    ],
    ids=["elements", "names", "attributes"],
)
def test_xml_that_is_no_track_takes_no_memory(body):
    content = b"<gpx>" + body + b"</gpx>"
    tracemalloc.start()
    with pytest.raises(InputError):
        read_gpx(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 2**20
