"""What the pavement network learns from. Needs the `torch` extra."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader

from ml.engines import available_cores
from ml.pavement.kinds import CRACKED
from ml.pavement.sampling import Sampler
from ml.training.loop import mixed_precision, optimise
from ml.training.segmenting import segmentation_loss

CRACK_CELLS = 40  # A window that is cracked has at least so many cells of crack, out of 6,400.
TRACING_SAY, SOMEWHERE_SAY = 0.7, 0.15


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float


def fit(
    network: nn.Module, sampler: Sampler, schedule: Schedule, folder: Path, device: torch.device
) -> nn.Module:
    workers = max(1, available_cores() - 2) if device.type == "cuda" else 0
    if workers:
        cv2.setNumThreads(0)  # Now, because OpenCV's threads do not survive a fork.

    def losses(steps: range) -> Iterator[Tensor]:
        batches: Any = sampler
        for batch in DataLoader(
            batches, None, sampler=steps, num_workers=workers, worker_init_fn=_use_one_thread
        ):
            pixels, labels, masks = (part.to(device) for part in batch)
            with mixed_precision(device):
                logits = network(pixels.permute(0, 3, 1, 2).float())
            yield _loss(logits.float(), labels, masks)

    folder.mkdir(parents=True, exist_ok=True)
    return optimise(network, losses, schedule, folder / "checkpoint.pt", device)


def _loss(logits: Tensor, labels: Tensor, masks: Tensor) -> Tensor:
    """Synthetic cracks are known pixel by pixel. Of real ones, it is known only that they are somewhere."""
    cracks, masks = logits[:, -1:], masks[:, None]
    is_untraced = (labels < len(CRACKED)) & (masks.amax((1, 2, 3)) == 0)
    known = (~is_untraced).float()[:, None, None, None].expand_as(masks)
    somewhere = functional.softplus(-cracks.flatten(1).topk(CRACK_CELLS).values).mean(1)
    return (
        functional.cross_entropy(logits[:, :-1, 0, 0], labels, label_smoothing=0.1)
        + TRACING_SAY * segmentation_loss(cracks, masks, known)
        + SOMEWHERE_SAY * (somewhere * is_untraced).mean()
    )


def _use_one_thread(worker: int) -> None:
    threadpool_limits(1)
