"""A training recipe: what to train on, what to hold back, and for how long."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ml.errors import InputError

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Source:
    share: float
    zoom: tuple[float, float]
    sound: bool = False  # Shows none of the network's kinds, whatever else its masks mark.
    unlabelled: bool = False  # Its masks are not read: the teacher labels it.


@dataclass(frozen=True)
class Recipe:
    network: str
    steps: int
    batch: int
    crop_px: int
    learning_rate: float
    seed: int
    validation: list[str]  # Shell patterns over "source/NAME".
    sources: dict[str, Source]
    exclude: list[str] = field(default_factory=list)  # Their labels are wrong; a teacher may label them.
    start_share: float = 0  # Of the starting model's weights, in an average with the trained ones.
    teacher: dict[str, Any] | None = None  # With one, the fields above that differ for it.

    def for_teacher(self) -> "Recipe":
        changed = replace(self, **self.teacher or {}, teacher=None)
        return replace(changed, steps=min(changed.steps, self.steps))


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by name, or a `.toml` file of the same form."""
    try:
        fields = _read(name)
        if "base" in fields:
            base = _read(fields.pop("base"))
            fields = base | fields | {"sources": base["sources"] | fields.get("sources", {})}
        sources = {source: Source(**values) for source, values in fields.pop("sources").items()}
        recipe = Recipe(**fields, sources=sources)
        recipe.for_teacher()
    except (tomllib.TOMLDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{name} is not a valid recipe: {error}") from error
    return recipe


def _read(name: str) -> dict[str, Any]:
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(recipe.stem for recipe in RECIPES.glob("*.toml")))
        raise InputError(f"There is no recipe {name!r}. Give a .toml file or one of: {known}.")
    return tomllib.loads(path.read_text(encoding="utf-8"))
