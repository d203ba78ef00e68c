"""Canny, an adaptive threshold and Crackpot 2.0 on the whole photos.

pip install keras && pip install --no-deps crackpot==2.0
python -m benchmarks.baselines DATA
"""

import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import cv2
import numpy as np

from benchmarks.running import report, score
from ml.arrays import Plane, Rgb
from ml.photo import read_photo
from ml.training import metrics
from ml.training.dataset import split
from ml.training.recipe import load_recipe

Detector: TypeAlias = Callable[[Rgb], Plane]


def canny(pixels: Rgb, level: int, least_px: int) -> Plane:
    edges = cv2.Canny(_smooth_grey(pixels), level / 2, level)
    return _without_specks(cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), least_px)


def adaptive(pixels: Rgb, level: int, least_px: int) -> Plane:
    dark = cv2.adaptiveThreshold(
        _smooth_grey(pixels), 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 31, level
    )
    return _without_specks(dark, least_px)


def crackpot() -> Detector:
    """Its published network on the input that it expects: the whole photo at 256x256."""
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    weights = distribution("crackpot").locate_file("crackpot/resources/model/my_model.keras")
    network = keras.models.load_model(str(weights), compile=False)

    def detect(pixels: Rgb) -> Plane:
        small = cv2.resize(pixels, (256, 256), interpolation=cv2.INTER_AREA) / 255
        chance = network.predict(small[None], verbose=0)[0]
        return cv2.resize(chance, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0.5

    return detect


def _smooth_grey(pixels: Rgb) -> Plane:
    return cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1.2)


def _without_specks(mask: Plane, least_px: int) -> Plane:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    return np.asarray((stats[:, cv2.CC_STAT_AREA] >= least_px)[labels.astype(np.intp)] & (mask > 0))


def _tuned(
    method: Callable[..., Plane], levels: tuple[int, ...], photos: list[tuple[Rgb, Plane]]
) -> Detector:
    """With the settings that do best on the same validation photos as Soffit's threshold."""

    def cliou(detect: Detector) -> float:
        counts = sum(
            (metrics.line_overlap(mask > 0, detect(pixels)) for pixels, mask in photos), Counter[str]()
        )
        return metrics.summarise(counts)["cliou"] or 0

    return max(
        (partial(method, level=level, least_px=px) for level in levels for px in (150, 600)), key=cliou
    )


def main(data: Path) -> None:
    _, validation = split(data / "cracks", load_recipe("cracks"))
    photos = [picture.read() for picture in validation if picture.source == "cracksight"]
    detectors = {
        "canny": _tuned(canny, (40, 70, 110), photos),
        "adaptive threshold": _tuned(adaptive, (6, 10, 16), photos),
        "crackpot": crackpot(),
    }
    for name, detect in detectors.items():
        for folder in (data / "photos", data / "cracks" / "clean" / "test"):
            with TemporaryDirectory() as out:
                for image in (folder / "images").iterdir():
                    cv2.imwrite(
                        f"{out}/{image.stem}.mask.png", detect(read_photo(image).pixels).astype(np.uint8)
                    )
                report(f"{name}, {folder.relative_to(data)}", **score(data, folder / "masks", Path(out)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
