"""Reading a mask, in any of the ways that labelling and drawing tools save one."""

from pathlib import Path

import numpy as np
from PIL import Image

from ml.arrays import Plane
from ml.errors import InputError
from ml.kinds import Kind
from ml.photo import opened


def read_mask(path: Path, shape: tuple[int, ...], *, numbered: bool | None = None) -> Plane:
    """A mask as class numbers. Unless it is `numbered`, any bright colour marks a crack.

    Left to itself, a mask counts as numbered when it holds a class number and no mid grey.
    """
    values = mask_values(path)
    check_size(values, shape)
    if numbered is None:
        numbered = holds_numbers(values)
        if not numbered:
            check_not_inverted(values)
    return values if numbered else (values > 127).astype(np.uint8)


def mask_values(path: Path, *, indexed: bool = False) -> Plane:
    """If it is known to be `indexed` by class, a palette's colours are of no account."""
    with opened(path) as image:
        return np.asarray(image) if indexed and image.mode == "P" else _values(image)


def holds_numbers(values: Plane) -> bool:
    counts = np.array(Image.fromarray(values).histogram())
    return bool(counts[1 : max(Kind) + 1].any() and not counts[max(Kind) + 1 : 255].any())


def check_size(values: Plane, shape: tuple[int, ...]) -> None:
    if values.shape != shape:
        found, wanted = (f"{width}x{height}" for height, width in (values.shape, shape))
        raise InputError(f"The mask is {found} pixels, but the upright photo is {wanted}.")


def check_not_inverted(values: Plane) -> None:
    if np.count_nonzero(values > 127) > 0.7 * values.size:
        raise InputError("The mask is mostly white. Cracks must be white on black, not black on white.")


def _values(image: Image.Image) -> Plane:
    """A palette's indices, unless it only stores black and white; otherwise the brightest channel."""
    if image.mode == "P" and np.asarray(image).max() <= max(Kind):
        colours = {colour for _, colour in image.convert("RGB").getcolors() or []}
        if not colours <= {(0, 0, 0), (255, 255, 255)}:
            return np.asarray(image)
    if image.mode.startswith("I") or (image.mode in ("1", "L") and not image.has_transparency_data):
        return np.asarray(image.convert("L"))
    rgba = np.asarray(image.convert("RGBA"))
    alpha = rgba[..., 3]
    brightest = np.maximum(np.maximum(rgba[..., 0], rgba[..., 1]), rgba[..., 2]) * (alpha > 0)
    # Strokes on a transparent layer mark cracks whatever their colour.
    return brightest if brightest.any() or alpha.all() else alpha
