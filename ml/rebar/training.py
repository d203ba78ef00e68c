"""Training a rebar network, on synthetic scenes or on marked ends. Needs the `torch` extra."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.utils.data import IterableDataset, get_worker_info

from ml.arrays import Rgb
from ml.card import Card
from ml.catalogue import METHODS
from ml.errors import InputError
from ml.labels import halves
from ml.photo import read_photo
from ml.rebar.false_ends import false_ends
from ml.rebar.labelled import scenes_from, steel_in
from ml.rebar.synthetic.scenes import CLOSE_SHARE, Scene, close_scene, no_end, photograph, wide_scene
from ml.training.batches import loader, reused, turned
from ml.training.export import export
from ml.training.loop import SETTLED_STEPS, Run, mixed_precision, optimise
from ml.training.recipe import Recipe
from ml.training.segmenting import segmentation_loss
from ml.training.starting import starting_network

NEW_SHARE = 0.3  # Of a batch's scenes. The rest are earlier ones, photographed again.
KEPT_SCENES = 1500
MISTAKES_FROM, MISTAKES_SHARE = 0.6, 0.125  # Of the steps, and of a batch.
# Real photographs with no bar end in them, for backgrounds and textures. Their labels are not read.
BACKGROUNDS = (
    *("cracks/clean", "cracks/cracksight", "cracks/crack500", "cracks/deepcrack"),
    *("defects/cis-site", "defects/cis-web", "defects/phinet"),
)
BACKGROUNDS_EACH = 170


def can_learn_from(data: Path) -> bool:
    return bool(_background_files(data) or steel_in(halves(data)[0]))


def train(recipe: Recipe, data: Path, out: Path, device: str, start: Path | None = None) -> dict[str, Any]:
    """Train into `out`, or resume there. `data` holds the folders of `BACKGROUNDS`, or marked steel."""
    photos: list[Rgb] = []

    def draw(rng: Generator) -> Scene:
        return (close_scene if rng.random() < CLOSE_SHARE else wide_scene)(rng, photos)

    marked = [] if _background_files(data) else steel_in(halves(data)[0])
    photos += [] if marked else backgrounds(data)
    out.mkdir(parents=True, exist_ok=True)
    network, scenes = starting_network(recipe, start), scenes_from(marked) if marked else draw
    network = fit(network, scenes, recipe, out / "checkpoint.pt", device, photos)
    digest = export(network, out, graph=METHODS[recipe.network].has_graph)
    card = Card(recipe.network, f"{recipe.network}-{digest}")
    card.write(out)
    return {"model": str(out), "version": card.version}


def backgrounds(data: Path) -> list[Rgb]:
    if not (paths := _background_files(data)):
        raise InputError(
            f"{data} has no backgrounds or marked steel. Put photos in {BACKGROUNDS[0]}/train/images there."
        )
    return [read_photo(path, max_side_px=640).pixels for path in paths]


def _background_files(data: Path) -> list[Path]:
    """A folder of real `ends` has no outlines to learn from, so the backgrounds beside it serve."""
    root, paths = data.parent if (data / "ends").is_dir() else data, []
    for source in BACKGROUNDS:
        found = sorted((root / source).glob("train/images/[!.]*"))
        paths += found[:: 1 + len(found) // BACKGROUNDS_EACH]
    return paths


def fit(
    network: nn.Module,
    draw: Callable[[Generator], Scene],
    recipe: Recipe,
    checkpoint: Path,
    device: str,
    photos: Sequence[Rgb] = (),
) -> nn.Module:
    """In the later steps it is also shown what it took for ends in `photos`."""
    chosen = torch.device(device)

    def fresh(run: Run) -> Iterator[list[Tensor]]:
        rng, mistakes = np.random.default_rng([recipe.seed, run.batches.start]), None
        for batch in loader(_Batches(draw, int(rng.integers(2**31)), recipe.batch), chosen):
            if mistakes is None and run.share >= MISTAKES_FROM and len(run.losses) >= SETTLED_STEPS:
                mistakes = false_ends(network, photos)
            for index in range(int(MISTAKES_SHARE * recipe.batch)):
                if mistakes:
                    scene = photograph(rng, no_end(mistakes[int(rng.integers(len(mistakes)))]))
                    batch[0][index], batch[1][index], batch[2][index] = (
                        torch.from_numpy(scene.pixels),
                        0,
                        True,
                    )
            yield [part.to(chosen, non_blocking=True) for part in batch]

    def losses(run: Run) -> Iterator[Tensor]:
        for (pixels, labels, known), turn in reused(fresh(run), recipe.uses, run.batches.start):
            with mixed_precision(chosen):
                logits = network(turned(pixels.permute(0, 3, 1, 2), turn)).float().contiguous()
            known = known.float()[..., None, None].expand_as(logits)
            yield segmentation_loss(logits, turned(labels, turn) / 255 * known, known, recipe.loss)

    return optimise(network, losses, recipe, checkpoint, chosen)


class _Batches(IterableDataset[Sequence[Any]]):
    def __init__(self, draw: Callable[[Generator], Scene], seed: int, size: int) -> None:
        self._draw, self._seed = draw, seed
        self._size, self._new = size, max(1, round(NEW_SHARE * size))

    def __iter__(self) -> Iterator[Sequence[Any]]:
        worker = get_worker_info()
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
