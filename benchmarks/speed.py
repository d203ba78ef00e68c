"""The whole job against M-Unet's forward pass over the same pixels, on one core, in one run.

python -m benchmarks.speed DATA
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch.nn import functional

from benchmarks.running import analyze, report, score, use_one_core
from ml.networks.m_unet import MUnet
from ml.photo import read_photo

TILE_PX = 512


def m_unet_seconds(photos: list[Path]) -> float:
    """At its best: channels last, warmed up, with no overlap, and edge tiles no larger than they must be."""
    network = MUnet(1).eval().to(memory_format=torch.channels_last)
    seconds = 0.0
    with torch.inference_mode():
        network(torch.rand(1, TILE_PX, TILE_PX, 3).permute(0, 3, 1, 2))
        for photo in photos:
            pixels = torch.from_numpy(read_photo(photo).pixels)
            for row in pixels.split(TILE_PX):
                for tile in row.split(TILE_PX, dim=1):
                    padded = functional.pad(
                        tile / 255, (0, 0, 0, -tile.shape[1] % 32, 0, -tile.shape[0] % 32)
                    )
                    batch = padded[None].permute(0, 3, 1, 2)
                    started = time.perf_counter()
                    network(batch)
                    seconds += time.perf_counter() - started
    return seconds


def main(data: Path) -> None:
    use_one_core()
    torch.set_num_threads(1)
    photos = sorted((data / "photos" / "images").iterdir())
    with TemporaryDirectory() as out:
        soffit = analyze(*photos, "--out", out)
        peer_s = m_unet_seconds(photos)
        report("soffit", photos=len(photos), seconds=soffit.seconds, peak_mb=round(soffit.peak_mb))
        report("m-unet", seconds=peer_s, times_slower=peer_s / soffit.seconds)
        report("accuracy", **score(data, data / "photos" / "masks", Path(out)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
