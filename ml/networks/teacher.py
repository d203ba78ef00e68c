"""A network too large to ship, whose answers a shipped one is trained to copy."""

from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv

ENCODER = "convnext_tiny.fb_in22k"
SCENE_ENCODER = "vit_small_patch14_dinov2.lvd142m"
WIDTH = 96


class Teacher(nn.Module):
    """ConvNeXt-tiny under a feature pyramid, with DINOv2 beside it where it must understand a scene."""

    # Of the learning rate. At the full rate the encoders forget what they came with.
    rate_shares = {"encoder": 0.15, "scene": 0.025}

    def __init__(self, outputs: int, *, scenes: bool, pretrained: bool = False) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.encoder = timm.create_model(ENCODER, pretrained, features_only=True, drop_path_rate=0.2)
        self.across = nn.ModuleList(conv(inputs, WIDTH, 1) for inputs in (96, 192, 384, 768))
        self.up = nn.ModuleList(conv(WIDTH, WIDTH, 3) for _ in range(3))
        self.head = nn.Conv2d(WIDTH, 16 * outputs, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3.0)
        self.scene = None
        if scenes:
            options: dict[str, Any] = {"features_only": True, "out_indices": (-1,), "dynamic_img_size": True}
            self.scene = timm.create_model(SCENE_ENCODER, pretrained, drop_path_rate=0.1, **options)
            self.from_scene = nn.Sequential(nn.BatchNorm2d(384), conv(384, WIDTH, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB levels 0-255 as (batch, 3, h, w), h and w multiples of 32, to (batch, outputs, h, w) logits."""
        levels = self.normalise(pixels)
        stages = [across(stage) for across, stage in zip(self.across, self.encoder(levels), strict=True)]
        if self.scene is not None:
            # Its patches are 14 pixels wide; this puts them on the grid of 16.
            shrunk = functional.interpolate(levels, scale_factor=14 / 16, mode="bilinear")
            stages[2] = stages[2] + self.from_scene(self.scene(shrunk)[0])
        features = stages.pop()
        for up in self.up:
            features = up(stages.pop() + functional.interpolate(features, scale_factor=2.0))
        return functional.pixel_shuffle(self.head(features), 4)
