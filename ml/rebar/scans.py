"""A scanner's files, which may hold more than a photo's do."""

from itertools import islice

from PIL import ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

from ml.errors import InputError
from ml.photo import Source, opened

_NEW_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101
_MOST_PARTS = 20


def check_is_one_page(source: Source) -> None:
    """Only the first page would be measured, and the worst cut may be on another."""
    with opened(source) as image:
        if isinstance(image, TiffImageFile):
            for _ in islice(ImageSequence.Iterator(image), 1, _MOST_PARTS):
                if not image.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK:
                    raise InputError("The file holds several pages. Save each page as a file of its own.")
