import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from ml.errors import InputError
from ml.masks import read_mask
from tests.pictures import bad_files, cracked, decode, encode

PLAIN = cracked()
# What a camera held each way stores, for a scene that should come out as PLAIN.
STORED = {
    1: PLAIN,
    2: PLAIN[:, ::-1],
    3: PLAIN[::-1, ::-1],
    4: PLAIN[::-1],
    5: PLAIN.transpose(1, 0, 2),
    6: np.rot90(PLAIN),
    7: PLAIN[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(PLAIN, -1),
}
OPTIONS = {"JPEG": {}, "PNG": {}, "TIFF": {}, "WEBP": {"lossless": True}, "HEIF": {"quality": 90}}


def difference(pixels, expected=PLAIN):
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", OPTIONS)
def test_every_format_and_orientation_comes_out_upright(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode(np.ascontiguousarray(STORED[orientation]), format, exif=exif.tobytes(), **OPTIONS[format])
    photo, small = decode(data), decode(data, max_side_px=160)
    assert difference(photo.pixels) < 2
    assert (photo.width, photo.height) == (small.width, small.height) == (640, 480)
    assert small.pixels.shape == (120, 160, 3)


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG"), ("RGBA", "TIFF")]
)
def test_colour_models_give_the_plain_picture(mode, format):
    assert difference(decode(encode(Image.fromarray(PLAIN).convert(mode), format)).pixels) < 2


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [255, 4095, 65535])
def test_grey_of_any_depth_keeps_its_levels(format, white):
    grey = PLAIN[..., 1]
    stored = (grey * (white / 255)).round().astype(np.uint8 if white == 255 else np.uint16)
    assert difference(decode(encode(stored, format)).pixels, np.dstack([grey] * 3)) == 0


@pytest.mark.parametrize(("name", "content", "reason"), bad_files(), ids=lambda value: str(value)[:14])
@pytest.mark.parametrize("max_side_px", [None, 100])
def test_a_bad_file_says_why(name, content, reason, max_side_px):
    with pytest.raises(InputError, match=reason):
        decode(content, max_side_px=max_side_px)


@pytest.mark.parametrize("format", OPTIONS)
@pytest.mark.parametrize("share", [0.002, 0.5, 0.95])
def test_truncation_is_noticed_in_every_format(format, share):
    whole = encode(PLAIN, format)
    with pytest.raises(InputError):
        decode(whole[: int(len(whole) * share)])


def test_a_picture_over_the_limit_is_refused_from_its_header():
    png = bytearray(encode(PLAIN[:8, :8], "PNG"))
    png[16:24] = struct.pack(">II", 20_000, 13_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(InputError, match=r"20000x13000.*250 megapixels"):
        decode(bytes(png))


@pytest.mark.parametrize(
    ("stored", "mode", "expected"),
    [
        ([0, 255], "L", [0, 1]),
        ([0, 255], "1", [0, 1]),
        ([0, 255], "RGB", [0, 1]),
        ([0, 255], "P", [0, 1]),
        ([0, 3, 200, 255], "L", [0, 0, 1, 1]),
        ([0, 1], "L", [0, 1]),
        ([0, 2, 3, 255], "L", [0, 2, 3, 255]),
    ],
)
def test_masks_are_white_on_black_or_class_numbers(tmp_path, stored, mode, expected):
    Image.fromarray(np.uint8([stored])).convert(mode).save(tmp_path / "mask.png")
    assert read_mask(tmp_path / "mask.png", (1, len(stored))).tolist() == [expected]


@pytest.mark.parametrize(
    ("background", "stroke"),
    [
        ((0, 0, 0, 255), (255, 0, 0, 255)),
        ((255, 255, 255, 0), (255, 255, 255, 255)),
        ((0, 0, 0, 0), (0, 0, 0, 255)),
    ],
    ids=["red on black", "white on transparent", "black on transparent"],
)
def test_masks_from_drawing_programs(tmp_path, background, stroke):
    Image.fromarray(np.uint8([[background, stroke]])).save(tmp_path / "mask.png")
    assert read_mask(tmp_path / "mask.png", (1, 2)).tolist() == [[0, 1]]


def test_a_palette_is_read_by_colour_only_when_it_is_black_and_white(tmp_path):
    for palette, expected in (([255] * 3 + [0] * 3, [[1, 0]]), ([0, 0, 0, 128, 0, 0], [[0, 1]])):
        image = Image.fromarray(np.uint8([[0, 1]]))
        image.putpalette(palette)
        image.save(tmp_path / "mask.png")
        assert read_mask(tmp_path / "mask.png", (1, 2)).tolist() == expected


def test_an_inverted_mask_is_refused(tmp_path):
    Image.fromarray(np.uint8([[255] * 9 + [0]])).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match="mostly white"):
        read_mask(tmp_path / "mask.png", (1, 10))


def test_a_transparent_gap_is_not_a_dark_line():
    rgba = np.dstack([PLAIN, np.full(PLAIN.shape[:2], 200, np.uint8)])
    rgba[:, 20:30] = 0
    pixels = decode(encode(rgba, "PNG")).pixels
    assert difference(pixels[:, 30:], PLAIN[:, 30:]) == 0
    assert difference(pixels[:, 20:30], PLAIN[:, 20:30]) < 20


def test_a_mask_of_another_size_is_refused(tmp_path):
    Image.new("L", (30, 40)).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match=r"30x40.*40x30"):
        read_mask(tmp_path / "mask.png", (30, 40))
