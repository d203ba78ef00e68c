"""PyTorch definitions of the networks. Needs the `torch` extra."""

from pkgutil import resolve_name

from torch import nn

from ml.catalogue import METHODS, OUTPUTS, SHIPPED_NETWORKS


def build(network: str, task: str = "", *, pretrained: bool = False) -> nn.Module:
    """Each takes RGB levels 0-255 as (batch, 3, h, w), with h and w multiples of 32, and gives logits."""
    method = METHODS[network]
    outputs = () if network in SHIPPED_NETWORKS else (OUTPUTS[task or method.tasks[0]],)
    return resolve_name(f"{__name__}.{method.builder}")(*outputs, pretrained=pretrained)
