"""The optimisation loop: seeded, and resumable from its checkpoint."""

import math
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from ml.training.batches import batches
from ml.training.crops import CropSampler

CHECKPOINT_EVERY_S = 60
FALSE_ALARM_PX = 150  # Invented pixels that make a crop worth showing again.
FROZEN_STATISTICS_FROM = 0.8  # Small batches make noisy batch norms, so the last steps fix them.
TEACHER_SAY = 0.6  # Against the labeller's, where there is a label.
BLENDED_SHARE = 0.2  # Of a taught batch: two crops laid over each other, which only a teacher can label.


def fit(
    network: nn.Module,
    sampler: CropSampler,
    checkpoint: Path,
    device: torch.device,
    teacher: nn.Module | None = None,
) -> nn.Module:
    """Train for the recipe's steps and return the running average of the weights."""
    recipe = sampler.recipe
    torch.backends.cudnn.benchmark = True
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    memory = get_ema_multi_avg_fn(1 - 1 / max(200, recipe.steps / 25))
    average = AveragedModel(network, multi_avg_fn=memory, use_buffers=True)
    optimiser = torch.optim.AdamW(_parameter_groups(network), weight_decay=0.02, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        sampler.false_alarms.extend(saved["false_alarms"])
        done = saved["done"]

    running_loss, saved_at = None, time.monotonic()
    steps = range(done, recipe.steps)
    progress = tqdm(steps, type(network).__name__, recipe.steps, initial=done, unit="step")
    for step, (spots, pixels, truth, known) in zip(progress, batches(sampler, steps, device), strict=True):
        if step == done or step == math.ceil(FROZEN_STATISTICS_FROM * recipe.steps):
            network.train(step < FROZEN_STATISTICS_FROM * recipe.steps)
        rate = min(1, (step + 1) / 150) * (1 + math.cos(math.pi * step / recipe.steps)) / 2
        for group in optimiser.param_groups:
            group["lr"] = recipe.learning_rate * rate * group.get("share", 1)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            if teacher:
                truth, known = taught(teacher, pixels, truth, known)
            logits = network(pixels).float().contiguous()
        loss = segmentation_loss(logits, truth, known)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)

        invented = _invented_px((logits > 0) * known, (truth > 0.3).float()).tolist()
        sampler.false_alarms.extend(
            spot for spot, count in zip(spots, invented, strict=True) if count > FALSE_ALARM_PX
        )
        running_loss = 0.99 * (running_loss or loss.item()) + 0.01 * loss.item()
        progress.set_postfix(loss=f"{running_loss:.3f}", refresh=False)
        if time.monotonic() - saved_at > CHECKPOINT_EVERY_S or step + 1 == recipe.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            unfinished = checkpoint.with_suffix(".part")
            torch.save({**state, "false_alarms": [*sampler.false_alarms], "done": step + 1}, unfinished)
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
    return average.module.eval()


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


def _parameter_groups(network: nn.Module) -> list[dict[str, Any]]:
    groups: dict[float, list[Tensor]] = defaultdict(list)
    for name, weights in network.named_parameters():
        groups[getattr(network, "rate_shares", {}).get(name.split(".")[0], 1)].append(weights)
    return [{"params": weights, "share": share} for share, weights in groups.items()]


def _invented_px(found: Tensor, truth: Tensor) -> Tensor:
    """For each crop, about how many pixels were found well away from any label."""
    near_label = functional.max_pool2d(functional.avg_pool2d(truth, 8), 3, 1, 1) > 0
    return (functional.avg_pool2d(found, 8) * ~near_label).sum((1, 2, 3)) * 64


def _has_bfloat16(device: torch.device) -> bool:
    """Without hardware for it, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
