"""One defect in one photo, in upright pixels, and its measurements under any scale."""

from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from ml.arrays import Points, Values
from ml.kinds import Kind
from ml.scale import Scale

ROBUST_MAXIMUM = 95  # Percentile of the widths: a blowhole on the crack is not its width.


class Millimetres(TypedDict):
    area_mm2: float | None
    length_mm: float | None
    mean_width_mm: float | None
    max_width_mm: float | None
    width_error_mm: float | None
    spacing_mm: float | None


@dataclass
class Finding:
    kind: Kind
    confidence: float | None  # None when the outline was given, not detected.
    box: list[int]  # Left, top, right, bottom; the last two are exclusive.
    area_px: int  # Of the outline. For a crack that is a brush stroke, wider than the opening.
    outline: list[list[list[float]]]  # Closed rings of x, y, filled by the even-odd rule.
    # One list of stations per branch. A station is x, y and the width there, or None.
    centre_lines: list[list[list[Any]]] = field(default_factory=list)
    length_px: float | None = None
    mean_width_px: float | None = None
    max_width_px: float | None = None
    max_width_at: list[float] | None = None
    width_error_px: float | None = None
    orientation_deg: float | None = None  # Anticlockwise from the photo's horizontal, 0 to 180.
    spacing_px: float | None = None  # To the cracks that run beside it.

    def millimetres(self, scale: Scale | None) -> Millimetres:
        """All None without a scale, and for a finding beyond the horizon of a tilted one."""
        sizes = Millimetres(
            area_mm2=None,
            length_mm=None,
            mean_width_mm=None,
            max_width_mm=None,
            width_error_mm=None,
            spacing_mm=None,
        )
        corners = np.array(self.box, np.float64)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        if scale is None or not scale.covers(corners):
            return sizes
        sizes["area_mm2"] = round(self.area_px * scale.mm2_per_px_within(self.outline), 2)
        if not (self.centre_lines and self.length_px):
            return sizes
        along = across = np.array([scale.mm_per_px])
        mean_mm, max_mm = (w and w * scale.mm_per_px for w in (self.mean_width_px, self.max_width_px))
        if scale.homography is not None:
            points, directions, widths_px = self._stations()
            along, across = scale.stretch(points, directions)
            if self.max_width_px:
                mean_mm = float(np.nanmean(widths_px * across))
                max_mm = float(np.nanpercentile(widths_px * across, ROBUST_MAXIMUM))
        sizes["length_mm"] = round(self.length_px * float(along.mean()), 1)
        if self.spacing_px:
            sizes["spacing_mm"] = round(self.spacing_px * float(across.mean()), 1)
        if mean_mm and max_mm and self.max_width_px and self.width_error_px:
            error_mm = max_mm * np.hypot(self.width_error_px / self.max_width_px, scale.relative_error)
            sizes["mean_width_mm"] = round(mean_mm, 3)
            sizes["max_width_mm"] = round(max_mm, 3)
            sizes["width_error_mm"] = round(float(error_mm), 3)
        return sizes

    def profile(self, scale: Scale | None) -> list[list[list[float | None]]]:
        """Each line's stations as x, y, distance along it and width; in millimetres, if there is a scale."""
        lines = []
        for line in self.centre_lines:
            stations = np.array(line, np.float64)
            points, widths = stations[:, :2], stations[:, 2]
            on_surface = scale.to_mm(points) if scale else points
            along = np.r_[0, np.linalg.norm(np.diff(on_surface, axis=0), axis=1).cumsum()]
            if scale:
                widths = widths * scale.stretch(points, np.gradient(points, axis=0))[1]
            rows = np.column_stack([points, along, widths]).round(4)
            lines.append(np.where(np.isnan(rows), None, rows).tolist())  # type: ignore[call-overload]
        return lines

    def as_json(self, scale: Scale | None) -> dict[str, Any]:
        fields = vars(self) | {"kind": self.kind.slug}
        geometry = {name: fields.pop(name) for name in ("outline", "centre_lines")}
        return {**fields, "branches": self.branches, **self.millimetres(scale), **geometry}

    @property
    def branches(self) -> int | None:
        """How many separate lines the crack is traced as: 1 for a simple, unbroken one."""
        return len(self.centre_lines) or None

    def _stations(self) -> tuple[Points, Points, Values]:
        lines = [np.array(line, np.float64) for line in self.centre_lines]  # None becomes NaN.
        stations = np.concatenate(lines)
        directions = np.concatenate([np.gradient(line[:, :2], axis=0) for line in lines])
        return stations[:, :2], directions, stations[:, 2]
