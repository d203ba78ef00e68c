"""PyTorch definitions of the networks. Needs the `torch` extra."""

from ml.networks.area_net import AreaNet
from ml.networks.crack_net import CrackNet

NETWORKS: dict[str, type[CrackNet | AreaNet]] = {"cracks": CrackNet, "areas": AreaNet}
