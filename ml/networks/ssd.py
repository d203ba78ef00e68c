"""SSD300 on VGG16: defects as boxes."""

from torchvision.models.detection import ssd300_vgg16

from ml.networks.detector import IMAGENET, Detector
from ml.networks.encoders import vgg_stages


class Ssd(Detector):
    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        # It keeps the best 200 boxes after non-maximum suppression, as the paper does.
        ssd = ssd300_vgg16(num_classes=1 + outputs, weights_backbone=None, score_thresh=0.1, **IMAGENET)
        super().__init__(ssd, outputs)
        if pretrained:
            own = [*ssd.backbone.features.parameters(), *ssd.backbone.extra[0].parameters()]
            for weights, known in zip(own, vgg_stages(16, pretrained=True).parameters(), strict=False):
                weights.data.copy_(known)
