"""A change's two photos, aligned. The pictures are made on first use and kept, so they can be deleted."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from inspection.models import Change, ChangeStatus, Finding, Photo
from inspection.pictures import COPIES, decoding_slots, read_original
from inspection.tracking.examining import alignment_from
from inspection.tracking.landmarks import read_preview
from ml.arrays import Points
from ml.errors import InputError
from ml.photo import to_jpeg
from ml.tracking import pictures
from ml.tracking.alignment import Alignment, Window

COLUMNS, ROWS = 1000, 660
SIDES = ("before", "after", "before-marked", "after-marked")
HALO_PX = 14


@dataclass(frozen=True)
class Scene:
    """As plain data, so that a report can pin it."""

    before: int
    after: int
    alignment: dict[str, Any]
    is_reversed: bool
    window: dict[str, Any]
    halo: list[Any]  # Rings that show where the defect is, and keep clear of it.
    marks: list[Any]
    is_crack: bool

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(vars(self), sort_keys=True).encode()).hexdigest()[:20]

    def jpeg(self, side: str) -> bytes:
        photo = Photo.objects.get(pk=self.before if side.startswith("before") else self.after)
        name = f"copies/{photo.sha256[:2]}/{photo.sha256}-{self.key}-{side}.jpg"
        if not default_storage.exists(name):
            with decoding_slots:
                default_storage.save(name, ContentFile(self._draw(photo, side)))
        with default_storage.open(name) as file:
            return file.read()

    def _draw(self, photo: Photo, side: str) -> bytes:
        window, alignment = Window(**self.window), Alignment.from_json(self.alignment)
        alignment = alignment.reversed() if self.is_reversed else alignment
        step, is_before = window.step, side.startswith("before")
        if is_before:
            step *= float(alignment.zoom(window.to_photo(np.array([[COLUMNS, ROWS]]) / 2))[0])
        is_small = step >= max(photo.width, photo.height) / COPIES["preview"][0] > 1
        try:
            decoded = read_preview(photo) if is_small else read_original(photo)
        except InputError as error:
            raise InputError(f"{photo}, of {photo.survey}: {error}") from error
        pixels = pictures.view(decoded, window, alignment if is_before else None)
        if side.endswith("marked"):
            pictures.encircle(pixels, window, self.halo)
            pictures.highlight(pixels, window, self.marks, lines=self.is_crack)
        return to_jpeg(pixels, 88)


def scene_of(change: Change, *, close: bool) -> Scene | None:
    """The whole defect or, `close`, where it grew or is widest. None where no photos were compared."""
    pair = change.pair
    if pair is None or pair.alignment is None:
        return None
    before, after = sorted((pair.first, pair.second), key=lambda photo: photo.survey_id == change.survey_id)
    findings = Finding.objects.standing().of_defect(change.defect.current).filter(photo__in=[before, after])
    forwards, rings, widest, marks = alignment_from(pair, before), [], [], []
    for finding in findings.defer("centre_lines").widest_first():
        points = np.array(
            [finding.max_width_at or finding.outline[0][0], *(p for r in finding.outline for p in r)], float
        )
        points = points if finding.photo_id == after.pk else forwards.there(points)
        ends = np.cumsum([len(ring) for ring in finding.outline])
        rings += [ring[[*range(len(ring)), 0]] for ring in np.split(points[1:], ends[:-1])]
        widest.append(points[:1])
        marks += pair.marks.get(str(finding.pk), [])
    if not rings:
        return None
    is_larger = (change.size_change_px or 0) > (change.size_error_px or 0)
    marks = marks if is_larger and change.status in (ChangeStatus.NEW, ChangeStatus.GROWN) else []
    shown = np.concatenate([*rings, *map(np.array, marks)])
    if close:
        shown = np.array(max(marks, key=len)) if marks else widest[0]
    window = pictures.window_on(shown, (after.width, after.height), COLUMNS, ROWS)
    halo = [] if close else _halo(rings, HALO_PX * window.step)
    is_crack = change.defect.kind == "crack"
    return Scene(
        before.pk, after.pk, pair.alignment, after.pk != pair.first_id, vars(window), halo, marks, is_crack
    )


def _halo(rings: list[Points], clear_px: float) -> list[list[list[float]]]:
    around = shapely.union_all([shapely.linestrings(ring).buffer(clear_px, quad_segs=2) for ring in rings])
    parts = shapely.get_parts(around.simplify(clear_px / 6))
    return [shapely.get_coordinates(part.exterior).round().tolist() for part in parts]
