"""PyTorch definitions of the networks. Needs the `torch` extra."""

from pkgutil import resolve_name

from torch import nn

NETWORKS = {
    "cracks": "crack_net:CrackNet",
    "areas": "area_net:AreaNet",
    "rebar": "rebar_net:RebarNet",
    "pavement": "pavement_net:PavementNet",
}


def build(network: str, *, pretrained: bool = False) -> nn.Module:
    return resolve_name(f"{__name__}.{NETWORKS[network]}")(pretrained=pretrained)
