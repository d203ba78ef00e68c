"""Analysing photo files into an output folder, with no database."""

import json
from pathlib import Path

import cv2

from ml.analysis import Result
from ml.errors import InputError
from ml.finding import Finding
from ml.overlay import draw
from ml.photo import Photo, shrink, to_jpeg
from ml.scale import Scale

OVERLAY_SIDE_PX = 4096


def write_outputs(
    stem: Path, name: str, photo: Photo, result: Result, scale: Scale | None, *, overlay: bool
) -> None:
    """Write `STEM.mask.png`, `STEM.overlay.jpg` and, last so that it marks a finished photo, `STEM.json`."""
    # A mask is nearly all zeros, for which run lengths with no filter are both fastest and small.
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    Path(f"{stem}.mask.png").write_bytes(cv2.imencode(".png", result.mask, options)[1].tobytes())
    if overlay:
        small = shrink(photo.pixels, OVERLAY_SIDE_PX)
        labels = [_caption(number, finding, scale) for number, finding in enumerate(result.findings, 1)]
        drawn = draw(small, result.findings, labels, small.shape[1] / photo.width, viewed_px=1400)
        Path(f"{stem}.overlay.jpg").write_bytes(to_jpeg(drawn, 88))
    Path(f"{stem}.json").write_text(json.dumps(result.as_json(name, photo, scale)) + "\n", encoding="utf-8")


def remove_outputs(stem: Path) -> None:
    """So that an earlier run's result cannot stand for a photo that has now failed."""
    earlier = Path(f"{stem}.json")
    if earlier.exists() and b'"looked_for"' not in earlier.read_bytes():  # Labelme's are named alike.
        raise InputError(f"{earlier} was not written by Soffit, and is left alone. Use another --out.")
    for ending in (".json", ".mask.png", ".overlay.jpg"):
        Path(f"{stem}{ending}").unlink(missing_ok=True)


def _caption(number: int, finding: Finding, scale: Scale | None) -> str:
    if width_mm := finding.millimetres(scale)["max_width_mm"]:
        return f"{number}: {width_mm:.2f} mm"
    if finding.max_width_px:
        return f"{number}: {finding.max_width_px:.1f} px"
    return f"{number}: {finding.kind.label.lower()}"
