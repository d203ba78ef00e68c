"""The detail network: crack scores for every native pixel, computed at a quarter of the size."""

import timm
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv, speed_up_training

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"


class CrackNet(nn.Module):
    """MobileNetV4-small to stride 32 under a light decoder.

    Work at full resolution is what makes a U-Net slow, so the decoder stops at stride 4 and each
    of its cells predicts its own 4x4 pixels. Nothing pools over the whole input, so a pixel's
    score does not depend on the tile that it falls in.
    """

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        part = encoder.get_submodule
        speed_up_training(encoder)
        self.normalise = Normalise()
        self.down4 = nn.Sequential(part("conv_stem"), part("bn1"), part("blocks.0"))
        self.down8 = part("blocks.1")
        self.down16 = part("blocks.2")
        # Enough of the last stage to see that a line runs straight for hundreds of pixels.
        self.down32 = nn.Sequential(part("blocks.3.0"), part("blocks.3.1"))
        self.from32 = conv(128, 96, 1)
        self.up16 = conv(96, 64, 1)
        self.up8 = nn.Sequential(conv(64, 48, 3), conv(48, 32, 1))
        self.up4 = conv(32, 32, 3)
        self.head = nn.Conv2d(32, 16, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -4.0)  # Cracks are rare.

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB levels 0-255 as (batch, 3, h, w), with h and w multiples of 32, to (batch, 1, h, w) logits."""
        at4 = self.down4(self.normalise(pixels))
        at8 = self.down8(at4)
        at16 = self.down16(at8)
        at32 = self.from32(self.down32(at16))
        at16 = self.up16(at16 + functional.interpolate(at32, scale_factor=2.0))
        at8 = self.up8(at8 + functional.interpolate(at16, scale_factor=2.0))
        at4 = self.up4(at4 + functional.interpolate(at8, scale_factor=2.0))
        return functional.pixel_shuffle(self.head(at4), 4)
