"""Crack findings: outline, centre line, length, width, orientation and spacing."""

import math

import numpy as np

from ml.arrays import Plane, Rgb, Values
from ml.finding import ROBUST_MAXIMUM, Finding
from ml.kinds import Kind
from ml.measuring.centre_lines import CentreLine, trace
from ml.measuring.regions import Region, outlines, owners
from ml.measuring.widths import WIDTH_MODEL, widths_along

MIN_MEASURED_SHARE = 0.3  # With fewer stations showing a dark line, the width is unknown.
SPACING_RAYS = 15
SPACING_REACH_PX = 3000


def measure_cracks(
    pixels: Rgb,
    mask: Plane,
    regions: list[Region],
    confidences: list[float | None],
    all_cracks: Plane | None = None,
) -> list[Finding]:
    """One finding for each of `regions`, which together make up the boolean `mask`.

    Spacing is measured to `all_cracks`, where the photo has others too.
    """
    neighbours = mask if all_cracks is None else all_cracks
    lines = trace(mask)
    anchors = np.array([line.anchor for line in lines], np.int64).reshape(-1, 2)
    lines_of: list[list[tuple[CentreLine, Values]]] = [[] for _ in regions]
    for measured, owner in zip(widths_along(pixels, lines), owners(regions, *anchors.T), strict=True):
        lines_of[owner].append(measured)
    findings = []
    for region, confidence, rings, own in zip(
        regions, confidences, outlines(mask, regions), lines_of, strict=True
    ):
        finding = Finding(Kind.CRACK, confidence, region.box, len(region.ys), [r.tolist() for r in rings])
        if own:
            _measure(finding, [line for line, _ in own], [widths for _, widths in own], neighbours)
        findings.append(finding)
    return findings


def _measure(finding: Finding, lines: list[CentreLine], profiles: list[Values], mask: Plane) -> None:
    widths = np.concatenate(profiles)
    points = np.concatenate([line.points for line in lines])
    finding.length_px = round(sum(line.length_px for line in lines), 1)
    finding.orientation_deg = _orientation_deg(lines)
    finding.spacing_px = _spacing_px(lines, mask)
    if np.isfinite(widths).mean() >= MIN_MEASURED_SHARE:
        widest = float(np.nanpercentile(widths, ROBUST_MAXIMUM))
        finding.mean_width_px = round(float(np.nanmean(widths)), 2)
        finding.max_width_px = round(widest, 2)
        finding.max_width_at = points[np.nanargmin(np.abs(widths - widest))].round(1).tolist()
        finding.width_error_px = round(float(WIDTH_MODEL.error_of(widest)), 2)
    finding.centre_lines = [
        [
            [x, y, None if math.isnan(width) else width]
            for (x, y), width in zip(line.points.round(1).tolist(), profile.round(2).tolist(), strict=True)
        ]
        for line, profile in zip(lines, profiles, strict=True)
    ]


def _orientation_deg(lines: list[CentreLine]) -> float:
    """The mean direction, with angles doubled so that opposite directions agree."""
    steps = np.concatenate([np.diff(line.points, axis=0) for line in lines])
    doubled = ((steps[:, 0] - 1j * steps[:, 1]) ** 2).sum()
    return round(float(np.degrees(np.angle(doubled))) / 2, 1) % 180


def _spacing_px(lines: list[CentreLine], mask: Plane) -> float | None:
    """The median distance, straight out from the crack, to the middle of the next one on either side."""
    points = np.concatenate([line.points for line in lines])
    headings = np.concatenate([line.directions(over=15) for line in lines])
    chosen = np.linspace(0, len(points) - 1, SPACING_RAYS + 2).astype(int)[1:-1]
    normals = headings[chosen, ::-1] * (1, -1)
    steps = np.arange(min(SPACING_REACH_PX, max(mask.shape)), dtype=np.float32)
    starts, outwards = np.vstack([points[chosen]] * 2), np.vstack([normals, -normals])
    xs, ys = (
        np.float32(starts[:, [axis]] + 0.5) + np.float32(outwards[:, [axis]]) * steps for axis in (0, 1)
    )
    within = (xs >= 0) & (xs < mask.shape[1]) & (ys >= 0) & (ys < mask.shape[0])
    on_crack = np.zeros(xs.shape, bool)
    on_crack[within] = mask[ys[within].astype(int), xs[within].astype(int)]
    # Three clear pixels count as having left a crack; a ray grazing a staircase edge has not.
    clear = ~(on_crack[:, :-2] | on_crack[:, 1:-1] | on_crack[:, 2:])
    entered = np.logical_or.accumulate(clear, axis=1) & on_crack[:, :-2]
    if not entered.size:
        return None
    left_again = np.logical_or.accumulate(entered, axis=1) & clear
    near_edge = entered.argmax(axis=1)
    far_edge = np.maximum(near_edge, left_again.argmax(axis=1) - 1)
    distances = np.where(entered.any(axis=1), (near_edge + far_edge) / 2, np.inf)
    spacing = float(np.median(distances.reshape(2, -1).min(axis=0)))
    return round(spacing, 1) if math.isfinite(spacing) else None
