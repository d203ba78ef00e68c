"""Teaching a trained network an owner's own surfaces, from the photos that they reviewed."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice, product, zip_longest
from pathlib import Path

import cv2
import numpy as np
import torch

from ml.arrays import Plane, Rgb
from ml.card import Card
from ml.finding import Finding
from ml.kinds import LAYERS, NETWORK_KINDS, Kind
from ml.labels import Labelled
from ml.photo import resize
from ml.scoring import working_size
from ml.tracking.links import samples
from ml.training.crops import CropSampler, prepare
from ml.training.recipe import Recipe, Source
from ml.training.train import learn, write_network

CHECKPOINT_FILE = "checkpoint.pt"
TILE_PX, REJECTED_TILE_PX = 512, 224
TILES = 400  # From all the photos together, which keeps them within about 600 MB of memory.
REJECTED_SHARE, SHARE_OF_ONE_REJECTED = 0.25, 0.02  # Of the crops.
# The starting weights keep a share, so that less is forgotten.
RECIPES = {
    "cracks": Recipe("cracks", batch=8, crop_px=160, learning_rate=1e-3, start_share=0.3),
    "areas": Recipe("areas", batch=6, crop_px=192, learning_rate=3e-4, start_share=0.4),
}
ZOOMS = {"cracks": (0.5, 1.4), "areas": (0.6, 1.15)}


@dataclass(frozen=True)
class Review:
    """All that a photo shows, and what a model saw in it that is not there."""

    confirmed: list[Finding]
    rejected: list[Finding]

    def shown(self, network: str) -> list[Finding]:
        """Those of this network's kinds, from the lowest layer up. Exposed rebar is rust in a spall."""
        kinds = {*NETWORK_KINDS[network], *([Kind.EXPOSED_REBAR] if network == "areas" else [])}
        return sorted(
            (each for each in self.confirmed if each.kind in kinds), key=lambda each: LAYERS.index(each.kind)
        )

    def mask(self, shape: tuple[int, ...], network: str) -> Plane:
        mask = np.zeros(shape[:2], np.uint8)
        for finding in self.shown(network):
            cv2.fillPoly(
                mask, [np.round(ring).astype(np.int32) for ring in finding.outline], int(finding.kind)
            )
        return mask


def cut_examples(network: str, pixels: Rgb, review: Review, photos: int, folder: Path) -> None:
    """Write what is to be learnt from one of so many `photos`. The folder is either whole or absent."""
    mask = review.mask(pixels.shape, network)
    rejected = [each for each in review.rejected if each.kind in NETWORK_KINDS[network]]
    if network == "cracks":
        most = max(2, TILES // photos)
        places = {
            "reviewed": _tiles(mask, most),
            "rejected": [_around(each, mask) for each in rejected[:most]],
        }
    else:
        size = working_size(*mask.shape)[::-1]
        pixels, mask = resize(pixels, *size), cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
        places = {"reviewed": [np.s_[:, :]], "rejected": [np.s_[:, :]] if rejected else []}
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    for source, its in places.items():
        for number, place in enumerate(its):
            for ending, part in ((".png", pixels[place][..., ::-1]), (".mask", mask[place])):
                (unfinished / f"{source}-{number}{ending}").write_bytes(
                    cv2.imencode(".png", part)[1].tobytes()
                )
    unfinished.rename(folder)


def fine_tune(
    start: Path,
    examples: list[Path],
    out: Path,
    *,
    steps: int,
    seed: int,
    device: str,
    on_step: Callable[[int, float], None],
) -> None:
    """Write a model to `out`, resuming from the checkpoint there. `examples` are from `cut_examples`.

    It keeps the starting model's thresholds: the only photos that it has not learnt from are to judge it.
    """
    card = Card.read(start)
    kinds = frozenset(NETWORK_KINDS[card.network])
    labelled = [
        Labelled(
            image.stem.partition("-")[0],
            image,
            image.with_suffix(".mask"),
            kinds,
            numbers={k: k for k in Kind},
        )
        for folder in examples
        for image in sorted(folder.glob("*.png"))
    ]
    recipe, zoom = RECIPES[card.network], ZOOMS[card.network]
    share = min(REJECTED_SHARE, SHARE_OF_ONE_REJECTED * sum(each.source == "rejected" for each in labelled))
    sources = {"reviewed": Source(1 - share, zoom), "rejected": Source(share, zoom)}
    sampler = CropSampler(
        prepare(labelled, card.network), replace(recipe, steps=steps, seed=seed, sources=sources)
    )
    digest = write_network(learn(sampler, out, torch.device(device), start, on_step=on_step), sampler, out)
    replace(card, version=f"{card.network}-tuned-{digest}").write(out)


def _tiles(mask: Plane, most: int) -> list[tuple[slice, slice]]:
    """Spread over the photo: by turns one with a crack and one without, for as long as there are both."""
    edges = (np.linspace(0, length, max(1, round(length / TILE_PX)) + 1).astype(int) for length in mask.shape)
    places = list(product(*(map(slice, each[:-1], each[1:]) for each in edges)))
    shuffled = [places[index] for index in np.random.default_rng(0).permutation(len(places))]
    cracked, sound = ([each for each in shuffled if mask[each].any() == wanted] for wanted in (True, False))
    return list(islice(filter(None, chain.from_iterable(zip_longest(cracked, sound))), most))


def _around(finding: Finding, mask: Plane) -> tuple[slice, slice]:
    """So small that nearly every crop of it holds the finding."""
    points = samples(finding)
    furthest = np.maximum(np.array(mask.shape) - REJECTED_TILE_PX, 0)
    top, left = (points[len(points) // 2, ::-1] - REJECTED_TILE_PX / 2).clip(0, furthest).astype(int)
    return slice(top, top + REJECTED_TILE_PX), slice(left, left + REJECTED_TILE_PX)
