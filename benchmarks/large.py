"""Time and memory as a photo grows to the limit, on mosaics of one real photo.

python -m benchmarks.large DATA
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.running import analyze, report, use_one_core
from ml.photo import read_photo

SIZES = ((4000, 3000), (5800, 4300), (18_200, 13_700))


def main(data: Path) -> None:
    use_one_core()
    tile = read_photo(data / "photos" / "images" / "cs0577.jpg").pixels
    for width, height in SIZES:
        with TemporaryDirectory() as folder:
            mosaic = np.pad(
                tile, ((0, height - tile.shape[0]), (0, width - tile.shape[1]), (0, 0)), "reflect"
            )
            Image.fromarray(mosaic).save(Path(folder, "mosaic.jpg"), quality=90)
            cost, megapixels = analyze(Path(folder, "mosaic.jpg"), "--out", folder), width * height / 1e6
        report(
            f"{megapixels:.0f} megapixels",
            seconds=cost.seconds,
            ms_per_megapixel=round(1000 * cost.seconds / megapixels),
            peak_mb=round(cost.peak_mb),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
