"""A small portfolio of synthetic surveys. Its photos are uploaded and analysed like any others."""

from datetime import date

import cv2
import numpy as np
from django.core.files.base import ContentFile

from assets.models import Element, Portfolio, Structure
from inspection.models import Survey
from inspection.uploads import add_photo
from ml import synthetic
from ml.arrays import Rgb
from ml.photo import to_jpeg
from ml.scale.sources import given

HEIGHT, WIDTH = 1200, 1600
MM_PER_PX = 0.25

# Reference, name, kind, latitude, longitude, and photos as: name, crack widths in pixels, treatment.
STRUCTURES: list[tuple[str, str, str, float, float, list[tuple[str, list[float], str]]]] = [
    ("DEMO-1", "Synthetic river bridge", "bridge", 51.45, -2.63, [
        ("pier", [4.5, 2.0], "scale"), ("soffit", [3.0], "marker"), ("abutment", [2.2], "no scale"),
        ("parapet", [2.5], "blurred"),
    ]),
    ("DEMO-2", "Synthetic rail tunnel", "tunnel", 53.5, -1.83, [
        ("crown", [7.0], "scale"), ("haunch", [], "scale"),
    ]),
    ("DEMO-3", "Synthetic footbridge", "bridge", 52.2, 0.12, [("deck", [], "scale")]),
    ("DEMO-4", "Synthetic retaining wall", "wall", 54.97, -1.6, []),
]  # fmt: skip


def load_demo() -> None:
    """Loading it again adds only what is missing."""
    portfolio, _ = Portfolio.objects.get_or_create(is_demo=True, defaults={"name": "Demo (synthetic)"})
    for number, (reference, name, kind, latitude, longitude, photos) in enumerate(STRUCTURES):
        details = {"name": name, "kind": kind, "latitude": latitude, "longitude": longitude}
        structure, _ = Structure.objects.get_or_create(
            portfolio=portfolio, reference=reference, defaults=details
        )
        if not photos:
            continue
        survey = structure.surveys.order_by("pk").first() or Survey.objects.create(
            structure=structure, title="Synthetic survey", date=date.today()
        )
        for index, (part, widths_px, treatment) in enumerate(photos):
            file_name = f"synthetic-{part}.jpg"
            if not survey.photos.filter(name=file_name).exists():
                pixels = _picture(np.random.default_rng([number, index]), widths_px, treatment)
                scale = given(MM_PER_PX) if treatment == "scale" else None
                photo, _ = add_photo(survey, ContentFile(to_jpeg(pixels, 92), file_name), None, scale)
                photo.element = Element.objects.create(structure=structure, name=part.capitalize())
                photo.save(update_fields=["element"])


def _picture(rng: np.random.Generator, widths_px: list[float], treatment: str) -> Rgb:
    pixels = synthetic.concrete(rng, HEIGHT, WIDTH)
    for index, width_px in enumerate(widths_px):
        start = (WIDTH * (rng.uniform(0.45, 0.6) - 0.35 * index), 0)
        end = (start[0] + rng.uniform(100, 400), HEIGHT * (0.95 - 0.3 * index))
        path = synthetic.crack_path(rng, start, end, 0.2)
        widths = width_px * np.linspace(1.15, 0.5, len(path))
        pixels = synthetic.darken(pixels, synthetic.coverage((HEIGHT, WIDTH), path, widths))
    if treatment == "marker":
        placement = np.array([[3.2, 0.2, 60], [-0.15, 3.2, 620], [0.0002, 0, 1]])
        pixels = synthetic.with_marker_card(pixels, placement)
    cv2.putText(pixels, "SYNTHETIC", (24, HEIGHT - 28), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255, 255, 255), 3)
    return cv2.GaussianBlur(pixels, (0, 0), 6) if treatment == "blurred" else pixels
