"""What a half-trained network takes for an end in photographs that have none. Needs the `torch` extra."""

from collections.abc import Sequence

import torch
from torch import nn

from ml.arrays import Rgb
from ml.rebar.outlining import settle
from ml.rebar.seeking import seek
from ml.rebar.views import Pyramid
from ml.torch_engine import TorchEngine

CONVINCING_COPIES = 4  # Of one that the close look did not dismiss.


def false_ends(network: nn.Module, photos: Sequence[Rgb]) -> list[Rgb]:
    """The crops, to be shown to it again as what is no end."""
    engine, was_training, crops = TorchEngine(network), network.training, []
    network.eval()
    with torch.backends.cudnn.flags(enabled=True, benchmark=False):  # Every photo has another size.
        for pyramid in map(Pyramid, photos):
            for guess in seek(engine, pyramid)[:4]:
                crops.append(pyramid.crop(guess).pixels)
                if place := settle(engine, pyramid, guess):
                    crops += [pyramid.crop(place).pixels] * CONVINCING_COPIES
    network.train(was_training)
    return crops
