"""The whole job on one photo: judge it, find its defects and measure them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ml.arrays import Plane, Rgb
from ml.errors import InputError
from ml.finding import Finding
from ml.kinds import LAYERS, NETWORK_KINDS, Kind
from ml.measuring.areas import measure_areas
from ml.measuring.cracks import measure_cracks
from ml.measuring.regions import split
from ml.model import SHIPPED, Detection, Model
from ml.overlaps import cracks_outside_spalls, off_card, rust_in_spalls
from ml.photo import Photo
from ml.quality import Quality, judge
from ml.scale import Scale
from ml.scale.marker import card_outline
from ml.scale.sources import found_in

SURE_IN_UNUSABLE = 0.9  # Blur and darkness make the networks imagine things, but an obvious defect counts.


@dataclass(frozen=True)
class Result:
    findings: list[Finding]
    mask: Plane
    quality: Quality
    scale: Scale | None  # What the photo itself carries: a marker sheet, a laser range, a pixel size.
    looked_for: list[Kind]
    model: str | None

    def as_json(self, name: str, photo: Photo, scale: Scale | None) -> dict[str, Any]:
        taken_at = photo.metadata.taken_at
        return {
            "photo": name,
            "width": photo.width,
            "height": photo.height,
            "taken_at": taken_at and taken_at.isoformat(),
            "latitude": photo.metadata.latitude,
            "longitude": photo.metadata.longitude,
            "scale": scale and scale.as_json(),
            "quality": self.quality.as_json(scale),
            "model": self.model,
            "looked_for": [kind.slug for kind in self.looked_for],
            "not_looked_for": [kind.slug for kind in Kind if kind not in self.looked_for],
            "findings": [finding.as_json(scale) for finding in self.findings],
        }


class Analyser:
    """Holds the networks, so that a batch of photos loads them once."""

    def __init__(self, device: str | None = None, models: Sequence[Path] = ()) -> None:
        """Each of `models` takes the place of the shipped model for the kinds that it finds."""
        chosen = [Model(folder, device) for folder in models]
        self._models: list[Model] = []
        for task, kinds in NETWORK_KINDS.items():
            own = [model for model in chosen if model.card.task == task]
            if len(own) > 1:
                raise InputError(f"Give only one model of {task}.")
            is_whole = own and len(own[0].kinds) == len(kinds)
            self._models += own if is_whole else [Model(SHIPPED / task, device), *own]
        self._is_tracing = all(
            each.card.method.gives != "boxes" for each in chosen if Kind.CRACK in each.kinds
        )
        self.version = " ".join(model.card.version for model in self._models)

    def analyse(self, photo: Photo) -> Result:
        scale, quality = found_in(photo), judge(photo.pixels)
        found = {kind: each for model in self._models for kind, each in model.detect(photo.pixels).items()}
        if not quality.usable:
            found = {
                kind: each.only([(chance or 0) >= SURE_IN_UNUSABLE for chance in each.confidences])
                for kind, each in found.items()
            }
        if scale and scale.source == "marker":
            card = card_outline(scale) / (photo.width, photo.height)
            found = {kind: off_card(each, card) for kind, each in found.items()}
        found[Kind.CORROSION], found[Kind.EXPOSED_REBAR] = rust_in_spalls(
            found[Kind.CORROSION], found[Kind.SPALLING]
        )
        found[Kind.CRACK] = cracks_outside_spalls(found[Kind.CRACK], found[Kind.SPALLING])
        findings, mask = _measure(photo.pixels, found, traced=self._is_tracing)
        return Result(findings, mask, quality, scale, sorted(found), self.version)


def measure_given(photo: Photo, mask: Plane) -> Result:
    """Measure the defects that a mask of class numbers marks, instead of detecting any."""
    found = {}
    for kind in Kind:
        marked = mask == kind
        regions = split(marked)
        if regions:
            found[kind] = Detection(marked, regions, [None] * len(regions))
    findings, drawn = _measure(photo.pixels, found)
    return Result(findings, drawn, judge(photo.pixels), found_in(photo), looked_for=[], model=None)


def _measure(
    pixels: Rgb, found: dict[Kind, Detection], *, traced: bool = True
) -> tuple[list[Finding], Plane]:
    """Cracks that are not `traced` are only boxes, which have no length or width."""
    shape = pixels.shape[:2]
    findings: list[Finding] = []
    areas = None
    for kind in LAYERS[:-1]:
        if (each := found.get(kind)) and each.regions:
            findings += measure_areas(kind, each.mask, each.regions, each.confidences, shape)
            areas = np.zeros(each.mask.shape, np.uint8) if areas is None else areas
            areas[each.mask] = kind
    if areas is None:
        mask: Plane = np.zeros(shape, np.uint8)
    else:
        mask = cv2.resize(areas, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    if (cracks := found.get(Kind.CRACK)) and cracks.regions:
        if traced:
            findings += measure_cracks(pixels, cracks.mask, cracks.regions, cracks.confidences)
        else:
            findings += measure_areas(Kind.CRACK, cracks.mask, cracks.regions, cracks.confidences, shape)
        for region in cracks.regions:
            mask[region.ys, region.xs] = Kind.CRACK
    return sorted(findings, key=lambda finding: (finding.kind, -finding.area_px)), mask
