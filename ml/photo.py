"""The one place where picture files become pixels: decoded whole, upright, as 8-bit RGB."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias

import cv2
import numpy as np
import simplejpeg
from PIL import Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import register_heif_opener

from ml.arrays import Rgb
from ml.errors import InputError
from ml.metadata import Metadata, read_metadata

register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower than ours, which `opened` enforces.

FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF")
MAX_MEGAPIXELS = 250
MAX_SIDE_PX = 65_000  # JPEG's own limit is just above.

Source: TypeAlias = Path | IO[bytes]

# EXIF orientation: whether to swap the axes, and then to reverse the rows and the columns.
_UPRIGHT = {
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}
_STRIP_PIXELS = 250_000


@dataclass(frozen=True)
class Photo:
    pixels: Rgb
    width: int  # Of the upright original, even when `pixels` is a reduced copy.
    height: int
    metadata: Metadata

    @classmethod
    def of(cls, pixels: Rgb) -> "Photo":
        """A picture that came from no file."""
        return cls(pixels, pixels.shape[1], pixels.shape[0], Metadata())


def read_photo(source: Source, *, max_side_px: int | None = None) -> Photo:
    """Decode a photo. With `max_side_px` it is shrunk to fit, which for a JPEG is also quicker."""
    with opened(source) as image:
        size = image.size
        wanted = _fitted(size, max_side_px) if max_side_px and max(size) > max_side_px else size
        if isinstance(image, JpegImageFile):
            metadata = read_metadata(image, size)
            pixels = _jpeg_pixels(image, wanted)
        else:
            image.load()
            # Asked only now: Pillow turns a TIFF upright as it loads, and then drops that tag.
            metadata = read_metadata(image, size)
            pixels = _rgb(image)
    swap, *flips = _UPRIGHT.get(metadata.orientation, (False, False, False))
    pixels = cv2.transpose(pixels) if swap else pixels
    for axis in np.flatnonzero(flips):
        cv2.flip(pixels, int(axis), dst=pixels)
    width, height = size[::-1] if swap else size
    return Photo(shrink(pixels, max_side_px) if max_side_px else pixels, width, height, metadata)


def shrink(pixels: Rgb, max_side_px: int) -> Rgb:
    height, width = pixels.shape[:2]
    if max(height, width) <= max_side_px:
        return pixels
    return resize(pixels, *_fitted((width, height), max_side_px))


def resize(pixels: Rgb, width: int, height: int) -> Rgb:
    """Resample by area. Halving is OpenCV's fast path, so it does most of the way."""
    while pixels.shape[0] >= 4 * height and pixels.shape[1] >= 4 * width:
        pixels = halve(pixels)
    method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=method)


def halve(pixels: Rgb) -> Rgb:
    even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
    return cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def to_jpeg(pixels: Rgb, quality: int = 85) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _fitted(size: tuple[int, int], max_side_px: int) -> tuple[int, int]:
    width, height = (max(1, round(side * max_side_px / max(size))) for side in size)
    return width, height


@contextmanager
def opened(source: Source) -> Iterator[Image.Image]:
    """Open within the limits, and put whatever goes wrong while decoding in a user's words."""
    try:
        with Image.open(source, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6 or max(image.size) > MAX_SIDE_PX:
                raise InputError(
                    f"The picture is {image.width}x{image.height} pixels; the limit is "
                    f"{MAX_MEGAPIXELS} megapixels and {MAX_SIDE_PX} pixels a side."
                )
            yield image
    except UnidentifiedImageError as error:
        size = source.stat().st_size if isinstance(source, Path) else source.seek(0, io.SEEK_END)
        reason = "is not a readable JPEG, PNG, HEIC, WebP or TIFF picture" if size else "is empty"
        raise InputError(f"The file {reason}.") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{error.strerror}: {error.filename}.") from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Decoders raise errors of every type on bad data.
        raise InputError("The picture is truncated or damaged. Copy it from the camera again.") from error


def _jpeg_pixels(image: JpegImageFile, least: tuple[int, int]) -> Rgb:
    """Not by Pillow: where picture data is missing before the end marker, it paints grey and says nothing."""
    assert image.fp is not None
    image.fp.seek(0)
    try:
        pixels = simplejpeg.decode_jpeg(image.fp.read(), min_width=least[0], min_height=least[1], strict=True)
        if image.mode != "CMYK":  # Only Pillow knows which way round a file's inks are.
            return np.asarray(pixels)
    except ValueError as error:
        # Its other complaints, such as padding between markers, are common in sound files.
        if re.search("premature end|bad Huffman|instead of RST", str(error), re.IGNORECASE):
            raise
    image.draft("RGB", least)
    return _rgb(image)


def _rgb(image: Image.Image) -> Rgb:
    """Copy strip by strip: converting a 250-megapixel picture whole would take gigabytes more."""
    if image.mode == "F":
        raise InputError("The picture holds floating-point values. Save it with 8 or 16 bits.")
    white, backdrop = _white_level(image), _backdrop(image)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    step = max(16, _STRIP_PIXELS // image.width)
    for top in range(0, image.height, step):
        bottom = min(top + step, image.height)
        strip = image.crop((0, top, image.width, bottom))
        if backdrop:
            strip = strip.convert("RGBA")
            strip.paste(backdrop, mask=strip.getchannel("A").point([255] + [0] * 255))
        elif white:
            strip = Image.fromarray(cv2.convertScaleAbs(np.asarray(strip, np.float32), alpha=255 / white))
        pixels[top:bottom] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def _white_level(image: Image.Image) -> int | None:
    """For grey pictures deeper than 8 bits, which Pillow would clip. Sensors often fill only 12."""
    if not image.mode.startswith("I"):
        return None
    return 4095 if np.percentile(np.asarray(_sample(image)), 99.9) <= 4095 else 65535  # Past any hot pixels.


def _backdrop(image: Image.Image) -> tuple[int, ...] | None:
    """The mean colour, for wholly transparent pixels: they are stored as black, which looks like a crack."""
    if not image.has_transparency_data or image.mode.startswith("I"):
        return None
    sample = np.asarray(_sample(image).convert("RGBA"))
    seen = sample[sample[..., 3] > 0]
    return tuple(seen.mean(axis=0).astype(int).tolist()) if len(seen) else None


def _sample(image: Image.Image) -> Image.Image:
    return image.resize((128, 128), Image.Resampling.NEAREST)
