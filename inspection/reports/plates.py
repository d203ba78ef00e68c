"""A report's pictures: each photo with its findings outlined, its scale bar and its close-ups."""

import io
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from inspection.models import Finding, Photo
from inspection.pictures import open_copy
from inspection.reports import close_ups
from inspection.reports.house_style import scale_bar
from ml import photo as decoding
from ml.arrays import Rgb
from ml.errors import InputError
from ml.overlay import draw
from ml.scale import Scale

BUDGET_BYTES = 42e6  # For all of a report's pictures.
QUALITIES = (78, 62, 46, 32, 20)
# Up to so many photos: the longest side of each, and the most close-ups that it gets.
SIZES = ((40, 1300, 5), (150, 800, 2), (800, 800, 1), (float("inf"), 400, 1))
THREADS = 2


@dataclass(frozen=True)
class Press:
    folder: Path
    units: str
    side_px: int
    most_close_ups: int
    bytes_each: float

    def plate(self, entry: dict[str, Any], photo: Photo, findings: list[Finding]) -> dict[str, Any]:
        try:
            return self._plate(entry, photo, findings)
        except InputError as error:
            raise InputError(f"{photo.name}: {error}") from error

    def _plate(self, entry: dict[str, Any], photo: Photo, findings: list[Finding]) -> dict[str, Any]:
        scale, labels = entry["scale_fields"] and Scale(**entry["scale_fields"]), entry["labels"]
        chosen = findings[: self.most_close_ups]
        windows = [close_ups.window_of(finding, photo) for finding in chosen]
        left_bytes, details = self.bytes_each, []
        for index, pixels in enumerate(close_ups.read(photo, windows)):
            name = f"{entry['number']}-{index}.pdf"
            left_bytes -= self._write(name, pixels, 0.5 * self.bytes_each / len(windows))
            details.append({"file": name, **self._close_up(chosen[index], windows[index], pixels, scale)})
        with open_copy(photo, "preview") as file:
            pixels = decoding.read_photo(file, max_side_px=self.side_px).pixels
        outlines = [finding.in_pixels() for finding in findings]
        name = f"{entry['number']}.pdf"
        self._write(name, draw(pixels, outlines, labels, pixels.shape[1] / photo.width, 700), left_bytes)
        bar = self._bar(photo.width, scale.mm_per_px if scale else None)
        if scale and scale.homography:
            bar["label"] += " at the marker"
        return {"file": name, "aspect": photo.height / photo.width, "bar": bar, "close_ups": details}

    def _close_up(
        self, finding: Finding, window: close_ups.Window, pixels: Rgb, scale: Scale | None
    ) -> dict[str, Any]:
        left, top, width, height = window
        focus = np.array([close_ups.focus_of(finding)], np.float64)
        mm_per_px = None
        if scale and scale.covers(focus):
            mm_per_px = float(scale.stretch(focus, np.array([[1.0, 0.0]]))[0][0])
        return {
            "finding": str(finding.pk),
            "aspect": height / width,
            "bar": self._bar(width, mm_per_px),
            "is_native": pixels.shape[1] == width,
            "ring": finding.max_width_at and ((focus[0] - (left, top)) / (width, height)).tolist(),
        }

    def _bar(self, width_px: int, mm_per_px: float | None) -> dict[str, Any]:
        if mm_per_px:
            return scale_bar(width_px * mm_per_px, "mm", self.units)
        bar = scale_bar(width_px, "px", self.units)
        return bar | {"label": f"{bar['label']}, no scale"}

    def _write(self, name: str, pixels: Rgb, most_bytes: float) -> int:
        """As a one-page PDF, which Typst copies as it is. Given a JPEG, it would hold it decoded."""
        for quality in QUALITIES:
            Image.fromarray(pixels).save(pdf := io.BytesIO(), "PDF", quality=quality, optimize=True)
            if pdf.tell() <= most_bytes:
                break
        return (self.folder / name).write_bytes(pdf.getvalue())


def make_plates(entries: list[dict[str, Any]], units: str, folder: Path) -> dict[str, dict[str, Any]]:
    """By photo number, for the entries of `report_content` that are pictured."""
    side_px, most = next(size for limit, *size in SIZES if len(entries) <= limit)
    press = Press(folder, units, int(side_px), int(most), BUDGET_BYTES / max(1, len(entries)))
    photos = Photo.objects.in_bulk([entry["id"] for entry in entries])
    plates: dict[str, Future[dict[str, Any]]] = {}
    in_hand: deque[Future[dict[str, Any]]] = deque(maxlen=2 * THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        for entry in entries:  # Only this thread reads the database, and never far ahead: geometry is large.
            rows = Finding.objects.defer("centre_lines").in_bulk(entry["findings"])
            findings = [rows[pk] for pk in entry["findings"]]
            for finding in findings:  # Slow to read, and `draw` only asks whether there are any.
                finding.centre_lines = [[]] if finding.kind == "crack" else []
            plates[str(entry["number"])] = pool.submit(press.plate, entry, photos[entry["id"]], findings)
            in_hand.append(plates[str(entry["number"])])
            if len(in_hand) == in_hand.maxlen:
                in_hand[0].result()
    return {number: plate.result() for number, plate in plates.items()}
