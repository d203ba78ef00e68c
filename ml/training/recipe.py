"""A training recipe: what to train on, what to hold back, and for how long."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ml.catalogue import method_of
from ml.errors import InputError

RECIPES = Path(__file__).with_name("recipes")
CHOICES = {
    "loss": ("both", "dice", "entropy"),
    "optimiser": ("adamw", "adam", "sgd"),
    "decay": ("cosine", "exponential", "none"),
}
ENDLESS = 10**8  # Steps, where only the minutes count.


@dataclass(frozen=True)
class Source:
    share: float
    zoom: tuple[float, float]
    sound: bool = False  # Shows none of the network's kinds, whatever else its masks mark.
    unlabelled: bool = False  # Its masks are not read: the teacher labels it.


@dataclass(frozen=True)
class Recipe:
    network: str
    steps: int = 1
    batch: int = 1  # Of one part of a step.
    crop_px: int = 256
    learning_rate: float = 1e-3
    seed: int = 0
    validation: list[str] = field(default_factory=list)  # Shell patterns over "source/NAME".
    sources: dict[str, Source] = field(default_factory=dict)
    exclude: list[str] = field(default_factory=list)  # Their labels are wrong; a teacher may label them.
    start_share: float = 0  # Of the starting model's weights, in an average with the trained ones.
    teacher: dict[str, Any] | None = None  # With one, the fields above that differ for it.
    task: str = ""  # The network's first, unless given.
    whole: bool = False  # Whether it sees pictures whole and shrunken, as it always does for areas.
    minutes: float = 0  # If given, the schedule is fitted into this time.
    parts: int = 1  # Batches whose gradients are accumulated for a step.
    uses: int = 1  # How often a crop is shown, in different turns. Cutting is slower than a GPU.
    loss: str = "both"
    optimiser: str = "adamw"
    decay: str = "cosine"
    pretrained: bool = True
    levels: list[float] = field(default_factory=list)  # That a filter tries.

    def __post_init__(self) -> None:
        tasks = method_of(self.network).tasks
        object.__setattr__(self, "task", self.task or tasks[0])
        for name, allowed in {**CHOICES, "task": tasks}.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"The recipe's {name} must be one of: {', '.join(allowed)}.")
        for name in ("steps", "batch", "parts", "uses", "crop_px"):
            if not isinstance(count := getattr(self, name), int) or count < 1:
                raise InputError(f"The recipe's {name} must be a whole number above 0.")
        if self.crop_px % 32 or not self.learning_rate > 0 or not self.minutes >= 0:
            raise InputError(
                "The recipe's crop_px must be a multiple of 32, and its rate and minutes positive."
            )

    @property
    def is_shrunken(self) -> bool:
        return self.whole or self.task == "areas"

    def for_teacher(self) -> "Recipe":
        changed = replace(self, **self.teacher or {}, teacher=None)
        return replace(
            changed, steps=min(changed.steps, self.steps), minutes=min(changed.minutes, self.minutes)
        )

    def lasting(self, steps: int | None, minutes: float | None) -> "Recipe":
        return replace(
            self, steps=steps or (ENDLESS if minutes else self.steps), minutes=minutes or self.minutes
        )


def load_recipe(name: str, changes: Iterable[str] = ()) -> Recipe:
    """A shipped recipe by name, or a `.toml` file of the same form. `changes` are more lines of it."""
    try:
        fields = _read(name)
        for change in changes:
            for key, value in tomllib.loads(change).items():
                fields[key] = fields.get(key, {}) | value if isinstance(value, dict) else value
        sources = {source: Source(**values) for source, values in fields.pop("sources", {}).items()}
        recipe = Recipe(**fields, sources=sources)
        recipe.for_teacher()
    except (tomllib.TOMLDecodeError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{name} is not a valid recipe: {error}") from error
    return recipe


def _read(name: str) -> dict[str, Any]:
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(recipe.stem for recipe in RECIPES.glob("*.toml")))
        raise InputError(f"There is no recipe {name!r}. Give a .toml file or one of: {known}.")
    fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if "base" not in fields:
        return fields
    base = _read(fields.pop("base"))
    return base | fields | {"sources": base.get("sources", {}) | fields.get("sources", {})}
