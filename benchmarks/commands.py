"""Each command, and the Python interface, on a small input, a usual one and ten times that.

python -m benchmarks.commands DATA [WORD...]

Words choose the cases by name. Seconds run from start-up to exit. The video needs ffmpeg.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import inputs, roads
from benchmarks.importing import register
from benchmarks.installation import installation, prepared
from benchmarks.running import Cost, report, run
from ml.arrays import Rgb
from ml.photo import read_photo
from ml.rebar.synthetic.trial import trial

IN_PYTHON = (
    "import sys; from pathlib import Path; from ml.analysis import Analyser; from ml.photo import read_photo;"
    "Analyser().analyse(read_photo(Path(sys.argv[1])))"
)
Costs = dict[str, Cost]


def _size(megapixels: float) -> tuple[int, int]:
    return round(math.sqrt(megapixels * 1e6 * 4 / 3)), round(math.sqrt(megapixels * 1e6 * 3 / 4))


def _mosaic(data: Path, width: int, height: int) -> Rgb:
    return inputs.sized(read_photo(data / "photos/images/cs0577.jpg").pixels, width, height)


def photo(draw: Callable[[int, int], Rgb], folder: Path, megapixels: float) -> Costs:
    file = inputs.saved(draw(*_size(megapixels)), folder / "photo.jpg")
    return {"analyze": run("analyze", file, "--out", folder), "Python": run("-c", IN_PYTHON, file)}


def batch(data: Path, size: tuple[int, int], folder: Path, count: float) -> Costs:
    inputs.survey(data, int(count), size, folder / "photos")
    return {"analyze": run("analyze", folder / "photos", "--out", folder / "out")}


def compare(data: Path, folder: Path, megapixels: float) -> Costs:
    before = cv2.resize(read_photo(data / "photos/images/cs0402.jpg").pixels, size := _size(megapixels))
    after = cv2.warpAffine(before, cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 4, 1.08), size)
    return {
        "compare": run(
            "compare", inputs.saved(before, folder / "1.jpg"), inputs.saved(after, folder / "2.jpg")
        )
    }


def rebar(folder: Path, count: float) -> Costs:
    ends = [trial(np.random.default_rng(seed), (1280, 960), 0.5).pixels for seed in range(2)]
    files = [inputs.saved(ends[number % 2], folder / f"{number}.jpg") for number in range(int(count))]
    return {"rebar": run("rebar", *files, "--mm-per-px", "0.03")}


def video(data: Path, folder: Path, seconds: float) -> Costs:
    clip = next((data / "pavement" / "video").glob("*.mp4"))
    roads.ffmpeg("-stream_loop", -1, "-i", clip, "-t", seconds, "-c", "copy", "-an", folder / "drive.mp4")
    return {"pavement": run("pavement", folder / "drive.mp4", "--speed-kmh", "50", *roads.LANE)}


def structures(folder: Path, rows: float) -> Costs:
    (file := folder / "register.csv").write_text("\n".join(register(int(rows), 2024)), encoding="utf-8")
    with prepared({}) as site:
        here = partial(run, environment=site.environment)
        return {
            "import-structures": here("import-structures", file),
            "export-structures": here("export-structures"),
        }


def server(data: Path, folder: Path, count: float) -> Costs:
    inputs.survey(data, int(count), (227, 227), folder / "photos")
    with installation() as site, prepared({}) as other:
        site.upload([])
        here, empty = (
            partial(run, environment=site.environment),
            other.environment | {"SOFFIT_DATA": f"{folder}/new"},
        )
        options = [f"--server={site.url}", f"--token={site.token}", "--structure=B-1", "--wait"]
        return {
            "upload --wait": here("upload", folder / "photos", *options),
            "backup": here("backup", folder / "backup"),
            "restore": run("restore", folder / "backup", environment=empty),
        }


def main(data: Path, *words: str) -> None:
    cases: dict[str, tuple[Callable[[Path, float], Costs], tuple[float, float]]] = {
        "megapixels of a mosaic": (partial(photo, partial(_mosaic, data)), (0.3, 20)),
        "megapixels of alligator cracking": (partial(photo, inputs.alligator), (0.3, 2)),
        "megapixels of blank": (partial(photo, lambda w, h: np.full((h, w, 3), 150, np.uint8)), (0.3, 12)),
        "photos of 12 megapixels": (partial(batch, data, inputs.TWELVE_MEGAPIXELS), (1, 4)),
        "thumbnails": (partial(batch, data, (227, 227)), (2, 200)),
        "megapixels in each of a pair": (partial(compare, data), (0.5, 4)),
        "cut ends": (rebar, (1, 10)),
        "seconds of video": (partial(video, data), (3, 12)),
        "rows": (structures, (50, 5000)),
        "thumbnails to a server": (partial(server, data), (2, 30)),
    }
    for name, (case, (small, usual)) in cases.items():
        if words and not any(word in name for word in words):
            continue
        sizes, costs = (small, usual, 10 * usual), []
        for size in sizes:
            with TemporaryDirectory() as folder:
                costs.append(case(Path(folder), size))
        for interface in costs[0]:
            seconds, peaks = zip(
                *((each[interface].seconds, each[interface].peak_mb) for each in costs), strict=True
            )
            report(
                f"{interface}: {sizes} {name}",
                seconds=[round(each, 1) for each in seconds],
                peak_mb=[round(each) for each in peaks],
                time_grew=seconds[2] / seconds[1],
                memory_grew=peaks[2] / peaks[1],
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
