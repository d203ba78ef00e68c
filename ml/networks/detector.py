"""What the networks that find objects share: they learn from instances, and answer with scores for pixels."""

from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

Instances: TypeAlias = dict[str, Tensor]  # torchvision's: boxes, labels from 1, and masks or scores.
IMAGENET = {"image_mean": [123.675, 116.28, 103.53], "image_std": [58.395, 57.12, 57.375]}


class Detector(nn.Module):
    def __init__(self, detector: nn.Module, outputs: int) -> None:
        super().__init__()
        self.detector: Any = detector
        self._outputs = outputs
        # Under mixed precision, boxes would take the type of these layers' answers, and be pixels out.
        for name, layer in detector.named_modules():
            if name in ("backbone", "head", "rpn.head", "roi_heads.box_predictor"):
                layer.register_forward_hook(lambda layer, inputs, answer: _float32(answer))

    def loss(self, pixels: Tensor, instances: list[Instances]) -> Tensor:
        self.detector.train()  # torchvision gives losses in no other mode.
        return torch.stack([*self.detector(list(pixels), instances).values()]).sum()

    def forward(self, pixels: Tensor) -> Tensor:
        """Each object's confidence, painted over its mask, or its box if it has none."""
        height, width = pixels.shape[2:]
        chances = pixels.new_zeros(len(pixels), self._outputs, height, width)
        for planes, found in zip(chances, self.detector(list(pixels)), strict=True):
            rows = zip(*(found[key].tolist() for key in ("boxes", "labels", "scores")), strict=True)
            for index, (box, label, score) in reversed(list(enumerate(rows))):  # The surest goes on top.
                if "masks" in found:
                    planes[label - 1].masked_fill_(found["masks"][index, 0] > 0.5, score)
                else:
                    left, top, right, bottom = map(round, box)
                    planes[label - 1, top:bottom, left:right] = score
        return chances.logit(1e-4)


def _float32(answer: Any) -> Any:
    if isinstance(answer, Tensor):
        return answer.float()
    if isinstance(answer, dict):
        return {name: _float32(part) for name, part in answer.items()}
    return [_float32(part) for part in answer]
