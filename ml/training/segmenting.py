"""What a segmentation network learns from: labels, a teacher, and its own false alarms."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.training.batches import batches
from ml.training.crops import CropSampler
from ml.training.loop import mixed_precision, optimise

FALSE_ALARM_PX = 150  # Invented pixels that make a crop worth showing again.
TEACHER_SAY = 0.6  # Against the labeller's, where there is a label.
BLENDED_SHARE = 0.2  # Of a taught batch: two crops laid over each other, which only a teacher can label.


def fit(
    network: nn.Module,
    sampler: CropSampler,
    checkpoint: Path,
    device: torch.device,
    teacher: nn.Module | None = None,
) -> nn.Module:
    def losses(steps: range) -> Iterator[Tensor]:
        for spots, pixels, truth, known in batches(sampler, steps, device):
            with mixed_precision(device):
                if teacher:
                    truth, known = taught(teacher, pixels, truth, known)
                logits = network(pixels).float().contiguous()
            invented = _invented_px((logits > 0) * known, (truth > 0.3).float()).tolist()
            sampler.false_alarms.extend(
                spot for spot, count in zip(spots, invented, strict=True) if count > FALSE_ALARM_PX
            )
            yield segmentation_loss(logits, truth, known)

    return optimise(network, losses, sampler.recipe, checkpoint, device, sampler.false_alarms)


@torch.no_grad()
def taught(teacher: nn.Module, pixels: Tensor, truth: Tensor, known: Tensor) -> tuple[Tensor, Tensor]:
    """The truth with the teacher's answers mixed in, known everywhere. Blends some of `pixels` in place."""
    blended = int(BLENDED_SHARE * len(pixels))
    shares = 0.5 * torch.rand(blended, 1, 1, 1, device=pixels.device)
    pixels[:blended].lerp_(pixels[blended : 2 * blended], shares)
    labeller_say = (1 - TEACHER_SAY) * known
    labeller_say[:blended] = 0
    return teacher(pixels).float().sigmoid().lerp(truth, labeller_say).contiguous(), torch.ones_like(known)


def segmentation_loss(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy plus each kind's Dice over the whole batch, so that sound crops count too."""
    chance, pixels = logits.sigmoid() * known, (0, 2, 3)
    dice = (2 * (chance * truth).sum(pixels) + 100) / (chance.sum(pixels) + truth.sum(pixels) + 100)
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, known, reduction="sum")
    return 2 * entropy / known.sum().clamp(min=1) + 1 - dice.mean()


def _invented_px(found: Tensor, truth: Tensor) -> Tensor:
    """For each crop, about how many pixels were found well away from any label."""
    near_label = functional.max_pool2d(functional.avg_pool2d(truth, 8), 3, 1, 1) > 0
    return (functional.avg_pool2d(found, 8) * ~near_label).sum((1, 2, 3)) * 64
