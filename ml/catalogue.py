"""Every method that a model folder can name, and what it is for. Importing this needs no PyTorch."""

from dataclasses import dataclass
from typing import Literal

from ml.errors import InputError

SHIPPED_NETWORKS = ("cracks", "areas", "rebar", "pavement")  # Each has the name of its task.
OUTPUTS = {"cracks": 1, "areas": 2, "rebar": 2, "pavement": 5}  # Of a published network, by its task.
_DEFECTS = ("cracks", "areas")


@dataclass(frozen=True)
class Method:
    builder: str | None  # In `ml.networks`. None for a filter, which has no weights.
    tasks: tuple[str, ...]
    gives: Literal["scores", "instances", "boxes", "classes"] = "scores"
    has_graph: bool = True  # Whether it is exported for ONNX Runtime. The others need PyTorch.
    tile_px: int = 1536  # The most that is kept of one tile, along each side.
    margin_px: int = 64  # Context around a tile. What lies further off barely moves a score.


FILTERS = ("canny", "sobel", "prewitt", "otsu", "adaptive")
METHODS = {
    "cracks": Method("crack_net:CrackNet", ("cracks",)),
    "areas": Method("area_net:AreaNet", ("areas",)),
    "rebar": Method("rebar_net:RebarNet", ("rebar",)),
    "pavement": Method("pavement_net:PavementNet", ("pavement",)),
    "ssd": Method("ssd:Ssd", _DEFECTS, "boxes", has_graph=False, tile_px=256, margin_px=32),
    "mask-rcnn": Method("mask_rcnn:TwinMaskRcnn", _DEFECTS, "instances", has_graph=False, tile_px=640),
    "fcn": Method("fcn:Vgg19Fcn", ("rebar", *_DEFECTS), tile_px=640),
    "unet": Method("unet:UNet", ("rebar", *_DEFECTS), tile_px=640),
    "googlenet": Method("googlenet:SlimGoogLeNet", ("pavement",), "classes"),
    "googlenet-plain": Method("googlenet:PlainGoogLeNet", ("pavement",), "classes", has_graph=False),
    "m-unet": Method("m_unet:MUnet", _DEFECTS, tile_px=640),
    "fcn-8s": Method("fcn:Fcn8s", _DEFECTS, tile_px=640),
    "segnet": Method("segnet:SegNet", _DEFECTS, has_graph=False, tile_px=640),
    **dict.fromkeys(FILTERS, Method(None, ("cracks",), has_graph=False)),
}


def method_of(network: str) -> Method:
    if network not in METHODS:
        raise InputError(f"There is no network {network!r}. There are: {', '.join(METHODS)}.")
    return METHODS[network]
