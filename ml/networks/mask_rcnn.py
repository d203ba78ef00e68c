"""Mask R-CNN on the summed pyramids of ResNet-50 and ResNet-101, with a mask loss that favours cracks."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.roi_heads import RoIHeads, project_masks_on_boxes
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool

from ml.networks.detector import IMAGENET, Detector, Instances
from ml.networks.encoders import frozen_resnet

BALANCE = 0.3  # The paper's lambda.


class TwinMaskRcnn(Detector):
    """The backbones are frozen. The pyramids learn, since timm has no weights for them."""

    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        limits = {"box_score_thresh": 0.1, "box_detections_per_img": 30}
        detector = MaskRCNN(_SummedPyramids(pretrained), 1 + outputs, **limits, **IMAGENET)
        detector.transform.resize = lambda image, target: (image, target)  # Hairlines need every pixel.
        detector.roi_heads.__class__ = _BalancedHeads
        super().__init__(detector, outputs)


class _SummedPyramids(nn.Module):
    out_channels = 256

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(frozen_resnet(depth, pretrained=pretrained) for depth in (50, 101))
        self.pyramids = nn.ModuleList(
            FeaturePyramidNetwork([256, 512, 1024, 2048], self.out_channels, LastLevelMaxPool()) for _ in "12"
        )

    def forward(self, levels: Tensor) -> dict[str, Tensor]:
        first, second = (
            pyramid(dict(zip("0123", encoder(levels), strict=True)))
            for encoder, pyramid in zip(self.encoders, self.pyramids, strict=True)
        )
        return {level: first[level] + second[level] for level in first}


class _BalancedHeads(RoIHeads):
    """torchvision has no hook for the mask loss, so in training its mask branch is run here instead."""

    def has_mask(self) -> bool:
        return not self.training

    def select_training_samples(self, proposals: list[Tensor], targets: list[Instances]) -> Any:
        self._samples = super().select_training_samples(proposals, targets)
        return self._samples

    def forward(self, features: Any, proposals: Any, shapes: Any, targets: Any = None) -> Any:
        found, losses = super().forward(features, proposals, shapes, targets)
        if self.training:
            boxes, matches, labels, _ = self._samples
            boxes, matches, labels = (
                [each[own > 0] for each, own in zip(part, labels, strict=True)]
                for part in (boxes, matches, labels)
            )
            if len(kinds := torch.cat(labels)):
                logits = self.mask_predictor(self.mask_head(self.mask_roi_pool(features, boxes, shapes)))
                truth = [
                    project_masks_on_boxes(target["masks"], own, match, logits.shape[-1])
                    for target, own, match in zip(targets, boxes, matches, strict=True)
                ]
                losses["loss_mask"] = balanced_loss(logits[range(len(kinds)), kinds], torch.cat(truth))
        return found, losses


def balanced_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy with a crack's pixels weighted by `BALANCE` times background over crack.

    Never by less than 1: a patch of rust fills most of its box, and would hardly count.
    """
    weight = (BALANCE * (1 - truth).sum() / truth.sum().clamp(min=1)).clamp(min=1)
    return functional.binary_cross_entropy_with_logits(logits.float(), truth, pos_weight=weight)
