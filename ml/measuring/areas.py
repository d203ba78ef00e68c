"""Findings that are areas: corrosion, spalling, exposed rebar and efflorescence."""

from ml.arrays import Plane
from ml.finding import Finding
from ml.kinds import Kind
from ml.measuring.regions import Region, outlines


def measure_areas(
    kind: Kind, mask: Plane, regions: list[Region], confidences: list[float | None], shape: tuple[int, ...]
) -> list[Finding]:
    """One finding for each of `regions` of the boolean `mask`, in the pixels of a photo of `shape`."""
    zoom = (shape[1] / mask.shape[1], shape[0] / mask.shape[0])
    return [
        Finding(
            kind,
            confidence,
            box=[round(edge * factor) for edge, factor in zip(region.box, zoom * 2, strict=True)],
            area_px=round(len(region.ys) * zoom[0] * zoom[1]),
            outline=[ring.tolist() for ring in rings],
        )
        for region, confidence, rings in zip(regions, confidences, outlines(mask, regions, zoom), strict=True)
    ]
