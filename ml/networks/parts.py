"""What the networks share."""

from collections.abc import Callable

from torch import Tensor, autocast, nn, tensor


def conv(
    inputs: int, outputs: int, kernel: int, activation: Callable[..., nn.Module] = nn.ReLU, stride: int = 1
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        activation(inplace=True),
    )


class Normalise(nn.Module):
    """RGB levels 0-255 to what an ImageNet encoder expects."""

    mean: Tensor
    spread: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", tensor([123.675, 116.28, 103.53]).view(1, 3, 1, 1))
        self.register_buffer("spread", tensor([58.395, 57.12, 57.375]).view(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.spread


class _Float32Conv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with autocast("cpu", enabled=False):
            return super().forward(features.float())


def speed_up_training(encoder: nn.Module) -> None:
    """Keep 5x5 convolutions in float32: on a CPU their bfloat16 gradient is eight times slower."""
    for layer in encoder.modules():
        if type(layer) is nn.Conv2d and layer.kernel_size == (5, 5):
            layer.__class__ = _Float32Conv
