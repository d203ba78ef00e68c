"""An owner's logo. What is stored is a PNG drawn afresh, so nothing else in the upload reaches a report."""

import hashlib
import io
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image, ImageOps

MAX_BYTES = 10_000_000
MAX_MEGAPIXELS = 25
STORED_PX = (1200, 600)


def store_logo(upload: Any) -> str:
    """Its name in storage. An earlier logo stays there, for the reports that were asked for with it."""
    if upload.size > MAX_BYTES:
        raise ValidationError(f"A logo can be up to {MAX_BYTES // 10**6} MB.")
    try:
        with Image.open(upload, formats=("PNG", "JPEG", "WEBP")) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 1e6:
                raise ValidationError(f"A logo can have up to {MAX_MEGAPIXELS} megapixels.")
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
                upright = upright.point(lambda level: level / 257)
            logo = upright.convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ValidationError("The logo must be a whole PNG, JPEG or WebP picture.") from error
    logo.thumbnail(STORED_PX)
    logo.info.clear()
    logo.save(png := io.BytesIO(), "PNG")
    name = f"logos/{hashlib.sha256(png.getvalue()).hexdigest()}.png"
    return default_storage.save(name, ContentFile(png.getvalue()))
