"""What `soffit compare` prints and draws."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ml import overlay
from ml.analysis import Result
from ml.arrays import Rgb
from ml.finding import Finding
from ml.kinds import Kind
from ml.photo import Photo
from ml.scale import Scale
from ml.tracking import pictures
from ml.tracking.alignment import Alignment, Window
from ml.tracking.comparing import Compared, compare
from ml.tracking.inheriting import inherit

PICTURE_PX = 1600


class Outcome:
    def __init__(
        self, photos: tuple[Photo, Photo], results: tuple[Result, Result], alignment: Alignment
    ) -> None:
        self._photos, self._results, self._alignment = photos, results, alignment
        self._compared = compare(*photos, results[0].findings, results[1].findings, alignment)

    def as_json(self, scale: Scale | None) -> dict[str, Any]:
        """`scale` is the earlier photo's. Without it, one that either photo carries is used."""
        (before, _), (earlier, later) = self._photos, self._results
        scale = scale or earlier.scale
        scale = scale or (
            later.scale and inherit(later.scale, self._alignment, (before.width, before.height))
        )
        return {
            "same_place": True,
            "scale": scale and scale.as_json(),
            "usable": [each.quality.usable for each in self._results],
            "changes": [
                self._place(each) | self._change(each, scale) for each in self._compared if each.change
            ],
            "not_compared": [self._place(each) for each in self._compared if not each.change],
        }

    def _findings(self, defect: Compared) -> tuple[list[Finding], list[Finding]]:
        earlier, later = (each.findings for each in self._results)
        return [earlier[index] for index in defect.before], [later[index] for index in defect.after]

    def _place(self, defect: Compared) -> dict[str, Any]:
        before, after = self._findings(defect)
        return {"kind": (before + after)[0].kind.slug, "box_before": _box(before), "box_after": _box(after)}

    def _change(self, defect: Compared, scale: Scale | None) -> dict[str, Any]:
        change, (before, after) = defect.change, self._findings(defect)
        assert change is not None
        middle = np.reshape(_box(before or after) or [], (2, 2)).mean(axis=0, keepdims=True)
        middle = middle if before else self._alignment.reversed().there(middle)
        mm_per_px = math.sqrt(scale.mm2_per_px(middle)[0]) if scale and scale.covers(middle) else None
        fields: dict[str, Any] = {"status": change.status.value, "needs_confirming": change.needs_confirming}
        is_crack = (before + after)[0].kind == Kind.CRACK
        for name, power, applies, amounts in (
            ("length", 1, is_crack, (change.size_change, change.size_error)),
            ("width", 1, is_crack, (change.width_change, change.width_error)),
            ("area", 2, not is_crack, (change.size_change, change.size_error)),
        ):
            for part, amount in zip(("change", "error"), amounts, strict=True):
                px = round(amount, 2) if applies and amount is not None else None
                fields[f"{name}_{part}_px"] = px
                in_mm = None if px is None or mm_per_px is None else round(px * mm_per_px**power, 3)
                fields[f"{name}_{part}_mm{'2' * (power - 1)}"] = in_mm
        return fields

    def picture(self) -> Rgb:
        """The surface that both show, from the later viewpoint, with each defect's status."""
        before, after = self._photos
        shared = self._alignment.there(self._alignment.grid.places()[self._alignment.agrees.ravel()])
        pad = (
            2
            * self._alignment.grid.step
            * float(np.median(self._alignment.zoom(self._alignment.grid.places())))
        )
        corners = np.array([shared.min(axis=0) - pad, shared.max(axis=0) + pad]).clip(
            0, (after.width - 1, after.height - 1)
        )
        window = Window.around(corners, max(1, float(np.ptp(corners, axis=0).max()) / PICTURE_PX))
        views = [pictures.view(before, window, self._alignment.reversed()), pictures.view(after, window)]
        for side, pixels in enumerate(views):
            moved, labels = list[Finding](), list[str]()
            for defect in self._compared:
                findings = self._findings(defect)[side]
                for index, finding in enumerate(findings if defect.change else ()):
                    rings = [np.array(ring, np.float64) for ring in finding.outline]
                    rings = [
                        window.from_photo(r if side else self._alignment.there(r)).clip(-1e4, 1e4)
                        for r in rings
                    ]
                    shown = replace(finding, outline=[ring.tolist() for ring in rings], max_width_at=None)
                    if defect.change and not index:
                        moved.insert(0, shown)
                        labels.insert(0, defect.change.status.replace("_", " "))
                    else:
                        moved.append(shown)
                if side and defect.marks:
                    pictures.highlight(
                        pixels, window, defect.marks, lines=self._place(defect)["kind"] == "crack"
                    )
            views[side] = overlay.draw(pixels, moved, labels, 1, 1200)
        return pictures.side_by_side(*views)


def _box(findings: list[Finding]) -> list[int] | None:
    boxes = np.array([finding.box for finding in findings])
    return [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()] if findings else None
