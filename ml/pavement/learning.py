"""What the pavement network learns from. Needs the `torch` extra."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.googlenet import Typer
from ml.pavement.kinds import CRACKED
from ml.training.batches import loader
from ml.training.loop import Run, mixed_precision, optimise
from ml.training.recipe import Recipe
from ml.training.segmenting import segmentation_loss

CRACK_CELLS = 40  # A window that is cracked has at least so many cells of crack, out of 6,400.
TRACING_SAY, SOMEWHERE_SAY = 0.7, 0.15


def fit(network: nn.Module, sampler: Any, recipe: Recipe, folder: Path, device: torch.device) -> nn.Module:
    def losses(run: Run) -> Iterator[Tensor]:
        for batch in loader(sampler, device, run.batches):
            pixels, labels, masks = (part.to(device, non_blocking=True) for part in batch)
            pixels = pixels.permute(0, 3, 1, 2).float()
            with mixed_precision(device):
                if isinstance(network, Typer):
                    loss = network.loss(pixels, labels)
                else:
                    loss = _loss(network(pixels).float(), labels, masks)
            yield loss

    folder.mkdir(parents=True, exist_ok=True)
    return optimise(network, losses, recipe, folder / "checkpoint.pt", device)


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
