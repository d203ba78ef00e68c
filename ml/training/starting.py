"""The weights that a run starts from."""

from pathlib import Path

import torch
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from torch import nn

from ml.card import Card
from ml.errors import InputError
from ml.networks import build
from ml.torch_engine import network_in
from ml.training.recipe import Recipe


def starting_network(recipe: Recipe, start: Path | None) -> nn.Module:
    """The model in `start`, or else a new network on its pretrained encoder."""
    torch.manual_seed(recipe.seed)
    if start:
        if (card := Card.read(start, recipe.task)).network != recipe.network:
            raise InputError(f"{start} does not hold a {recipe.network} network.")
        return network_in(start, card)
    try:
        return build(recipe.network, recipe.task, pretrained=recipe.pretrained)
    except (EntryNotFoundError, HfHubHTTPError) as error:
        raise InputError(
            "The pretrained encoder could not be downloaded. To do without, add --set pretrained=false."
        ) from error
