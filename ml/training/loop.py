"""The optimisation loop of every network: seeded, and resumable from its checkpoint."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

CHECKPOINT_EVERY_S = 60
FROZEN_STATISTICS_FROM = 0.8  # Small batches make noisy batch norms, so the last steps fix them.


class Schedule(Protocol):
    @property
    def steps(self) -> int: ...
    @property
    def learning_rate(self) -> float: ...


def optimise(
    network: nn.Module,
    losses: Callable[[range], Iterator[Tensor]],
    schedule: Schedule,
    checkpoint: Path,
    device: torch.device,
    notes: MutableSequence[Any] | None = None,
) -> nn.Module:
    """Train, and return the running average of the weights.

    `losses` yields the network's loss at each of the steps that are left. `notes` is saved and restored.
    """
    notes = [] if notes is None else notes
    torch.backends.cudnn.benchmark = True
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    memory = get_ema_multi_avg_fn(1 - 1 / max(200, schedule.steps / 25))
    average = AveragedModel(network, multi_avg_fn=memory, use_buffers=True)
    optimiser = torch.optim.AdamW(_parameter_groups(network), weight_decay=0.02, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        notes.extend(saved["notes"])
        done = saved["done"]

    running_loss, saved_at = None, time.monotonic()
    steps = range(done, schedule.steps)
    coming = losses(steps)
    progress = tqdm(steps, type(network).__name__, schedule.steps, initial=done, unit="step")
    for step in progress:
        if step == done or step == math.ceil(FROZEN_STATISTICS_FROM * schedule.steps):
            network.train(step < FROZEN_STATISTICS_FROM * schedule.steps)
        rate = min(1, (step + 1) / 150) * (1 + math.cos(math.pi * step / schedule.steps)) / 2
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * rate * group.get("share", 1)
        loss = next(coming)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        average.update_parameters(network)

        running_loss = 0.99 * (running_loss or loss.item()) + 0.01 * loss.item()
        progress.set_postfix(loss=f"{running_loss:.3f}", refresh=False)
        if time.monotonic() - saved_at > CHECKPOINT_EVERY_S or step + 1 == schedule.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            unfinished = checkpoint.with_suffix(".part")
            torch.save({**state, "notes": [*notes], "done": step + 1}, unfinished)
            unfinished.replace(checkpoint)
            saved_at = time.monotonic()
    return average.module.eval()


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Without hardware for it, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def _parameter_groups(network: nn.Module) -> list[dict[str, Any]]:
    groups: dict[float, list[Tensor]] = defaultdict(list)
    for name, weights in network.named_parameters():
        groups[getattr(network, "rate_shares", {}).get(name.split(".")[0], 1)].append(weights)
    return [{"params": weights, "share": share} for share, weights in groups.items()]
