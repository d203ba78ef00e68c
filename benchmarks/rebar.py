"""Section measurement beside plain Otsu and an uncropped U-Net, on the same pictures, and its speed.

python -m benchmarks.rebar DATA WORK [MODEL]

The U-Net is Soffit's own network, trained further on whole frames shrunk to 224 pixels, as the
published method takes them. WORK keeps its checkpoint, so a second run does not train it again.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import shapely
import torch
from numpy.random import Generator
from safetensors.torch import load_file

from benchmarks.running import report
from ml.arrays import Plane, Rgb
from ml.engines import WEIGHTS_FILE
from ml.model import SHIPPED
from ml.networks import build
from ml.photo import read_photo, resize, to_jpeg
from ml.rebar import scales, scoring, training
from ml.rebar.ends import EndFinder
from ml.rebar.scoring import Answer, Method
from ml.rebar.section import measure
from ml.rebar.steel import Size
from ml.rebar.synthetic.canvas import Canvas
from ml.rebar.synthetic.scenes import Scene, draw
from ml.rebar.synthetic.trial import trial
from ml.scale.marker import find_marker
from ml.shapes import filled
from ml.training.recipe import Recipe

U_NET_PX, U_NET_STEPS = 224, 400
NO_BARS = ("cracks/clean", "cracks/cfd", "defects/cis-site", "defects/phinet")
NO_BARS_EACH = 50


def _largest(mask: Plane) -> list[Answer]:
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ring = max(contours, key=cv2.contourArea, default=np.zeros((0, 1, 2)))[:, 0]
    return [Answer(filled([ring]).buffer(0.5))] if len(ring) > 2 else []


def otsu(pixels: Rgb) -> list[Answer]:
    """The largest region, holes filled, on the side of the threshold that the frame's edge is not."""
    grey = cv2.GaussianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (0, 0), 1.5)
    is_light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)[1] > 0
    return _largest(~is_light if np.mean([*is_light[0], *is_light[-1]]) > 0.5 else is_light)


def uncropped_u_net(model: Path, data: Path, work: Path) -> Method:
    photos = training.backgrounds(data)

    def whole_frame(rng: Generator) -> Scene:
        span_px = rng.uniform(0.07, 0.9) * U_NET_PX
        centre = U_NET_PX / 2 + rng.uniform(-0.45, 0.45, 2) * (U_NET_PX - span_px)
        return Scene(*draw(Canvas(rng, U_NET_PX, photos), centre, span_px, alone=True), has_subject_view=True)

    network = build("rebar")
    network.load_state_dict(load_file(model / WEIGHTS_FILE))
    work.mkdir(parents=True, exist_ok=True)
    network = training.fit(
        network, whole_frame, Recipe("rebar", U_NET_STEPS, 16, learning_rate=6e-4), work / "u-net.pt", "cpu"
    )

    def answers(pixels: Rgb) -> list[Answer]:
        height, width = pixels.shape[:2]
        square = cv2.copyMakeBorder(
            pixels, 0, max(0, width - height), 0, max(0, height - width), cv2.BORDER_CONSTANT
        )
        with torch.inference_mode():
            batch = torch.from_numpy(resize(square, U_NET_PX, U_NET_PX))[None].permute(0, 3, 1, 2).float()
            logits = network(batch)[0, 1].contiguous().numpy()
        return _largest(np.ascontiguousarray(cv2.resize(logits, square.shape[:2])[:height, :width] > 0))

    return answers


def accuracy(methods: dict[str, Method], data: Path) -> None:
    scores: dict[str, list[scoring.Score | None]] = {name: [] for name in methods}
    extra = 0
    for each in scoring.trials(data):
        for name, method in methods.items():
            answers = method(each.pixels)
            scores[name].append(scoring.score(answers, each.steel))
            extra += name == "soffit" and any(
                shapely.disjoint(answer.steel, each.steel) for answer in answers
            )
    bands = np.linspace(*scoring.TRIAL_SHARES, 5)
    for name, own in scores.items():
        report(f"synthetic {name}", **scoring.summary(own))
        for index, part in enumerate(np.array_split(np.array(own), 4)):
            report(
                f"  {bands[index]:.0%} to {bands[index + 1]:.0%} of the frame", **scoring.summary(list(part))
            )
    report("synthetic soffit", pictures_with_a_false_end=extra)
    ends = list(scoring.real_ends(data))
    for name, method in methods.items():
        report(
            f"real {name}",
            **scoring.summary([scoring.score(method(each.pixels), each.steel) for each in ends]),
        )


def false_ends(method: Method, data: Path) -> None:
    paths: list[Path] = []
    for source in NO_BARS:
        found = sorted((data / source).glob("test/images/[!.]*"))
        paths += [found[index] for index in np.linspace(0, len(found) - 1, NO_BARS_EACH, dtype=int)]
    report(
        "no bar", pictures=len(paths), measured=sum(bool(method(read_photo(path).pixels)) for path in paths)
    )


def speed(finder: EndFinder) -> None:
    """For a 12-megapixel JPEG: decoding, the search for a marker, the ends and their figures."""
    for share in (0.1, 0.5, 0.9):
        drawn = trial(np.random.default_rng(1), (4000, 3000), share)
        scale = scales.given((180 / drawn.steel.area) ** 0.5)
        with TemporaryDirectory() as folder:
            (file := Path(folder, "end.jpg")).write_bytes(to_jpeg(drawn.pixels, 92))
            seconds = []
            for _ in range(7):
                started = time.process_time()
                pixels = read_photo(file).pixels
                find_marker(pixels)
                for end in finder.find(pixels).ends:
                    measure(end.outline, end.error, scale, Size.round(16))
                seconds.append(time.process_time() - started)
        report("speed", share=share, cpu_seconds=median(seconds))


def main(data: Path, work: Path, model: Path = SHIPPED / "rebar") -> None:
    finder = EndFinder(model)
    speed(finder)
    ours = scoring.method_of(finder)
    accuracy({"soffit": ours, "otsu": otsu, "uncropped u-net": uncropped_u_net(model, data, work)}, data)
    false_ends(ours, data)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
