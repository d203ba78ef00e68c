"""Feeding a device: batches of crops, cut in other processes when a GPU would otherwise wait."""

from collections.abc import Iterator

import cv2
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ml.engines import available_cores
from ml.training.crops import CropSampler, Spot


def batches(
    sampler: CropSampler, steps: range, device: torch.device
) -> Iterator[tuple[list[Spot], Tensor, Tensor, Tensor]]:
    """For each step: its spots, and the pixels, truth and known pixels as (batch, channels, h, w) floats."""
    on_gpu = device.type == "cuda"
    if on_gpu:
        cv2.setNumThreads(0)  # Now, because OpenCV's threads do not survive a fork.
    loader = DataLoader(
        _Cutter(sampler),
        batch_size=None,
        # Spots are chosen in this process, which is the one that learns of the false alarms.
        sampler=((step, sampler.choose(step)) for step in steps),
        num_workers=max(1, available_cores() - 2) if on_gpu else 0,
        pin_memory=on_gpu,
        worker_init_fn=_use_one_thread,
    )
    for spots, *parts in loader:
        pixels, truth, known = (part.to(device, non_blocking=True).float() for part in parts)
        yield [tuple(spot) for spot in spots], pixels.permute(0, 3, 1, 2), truth, known


class _Cutter(Dataset[tuple[object, ...]]):
    def __init__(self, sampler: CropSampler) -> None:
        self._sampler = sampler

    def __getitem__(self, order: tuple[int, list[Spot]]) -> tuple[object, ...]:
        batch = self._sampler.batch(*order)
        return order[1], batch.pixels, batch.truth, batch.known


def _use_one_thread(worker: int) -> None:
    threadpool_limits(1)
