"""Pictures of a wanted size or number, cut from real photos that nothing was tuned on."""

from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from ml import synthetic
from ml.arrays import Plane, Rgb
from ml.photo import read_photo, to_jpeg

TWELVE_MEGAPIXELS = (4000, 3000)


def real_photos(data: Path) -> list[Path]:
    return sorted((data / "photos" / "images").iterdir())


def sized(pixels: Rgb, width: int, height: int) -> Rgb:
    """The middle of the picture, mirrored on as far as is needed."""
    top, left = (
        max(0, side - wanted) // 2 for side, wanted in zip(pixels.shape, (height, width), strict=False)
    )
    part = pixels[top : top + height, left : left + width]
    return cv2.copyMakeBorder(part, 0, height - len(part), 0, width - part.shape[1], cv2.BORDER_REFLECT)


def saved(pixels: Rgb, file: Path) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(to_jpeg(pixels, 90))
    return file


def survey(data: Path, count: int, size: tuple[int, int], folder: Path) -> list[Path]:
    """Each real photo in turn. A repeat gets some bytes after its end, which makes it no duplicate."""
    contents = [to_jpeg(sized(read_photo(file).pixels, *size), 90) for file in real_photos(data)[:count]]
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{number:05}.jpg" for number in range(count)]
    for number, (file, content) in enumerate(zip(files, islice(cycle(contents), count), strict=True)):
        file.write_bytes(content + bytes(number // len(contents)))
    return files


def alligator(width: int, height: int) -> Rgb:
    """Synthetic: cracks about 80 pixels apart, all over."""
    rng = np.random.default_rng(0)
    sites = np.ones((800, 800), np.uint8)
    sites[tuple(rng.integers(800, size=(2, 100)))] = 0
    cells: Plane = cv2.distanceTransformWithLabels(sites, cv2.DIST_L2, 5)[1].astype(np.float32)
    ys, xs = np.mgrid[:800, :800].astype(np.float32)
    xs, ys = (each + 2.5 * synthetic.smooth_noise(rng, 800, 800, 9) for each in (xs, ys))
    cells = cv2.remap(cells, xs, ys, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    cracks = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return sized(
        synthetic.darken(synthetic.concrete(rng, 800, 800), cracks.astype(np.float32)), width, height
    )
