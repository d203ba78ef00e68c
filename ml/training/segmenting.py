"""What a network that finds defects learns from: labels, a teacher, and its own false alarms."""

from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.measuring.regions import split
from ml.model import CRACK_GAP_PX
from ml.networks.detector import Detector, Instances
from ml.training.batches import Planes, batches
from ml.training.crops import CropSampler
from ml.training.loop import OnStep, Run, mixed_precision, optimise

FALSE_ALARM_PX = 150  # Invented pixels that make a crop worth showing again.
LEAST_INSTANCE_PX = 40
TEACHER_SAY = 0.6  # Against the labeller's, where there is a label.
BLENDED_SHARE = 0.2  # Of a taught batch: two crops laid over each other, which only a teacher can label.


def fit(
    network: nn.Module,
    sampler: CropSampler,
    checkpoint: Path,
    device: torch.device,
    teacher: nn.Module | None = None,
    on_step: OnStep | None = None,
) -> nn.Module:
    def relabel(pixels: Tensor, truth: Tensor, known: Tensor) -> Planes:
        assert teacher is not None
        pixels = pixels.float()
        with mixed_precision(device):
            truth, known = taught(teacher, pixels, truth.float(), known.float())
        return pixels.round().byte(), truth.half(), known.bool()

    def losses(run: Run) -> Iterator[Tensor]:
        for spots, pixels, truth, known in batches(sampler, run.batches, device, teacher and relabel):
            with mixed_precision(device):
                logits = network(pixels).float().contiguous()
            loss = segmentation_loss(logits, truth, known, sampler.recipe.loss)
            invented = _invented_px((logits > 0) * known, (truth > 0.3).float())
            yield loss
            sampler.false_alarms.extend(compress(spots, (invented > FALSE_ALARM_PX).tolist()))

    def detector_losses(run: Run) -> Iterator[Tensor]:
        assert isinstance(network, Detector)
        for _, pixels, truth, _ in batches(sampler, run.batches, device):
            with mixed_precision(device):
                loss = network.loss(pixels, [instances_in(planes) for planes in truth])
            yield loss

    own = detector_losses if isinstance(network, Detector) else losses
    return optimise(network, own, sampler.recipe, checkpoint, device, sampler.false_alarms, on_step)


def instances_in(truth: Tensor) -> Instances:
    """The separate objects in one crop's (kinds, h, w) truth, joined as findings are."""
    found = [
        (label, region)
        for label, plane in enumerate((truth > 0.5).cpu().numpy(), 1)
        for region in split(plane, CRACK_GAP_PX)
        if len(region.ys) >= LEAST_INSTANCE_PX
    ]
    masks = np.zeros((len(found), *truth.shape[1:]), np.uint8)
    for mask, (_, region) in zip(masks, found, strict=True):
        mask[region.ys, region.xs] = 1
    instances = {
        "boxes": torch.tensor([region.box for _, region in found], dtype=torch.float32).reshape(-1, 4),
        "labels": torch.tensor([label for label, _ in found], dtype=torch.int64),
        "masks": torch.from_numpy(masks),
    }
    return {name: part.to(truth.device) for name, part in instances.items()}


@torch.no_grad()
def taught(teacher: nn.Module, pixels: Tensor, truth: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The truth with the teacher's answers mixed in, known everywhere. Blends some of `pixels` in place."""
    blended = int(BLENDED_SHARE * len(pixels))
    shares = 0.5 * torch.rand(blended, 1, 1, 1, device=pixels.device)
    pixels[:blended].lerp_(pixels[blended : 2 * blended], shares)
    labeller_say = (1 - TEACHER_SAY) * known
    labeller_say[:blended] = 0
    return teacher(pixels).float().sigmoid().lerp(truth, labeller_say).contiguous(), torch.ones_like(known)


def segmentation_loss(logits: Tensor, truth: Tensor, known: Tensor, name: str = "both") -> Tensor:
    """Cross-entropy, Dice, or both. Each kind's Dice is over the whole batch, so sound crops count too."""
    chance, pixels = logits.sigmoid() * known, (0, 2, 3)
    dice = (2 * (chance * truth).sum(pixels) + 100) / (chance.sum(pixels) + truth.sum(pixels) + 100)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, known, reduction="sum")
    entropy, miss = entropy / known.sum().clamp(min=1), 1 - dice.mean()
    return {"entropy": entropy, "dice": miss, "both": 2 * entropy + miss}[name]


def _invented_px(found: Tensor, truth: Tensor) -> Tensor:
    """For each crop, about how many pixels were found well away from any label."""
    near_label = functional.max_pool2d(functional.avg_pool2d(truth, 8), 3, 1, 1) > 0
    return (functional.avg_pool2d(found, 8) * ~near_label).sum((1, 2, 3)) * 64
