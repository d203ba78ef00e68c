"""A network on PyTorch: tiles in batches, and on a GPU in half precision. Needs the `torch` extra."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ml.arrays import Plane, Rgb
from ml.card import Card
from ml.engines import GRID_PX, WEIGHTS_FILE, Engine, padded
from ml.errors import InputError
from ml.networks import build

BATCH_PX = {"cuda": 12_000_000, "cpu": 600_000}
CALL_PX = {"cuda": 1_000_000, "cpu": 30_000}
# A GPU plans anew for every shape, so the crack network's many shapes of window are padded to a few.
FEW_SHAPES_PX = 512

# Every job's batches take turns on one thread, which keeps those plans, while the jobs decode and measure.
_device_thread = ThreadPoolExecutor(1, "device")


class TorchEngine(Engine):
    def __init__(self, network: nn.Module, *, has_many_shapes: bool = False) -> None:
        self._network, self._device = network, next(network.parameters()).device
        self._is_gpu = self._device.type == "cuda"
        self._grid_px = FEW_SHAPES_PX if has_many_shapes and self._is_gpu else GRID_PX
        self.call_px = CALL_PX[self._device.type]
        self.batch_px = BATCH_PX[self._device.type]

    @classmethod
    def load(cls, folder: Path, card: Card, device: str) -> "TorchEngine":
        loaded = network_in(folder, card).eval()
        loaded.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return cls(loaded, has_many_shapes=card.network == "cracks")

    def logits(self, pixels: Rgb) -> Plane:
        return self._run(np.stack([pixels]))[0]

    def each(self, tiles: Sequence[Rgb]) -> Iterator[tuple[int, Plane]]:
        by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for index, tile in enumerate(tiles):
            by_shape[tuple(side + -side % self._grid_px for side in tile.shape[:2])].append(index)
        for (height, width), waiting in by_shape.items():
            while waiting:
                batch = waiting[: max(1, self.batch_px // (height * width))]
                try:
                    answers = self._run(np.stack([padded(tiles[index], self._grid_px) for index in batch]))
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self.batch_px = len(batch) // 2 * height * width
                    continue
                del waiting[: len(batch)]
                for index, logits in zip(batch, answers, strict=True):
                    yield index, logits[:, : tiles[index].shape[0], : tiles[index].shape[1]]

    def _run(self, batch: Rgb) -> Plane:
        return _device_thread.submit(self._forward, batch).result()

    def _forward(self, batch: Rgb) -> Plane:
        with torch.inference_mode(), torch.autocast(self._device.type, torch.float16, enabled=self._is_gpu):
            pixels = torch.from_numpy(batch).to(self._device).permute(0, 3, 1, 2).float()
            return np.asarray(self._network(pixels).float().contiguous().cpu())


def network_in(folder: Path, card: Card) -> nn.Module:
    try:
        network = build(card.network, card.task)
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"{WEIGHTS_FILE} is missing, damaged or not of the network that its card names."
        ) from error
    return network
