"""Findings as a DXF drawing: a panel for each photo, side by side, since nothing places one on another."""

import io
from collections import defaultdict
from typing import IO, Any

import ezdxf.filemanagement
import numpy as np
from ezdxf import units, zoom
from ezdxf.layouts.layout import Modelspace
from PIL import ImageColor

from inspection.models import Finding, Photo
from inspection.reports.records import Record
from ml.arrays import Points
from ml.kinds import Kind
from ml.scale import Scale

IN_PIXELS = "NO-SCALE-PIXELS-"  # It starts the name of every layer whose lengths are not millimetres.
ON_SITE = {
    "gauge_reading_mm": "gauge {:g} mm",
    "taped_size_mm": "taped {:g} mm",
    "judged_state": "judged state {}",
}


def write_dxf(file: IO[bytes], records: list[Record]) -> None:
    drawing = ezdxf.filemanagement.new("R2010", units=units.MM)
    for prefix in ("", IN_PIXELS):
        drawing.layers.add(f"{prefix}TEXT")
        for kind in Kind:
            drawing.layers.add(prefix + kind.name).rgb = ImageColor.getrgb(kind.colour)[:3]
    space = drawing.modelspace()
    by_id = {record["id"]: record for record in records if record["record"] == "finding"}
    panels = defaultdict(list)
    for pk, row in Finding.objects.only("photo", "area_mm2").in_bulk(list(by_id)).items():
        panels[row.photo_id, row.area_mm2 is not None].append(pk)
    photos = Photo.objects.select_related("calibration").in_bulk([photo for photo, _ in panels])
    lefts = {True: 0.0, False: 0.0}
    for (photo_id, has_scale), ids in sorted(panels.items(), key=lambda panel: photos[panel[0][0]].name):
        findings = [(finding, by_id[pk]) for pk, finding in Finding.objects.in_bulk(ids).items()]
        lefts[has_scale] = _panel(
            space, findings, photos[photo_id].scale if has_scale else None, lefts[has_scale]
        )
    _notes(space, [record for record in records if record["record"] == "observation"], max(lefts.values()))
    zoom.extents(space)
    text = io.TextIOWrapper(file, drawing.output_encoding, errors="dxfreplace")
    drawing.write(text)
    text.detach()


def _panel(
    space: Modelspace, findings: list[tuple[Finding, Record]], scale: Scale | None, left: float
) -> float:
    """Above the x axis in mm or, with no scale, below it in pixels. Returns where the next starts."""

    def flat(points: list[list[Any]]) -> Points:
        pixels = np.array([point[:2] for point in points], np.float64)
        return (scale.to_mm(pixels) if scale else pixels) * (1, -1)  # In a drawing, y points up.

    paths = [[flat(path) for path in each.centre_lines or each.outline if path] for each, _ in findings]
    points = np.concatenate([path for its in paths for path in its])
    least, size = points.min(axis=0), np.ptp(points, axis=0)
    height = max(size.max() / 50, 1)
    bottom = 6 * height if scale else -size[1] - 6 * height
    shift, prefix = (left, bottom) - least, "" if scale else IN_PIXELS
    for (finding, record), its in zip(findings, paths, strict=True):
        layer = {"layer": prefix + finding.kind.upper()}
        for path in its:
            space.add_lwpolyline((path + shift).tolist(), close=not finding.centre_lines, dxfattribs=layer)
        at = flat([finding.max_width_at])[0] if finding.max_width_at else its[0][0]
        _text(space, _label(record), at + shift + height / 2, height, prefix)
    first = findings[0][1]
    title = ", ".join(filter(None, (first[name] for name in ("photo", "element", "span", "face"))))
    title += f" ({'mm' if scale else 'PIXELS, NO SCALE'}; {first['stage'].lower()})"
    _text(space, title, (left, bottom - 3 * height), height, prefix)
    return left + max(size[0] + 40 * height, len(title) * height)


def _label(record: Record) -> str:
    parts = [record["defect"], record["state"] and f"state {record['state']}"]
    if record["max_width_mm"]:
        parts.append(f"width {record['max_width_mm']:.2f} ± {record['width_error_mm'] or 0:.2f} mm")
    parts += [words.format(record[name]) for name, words in ON_SITE.items() if record[name]]
    return ", ".join(filter(None, [*parts, record["review"] == "unreviewed" and "not reviewed"]))


def _notes(space: Modelspace, observations: list[Record], left: float) -> None:
    for line, record in enumerate(observations):
        judged = record["judged_state"] and ON_SITE["judged_state"].format(record["judged_state"])
        parts = (
            record["critical"] and "CRITICAL",
            record["kind"].replace("_", " "),
            record["element"],
            judged,
        )
        _text(space, f"{', '.join(filter(None, parts))}: {record['notes']}", (left, -40 * line), 20, "")


def _text(space: Modelspace, text: str, at: Any, height: float, prefix: str) -> None:
    """In a drawing's text, %% and ^ start codes, and a backslash starts a character's number."""
    plain = " ".join(text.split()).replace("\\", "\\U+005C").replace("^", "^ ")
    plain = plain.replace("%", "%%%") if "%%" in plain else plain
    space.add_text(plain, height=height, dxfattribs={"layer": f"{prefix}TEXT", "insert": tuple(at)})
