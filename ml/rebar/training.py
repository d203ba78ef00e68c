"""Training the rebar network on synthetic scenes. Needs the `torch` extra."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from ml.arrays import Rgb
from ml.engines import available_cores
from ml.errors import InputError
from ml.model import Card
from ml.networks import build
from ml.photo import read_photo
from ml.rebar.false_ends import false_ends
from ml.rebar.scoring import evaluate
from ml.rebar.synthetic.scenes import Scene, close_scene, no_end, photograph, wide_scene
from ml.training.export import export
from ml.training.loop import mixed_precision, optimise
from ml.training.segmenting import segmentation_loss

__all__ = ["evaluate", "train"]

STEPS = 12_000
BATCH = 16
GPU_BATCHES = 4  # Of those in one step on a GPU, which is no slower for them.
NEW_SCENES = 5  # Drawn for each batch. The rest of it are earlier ones, photographed again.
KEPT_SCENES = 1500
CLOSE_SHARE = 0.72
MISTAKES_FROM, MISTAKES_SHARE = 0.6, 0.125  # Of the steps, and of a batch.
# Real photographs with no bar end in them, for backgrounds and textures. Their labels are not read.
BACKGROUNDS = (
    *("cracks/clean", "cracks/cracksight", "cracks/crack500", "cracks/deepcrack"),
    *("defects/cis-site", "defects/cis-web", "defects/phinet"),
)
BACKGROUNDS_EACH = 170


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float = 2e-3


def train(data: Path, out: Path, steps: int | None, device: str) -> dict[str, Any]:
    """Train into `out`, or resume there. `data` holds the folders of `BACKGROUNDS`."""
    photos = backgrounds(data)
    out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)

    def any_scene(rng: Generator) -> Scene:
        return (close_scene if rng.random() < CLOSE_SHARE else wide_scene)(rng, photos)

    schedule = Schedule(steps or STEPS)
    network = fit(build("rebar", pretrained=True), any_scene, schedule, out / "checkpoint.pt", device, photos)
    card = Card("rebar", f"rebar-{export(network, out)}", {})
    card.write(out)
    return {"model": str(out), "version": card.version, "steps": schedule.steps}


def backgrounds(data: Path) -> list[Rgb]:
    paths: list[Path] = []
    for source in BACKGROUNDS:
        found = sorted((data / source).glob("train/images/[!.]*"))
        paths += found[:: 1 + len(found) // BACKGROUNDS_EACH]
    if not paths:
        raise InputError(f"{data} has no backgrounds. Put photos in {BACKGROUNDS[0]}/train/images there.")
    return [read_photo(path, max_side_px=640).pixels for path in paths]


def fit(
    network: nn.Module,
    draw: Callable[[Generator], Scene],
    schedule: Schedule,
    checkpoint: Path,
    device: str,
    photos: Sequence[Rgb] = (),
) -> nn.Module:
    """In the later steps it is also shown what it took for ends in `photos`."""
    chosen = torch.device(device)
    on_gpu = chosen.type == "cuda"
    cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork, and the scenes are too small for them.

    def losses(steps: range) -> Iterator[Tensor]:
        loader = DataLoader(
            _Batches(draw, steps.start, GPU_BATCHES if on_gpu else 1),
            batch_size=None,
            num_workers=max(1, available_cores() - 2) if on_gpu else 0,
            multiprocessing_context="fork" if on_gpu else None,
            pin_memory=on_gpu,
        )
        rng, mistakes = np.random.default_rng(steps.start), []
        for step, batch in zip(steps, loader, strict=False):
            if photos and step == max(steps.start, int(MISTAKES_FROM * schedule.steps)):
                mistakes = false_ends(network, photos)
            for index in range(int(MISTAKES_SHARE * len(batch[0])) if mistakes else 0):
                scene = photograph(rng, no_end(mistakes[int(rng.integers(len(mistakes)))]))
                batch[0][index], batch[1][index], batch[2][index] = torch.from_numpy(scene.pixels), 0, True
            pixels, labels, known = (part.to(chosen, non_blocking=True).float() for part in batch)
            with mixed_precision(chosen):
                logits = network(pixels.permute(0, 3, 1, 2)).float().contiguous()
            known = known[..., None, None].expand_as(logits)
            yield segmentation_loss(logits, labels / 255 * known, known)

    return optimise(network, losses, schedule, checkpoint, chosen)


class _Batches(IterableDataset[Sequence[Any]]):
    def __init__(self, draw: Callable[[Generator], Scene], seed: int, batches: int) -> None:
        self._draw, self._seed = draw, seed
        self._size, self._new = batches * BATCH, batches * NEW_SCENES

    def __iter__(self) -> Iterator[Sequence[Any]]:
        if worker := get_worker_info():
            threadpool_limits(1)
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        kept = deque((self._draw(rng) for _ in range(self._size)), KEPT_SCENES)
        while True:
            kept.extend(self._draw(rng) for _ in range(self._new))
            scenes = [photograph(rng, kept[i]) for i in rng.choice(len(kept), self._size, replace=False)]
            yield (
                np.stack([scene.pixels for scene in scenes]),
                np.array([cv2.split(scene.labels) for scene in scenes]),
                np.array([(True, scene.has_subject_view) for scene in scenes]),
            )
