"""SegNet: VGG16 and its mirror image, which enlarges by putting values back where pooling took them."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from ml.networks.encoders import vgg_stages
from ml.networks.parts import Normalise, conv

UP_WIDTHS = ((512, 512, 512, 512), (512, 512, 512, 256), (256, 256, 256, 128), (128, 128, 64), (64, 64))


class SegNet(nn.Module):
    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.down = nn.ModuleList(map(_with_batch_norms, vgg_stages(16, pretrained=pretrained)))
        self.up = nn.ModuleList(
            nn.Sequential(*(conv(*pair, 3) for pair in pairwise(widths))) for widths in UP_WIDTHS
        )
        self.head = nn.Conv2d(64, outputs, 3, padding=1)

    def forward(self, pixels: Tensor) -> Tensor:
        features, places = self.normalise(pixels), []
        for stage in self.down:
            features, taken_from = functional.max_pool2d(stage(features), 2, return_indices=True)
            places.append(taken_from)
        for stage in self.up:
            features = stage(functional.max_unpool2d(features, places.pop(), (2, 2)))
        return self.head(features)


def _with_batch_norms(stage: nn.Module) -> nn.Sequential:
    layers = (layer for layer in stage.children() if isinstance(layer, nn.Conv2d))
    return nn.Sequential(*(nn.Sequential(c, nn.BatchNorm2d(c.out_channels), nn.ReLU(True)) for c in layers))
