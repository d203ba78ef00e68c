"""Crackpot 2.0, the open peer, on the whole photos and the sound pictures.

pip install keras && pip install --no-deps crackpot==2.0
python -m benchmarks.baselines DATA
"""

import os
import sys
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import cv2
import numpy as np

from benchmarks.running import report, score
from ml.arrays import Plane, Rgb
from ml.photo import read_photo

Detector: TypeAlias = Callable[[Rgb], Plane]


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


def main(data: Path) -> None:
    detect = crackpot()
    for folder in (data / "photos", data / "cracks" / "clean" / "test"):
        with TemporaryDirectory() as out:
            for image in (folder / "images").iterdir():
                cv2.imwrite(f"{out}/{image.stem}.mask.png", detect(read_photo(image).pixels).astype(np.uint8))
            report(f"crackpot, {folder.relative_to(data)}", **score(data, folder / "masks", Path(out)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
