"""The optimisation loop of every network: seeded, and resumable from its checkpoint."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from tqdm import tqdm

from ml.errors import InputError
from ml.training.curves import write_curve
from ml.training.recipe import Recipe

CHECKPOINT_EVERY_S = 60
FROZEN_STATISTICS_FROM = 0.8  # Small batches make noisy batch norms, so the last steps fix them,
SETTLED_STEPS = 50  # if they have had time to settle.
WARM_UP_STEPS = 150
AVERAGED_SHARE = 0.05  # Of the steps so far: about how far back the average of the weights reaches.
DECAYS: dict[str, Callable[[float], float]] = {
    "cosine": lambda share: (1 + math.cos(math.pi * share)) / 2,
    "exponential": lambda share: 0.05**share,
    "none": lambda share: 1,
}

OnStep: TypeAlias = Callable[[int, float], None]


@dataclass
class Run:
    """How far training has come."""

    recipe: Recipe
    losses: list[float] = field(default_factory=list)
    seconds: float = 0

    @property
    def share(self) -> float:
        """Of the steps, or of the minutes if those run out sooner."""
        return max(
            len(self.losses) / self.recipe.steps, self.seconds / 60 / (self.recipe.minutes or math.inf)
        )

    @property
    def batches(self) -> range:
        """The numbers of those that are left. A step may be accumulated from several."""
        return range(len(self.losses) * self.recipe.parts, self.recipe.steps * self.recipe.parts)


def optimise(
    network: nn.Module,
    losses: Callable[[Run], Iterator[Tensor]],
    recipe: Recipe,
    checkpoint: Path,
    device: torch.device,
    notes: MutableSequence[Any] | None = None,
    on_step: OnStep | None = None,
) -> nn.Module:
    """Train, and return the running average of the weights.

    `losses` yields the network's loss on each batch that is left. `notes` is saved and restored.
    `on_step` is told the steps done and the loss, and may raise to stop, which saves the checkpoint.
    """
    notes, run = [] if notes is None else notes, Run(recipe)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = AveragedModel(network, use_buffers=True)
    optimiser = _optimiser(network, recipe.optimiser)
    parts: dict[str, Any] = {"network": network, "average": average, "optimiser": optimiser}
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        try:
            for name, part in parts.items():
                part.load_state_dict(saved[name])
            run.losses, run.seconds = saved["losses"], saved["seconds"]
        except (RuntimeError, ValueError, KeyError) as error:
            raise InputError(f"{checkpoint} is from another kind of run. Use another --out.") from error
        notes.extend(saved["notes"])

    def save() -> None:
        state = {name: part.state_dict() for name, part in parts.items()}
        unfinished = checkpoint.with_suffix(".part")
        torch.save({**state, "notes": [*notes], "losses": run.losses, "seconds": run.seconds}, unfinished)
        unfinished.replace(checkpoint)
        write_curve(run.losses, checkpoint)

    coming, saved_at, started = losses(run), run.seconds, time.monotonic() - run.seconds
    total = None if recipe.minutes else recipe.steps
    network.train()
    bar: dict[str, Any] = {
        "desc": type(network).__name__,
        "total": total,
        "initial": len(run.losses),
        "unit": "step",
    }
    with tqdm(**bar, disable=bool(on_step)) as progress:
        while run.share < 1:
            done = len(run.losses)
            if network.training and run.share >= FROZEN_STATISTICS_FROM and done >= SETTLED_STEPS:
                network.eval()
            warmth = min(1, (done + 1) / min(WARM_UP_STEPS, recipe.steps / 10))
            for group in optimiser.param_groups:
                group["lr"] = recipe.learning_rate * warmth * DECAYS[recipe.decay](run.share) * group["share"]
            loss = _step(network, optimiser, coming, recipe.parts)
            average.multi_avg_fn = get_ema_multi_avg_fn(1 - 1 / max(1, AVERAGED_SHARE * done))
            average.update_parameters(network)
            run.losses.append(loss)
            run.seconds = time.monotonic() - started
            progress.set_postfix(loss=f"{loss:.3f}", done=f"{run.share:.0%}", refresh=False)
            progress.update()
            if run.seconds - saved_at > CHECKPOINT_EVERY_S or run.share >= 1:
                save()
                saved_at = run.seconds
            try:
                if on_step:
                    on_step(done + 1, loss)
            except Exception:
                save()
                raise
    return average.module.eval()


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Without hardware for it, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def _step(
    network: nn.Module, optimiser: torch.optim.Optimizer, losses: Iterator[Tensor], parts: int
) -> float:
    optimiser.zero_grad()
    total = 0.0
    for _ in range(parts):
        loss = next(losses) / parts
        loss.backward()
        total += loss.detach()  # type: ignore[assignment]
    nn.utils.clip_grad_norm_(network.parameters(), 2.0)
    if not math.isfinite(total := float(total)):
        raise InputError("The loss is no longer a number. Train again with a lower learning rate.")
    optimiser.step()
    return total


def _optimiser(network: nn.Module, name: str) -> torch.optim.Optimizer:
    by_share: dict[float, list[Tensor]] = defaultdict(list)
    for path, weights in network.named_parameters():
        by_share[getattr(network, "rate_shares", {}).get(path.split(".")[0], 1)].append(weights)
    groups = [{"params": weights, "share": share} for share, weights in by_share.items()]
    if name == "sgd":
        return torch.optim.SGD(groups, momentum=0.9, weight_decay=1e-4)
    return torch.optim.AdamW(groups, weight_decay=0.02 if name == "adamw" else 0, fused=True)
