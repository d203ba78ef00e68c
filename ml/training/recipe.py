"""A training recipe: what to train on, what to hold back, and for how long."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from ml.errors import InputError

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Source:
    share: float
    zoom: tuple[float, float]
    sound: bool = False  # Shows none of the network's kinds, whatever else its masks mark.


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
    exclude: list[str] = field(default_factory=list)


def load_recipe(name: str) -> Recipe:
    """A shipped recipe by name, or a `.toml` file of the same form."""
    path = Path(name) if name.endswith(".toml") else RECIPES / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(sorted(recipe.stem for recipe in RECIPES.glob("*.toml")))
        raise InputError(f"There is no recipe {name!r}. Give a .toml file or one of: {known}.")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        sources = {source: Source(**values) for source, values in fields.pop("sources").items()}
        return Recipe(**fields, sources=sources)
    except (tomllib.TOMLDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a valid recipe: {error}") from error
