"""The whole job on 12-megapixel photos beside its peers, and what the haste costs in accuracy.

python -m benchmarks.speed DATA
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
import simplejpeg
import torch

from benchmarks import inputs
from benchmarks.running import analyze, report, run, use_one_core
from ml import pyramid
from ml.analysis import Analyser
from ml.arrays import Rgb
from ml.engines import INT8_FILE, OnnxEngine, padded
from ml.files import write_outputs
from ml.model import SHIPPED, Model
from ml.networks import build
from ml.photo import read_photo
from ml.training.evaluate import evaluate
from ml.training.export import export

TILE_PX = 512  # As M-Unet's paper cuts them.
HAIRLINES = "cracks/uav75"


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def m_unet(folder: Path) -> dict[str, Callable[[Rgb], object]]:
    """At its best in each engine: channels last, with no overlap. Its weights do not bear on its time."""
    network = build("m-unet")
    export(network, folder)
    network.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def in_pytorch(tile: Rgb) -> object:
        return network(torch.from_numpy(tile)[None].permute(0, 3, 1, 2).float())

    return {"m-unet in pytorch": in_pytorch, "m-unet on onnx runtime": OnnxEngine(folder, 1).logits}


def against_peers(photos: list[Path], folder: Path) -> None:
    """By turns, so that all meet the same machine: each photo whole, then a twelfth of one for the peers."""
    analyser, peers, pixels = Analyser(), m_unet(folder), read_photo(photos[0]).pixels
    tops, lefts = (range(0, side, TILE_PX) for side in pixels.shape[:2])
    tiles = [padded(pixels[y : y + TILE_PX, x : x + TILE_PX].copy(), 32) for y in tops for x in lefts]

    def whole_job(file: Path) -> None:
        photo = read_photo(file)
        write_outputs(folder / "result", file.name, photo, analyser.analyse(photo), None, overlay=False)

    whole_job(photos[0])  # To warm up.
    for peer in peers.values():
        peer(tiles[0])
    own, decoding, of_peers = [], [], dict.fromkeys(peers, 0.0)
    for number, file in enumerate(photos):
        own.append(seconds_of(partial(whole_job, file)))
        decoding.append(seconds_of(partial(simplejpeg.decode_jpeg, file.read_bytes())))
        for name, peer in peers.items():
            of_peers[name] += sum(seconds_of(partial(peer, tile)) for tile in tiles[number :: len(photos)])
    mean = float(np.mean(own))
    report("the whole job", seconds=mean, quickest=min(own), slowest=max(own))
    for name, seconds in of_peers.items():
        report(name, seconds=seconds, times_slower=seconds / mean)
    report("decoding alone", seconds=float(np.mean(decoding)), times_the_floor=mean / np.mean(decoding))


def accuracy_lost(data: Path, folder: Path) -> None:
    """Against the same weights in floating point and not thinned, with the close look taken everywhere."""
    unhurried = shutil.copytree(
        SHIPPED / "cracks", folder / "float", ignore=shutil.ignore_patterns(INT8_FILE)
    )
    for test in ("photos", HAIRLINES):
        quick = evaluate(Model(SHIPPED / "cracks"), data / test)["crack"]["all"]["cliou"]
        with patch.multiple(pyramid, SOME_CHANCE=1e-9, FAIR_CHANCE=1e-9):
            slow = evaluate(Model(unhurried), data / test)["crack"]["all"]["cliou"]
        report(f"centre-line IoU, {test}", as_shipped=quick, unhurried=slow, lost=slow - quick)


def main(data: Path) -> None:
    with TemporaryDirectory() as scratch:
        folder, cores = Path(scratch), os.sched_getaffinity(0)
        photos = inputs.survey(data, 36, inputs.TWELVE_MEGAPIXELS, folder / "photos")
        small = min((data / "cracks/deepcrack/test/images").iterdir())
        starts = [run("analyze", small, "--out", folder).seconds for _ in range(5)]
        report("soffit analyze, one small picture", seconds=median(starts))
        accuracy_lost(data, folder)
        os.sched_setaffinity(0, sorted(cores)[:2])
        two = analyze(*photos, "--out", folder)
        use_one_core()
        one = analyze(*photos, "--out", folder)
        report(
            "soffit analyze, 36 photos",
            one_core_s=one.seconds,
            two_cores_s=two.seconds,
            ratio=one.seconds / two.seconds,
        )
        torch.set_num_threads(1)
        cv2.setNumThreads(1)
        against_peers(photos[:12], folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
