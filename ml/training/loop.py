"""The optimisation loop: seeded, and resumable from the checkpoint in its output folder."""

import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from ml.training.crops import CropSampler

CHECKPOINT_EVERY = 250
FALSE_ALARM_PX = 150  # Invented pixels that make a crop worth showing again.
FROZEN_STATISTICS_FROM = 0.8  # Small batches make noisy batch norms, so the last steps fix them.


def fit(network: nn.Module, sampler: CropSampler, out: Path, device: torch.device) -> nn.Module:
    """Train for the recipe's steps and return the running average of the weights."""
    recipe = sampler.recipe
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.995), use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "average": average, "optimiser": optimiser}
    checkpoint, done = out / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        sampler.false_alarms.extend(saved["false_alarms"])
        done = saved["done"]

    running_loss = None
    progress = tqdm(range(done, recipe.steps), "Training", recipe.steps, initial=done, unit="step")
    for step in progress:
        network.train(step < FROZEN_STATISTICS_FROM * recipe.steps)
        rate = min(1, (step + 1) / 150) * (1 + math.cos(math.pi * step / recipe.steps)) / 2
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
        batch = sampler.batch(step)
        pixels, truth, known = (
            torch.from_numpy(part).to(device).float() for part in (batch.pixels, batch.truth, batch.known)
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            logits = network(pixels.permute(0, 3, 1, 2)).float().contiguous()
        loss = segmentation_loss(logits, truth, known)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)

        invented = _invented_px((logits > 0) * known, truth).tolist()
        sampler.false_alarms.extend(
            spot for spot, count in zip(batch.spots, invented, strict=True) if count > FALSE_ALARM_PX
        )
        running_loss = 0.99 * (running_loss or loss.item()) + 0.01 * loss.item()
        progress.set_postfix(loss=f"{running_loss:.3f}", refresh=False)
        if (step + 1) % CHECKPOINT_EVERY == 0 or step + 1 == recipe.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            unfinished = checkpoint.with_suffix(".part")
            torch.save({**state, "false_alarms": [*sampler.false_alarms], "done": step + 1}, unfinished)
            unfinished.replace(checkpoint)
    return average.module.eval()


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


def _has_bfloat16(device: torch.device) -> bool:
    """Without hardware for it, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
