"""Feeding a device: batches of crops, cut in other processes when a GPU would otherwise wait."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias, TypeVar

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ml.engines import cores_for_a_job
from ml.training.crops import CropSampler, Spot

KEPT_BATCHES = 150  # On the device, to be shown again.

Item = TypeVar("Item")
Planes: TypeAlias = tuple[Tensor, Tensor, Tensor]


def loader(dataset: Any, device: torch.device, orders: Iterable[Any] | None = None) -> Iterable[Any]:
    """The dataset's item for each of `orders`. For a GPU, the other cores make them ahead of time."""
    workers = max(1, cores_for_a_job() - 1) if device.type == "cuda" else 0
    if workers:
        cv2.setNumThreads(0)  # Now, because OpenCV's threads do not survive a fork.
    return DataLoader(
        dataset,
        None,
        sampler=orders,
        num_workers=workers,
        pin_memory=bool(workers),
        worker_init_fn=_use_one_thread,
    )


def reused(fresh: Iterable[Item], uses: int, seed: int) -> Iterator[tuple[Item, int]]:
    """Each batch, and then earlier ones until each is used about `uses` times, with a turn for `turned`."""
    rng, kept = np.random.default_rng(seed), deque[Item](maxlen=KEPT_BATCHES if uses > 1 else 1)
    for batch in fresh:
        kept.append(batch)
        yield batch, 0
        for _ in range(uses - 1):
            yield kept[rng.integers(len(kept))], int(rng.integers(1, 8))


def turned(planes: Tensor, turn: int) -> Tensor:
    """(batch, channels, side, side) as new floats, in one of the eight ways to turn or mirror a square."""
    planes = planes.mT if turn & 4 else planes
    return planes.flip([axis for axis in (2, 3) if turn & (axis - 1)]).float()


def batches(
    sampler: CropSampler, numbers: range, device: torch.device, relabel: Callable[..., Planes] | None = None
) -> Iterator[tuple[list[Spot], Tensor, Tensor, Tensor]]:
    """For each batch: its spots, and the pixels, truth and known pixels as (batch, channels, h, w) floats.

    `relabel` may change those three, once for all the uses of a batch.
    """
    uses = sampler.recipe.uses
    # Spots are chosen in this process, which is the one that learns of the false alarms.
    cut = loader(_Cutter(sampler), device, ((number, sampler.choose(number)) for number in numbers[::uses]))

    def fresh() -> Iterator[tuple[list[Spot], Planes]]:
        for spots, *parts in cut:
            pixels, truth, known = (part.to(device, non_blocking=True) for part in parts)
            planes = pixels.permute(0, 3, 1, 2), truth, known
            yield [tuple(spot) for spot in spots], relabel(*planes) if relabel else planes

    for (spots, (pixels, truth, known)), turn in reused(fresh(), uses, numbers.start):
        pixels = turned(pixels, turn).contiguous(memory_format=torch.channels_last)
        yield spots, pixels, turned(truth, turn), turned(known, turn)


class _Cutter(Dataset[tuple[object, ...]]):
    def __init__(self, sampler: CropSampler) -> None:
        self._sampler = sampler

    def __getitem__(self, order: tuple[int, list[Spot]]) -> tuple[object, ...]:
        batch = self._sampler.batch(*order)
        return order[1], batch.pixels, batch.truth, batch.known


def _use_one_thread(worker: int) -> None:
    threadpool_limits(1)
