"""Fully convolutional networks on VGG, which join the scores of three strides."""

from torch import Tensor, nn
from torch.nn import functional

from ml.networks.encoders import vgg_stages
from ml.networks.parts import Normalise

DENSE_WIDTH = 4096


class _Fcn(nn.Module):
    """VGG's dense layers become convolutions, and start untrained."""

    def __init__(self, outputs: int, depth: int, kernel: int, narrowed: int | None, pretrained: bool) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.down = vgg_stages(depth, pretrained=pretrained)
        self.dense = nn.Sequential(
            *(nn.Conv2d(512, DENSE_WIDTH, kernel, padding=kernel // 2), nn.ReLU(True), nn.Dropout(0.5)),
            *(nn.Conv2d(DENSE_WIDTH, DENSE_WIDTH, 1), nn.ReLU(True), nn.Dropout(0.5)),
            *((nn.Conv2d(DENSE_WIDTH, narrowed, 1), nn.ReLU(True)) if narrowed else ()),
        )
        self.scores = nn.ModuleList(nn.Conv2d(w, outputs, 1) for w in (narrowed or DENSE_WIDTH, 512, 256))
        for weights in self.scores.parameters():
            nn.init.zeros_(weights)

    def forward(self, pixels: Tensor) -> Tensor:
        stages = [self.normalise(pixels)]
        for stage in self.down:
            stages.append(functional.max_pool2d(stage(stages[-1]), 2))
        logits = self.scores[0](self.dense(stages.pop()))
        for score in self.scores[1:]:
            logits = score(stages.pop()) + functional.interpolate(logits, scale_factor=2.0, mode="bilinear")
        return functional.interpolate(logits, scale_factor=8.0, mode="bilinear")


class Vgg19Fcn(_Fcn):
    """The published method for a corroded bar's section. These widths give its 57.8 million parameters."""

    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__(outputs, depth=19, kernel=3, narrowed=512, pretrained=pretrained)


class Fcn8s(_Fcn):
    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__(outputs, depth=16, kernel=7, narrowed=None, pretrained=pretrained)
