"""A small portfolio of synthetic surveys. Its photos are uploaded and analysed like any others."""

from datetime import date, timedelta
from decimal import Decimal

import cv2
import numpy as np
from django.core.files.base import ContentFile

from assets.models import Element, Material, Portfolio, Structure
from inspection import changes
from inspection.models import Survey
from inspection.rating.changes import save_quantities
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
        ("crown", [2.6], "scale"), ("haunch", [], "scale"),
    ]),
    ("DEMO-3", "Synthetic footbridge", "bridge", 52.2, 0.12, [("deck", [], "scale")]),
    ("DEMO-4", "Synthetic retaining wall", "wall", 54.97, -1.6, []),
]  # fmt: skip

# By reference and name: material, total, unit, and what was entered for states 1 to 4.
REINFORCED, PRESTRESSED = Material.REINFORCED_CONCRETE, Material.PRESTRESSED_CONCRETE
ELEMENTS: dict[str, dict[str, tuple[str, float, str, list[float] | None]]] = {
    "DEMO-1": {
        "pier": (REINFORCED, 96, "m2", [88, 7.5, 0.5, 0]),
        "soffit": (PRESTRESSED, 420, "m2", [310, 0, 2, 0]),
        "abutment": (REINFORCED, 24, "m", None),
        "parapet": (REINFORCED, 84, "m", [40, 2, 0, 0]),
        "bearings": (Material.STEEL, 8, "each", None),
    },
    "DEMO-2": {"crown": (REINFORCED, 1800, "m2", [1740, 60, 0, 0]), "haunch": (REINFORCED, 900, "m2", None)},
    "DEMO-3": {"deck": (REINFORCED, 75, "m2", [75, 0, 0, 0])},
}

# By reference: title, priority, days until it is due, quantity, unit and rate.
ACTIONS = {
    "DEMO-1": [
        ("Inject the cracks in the soffit", "high", 90, 6, "m", 140),
        ("Photograph the parapet again, and the abutment with a scale", "normal", 30, 2, "h", 85),
    ],
}


def load_demo() -> None:
    """Loading it again adds only what is missing."""
    portfolio, _ = Portfolio.objects.get_or_create(is_demo=True, defaults={"name": "Demo (synthetic)"})
    for number, (reference, name, kind, latitude, longitude, photos) in enumerate(STRUCTURES):
        details = {"name": name, "kind": kind, "latitude": latitude, "longitude": longitude}
        structure, is_new = Structure.objects.get_or_create(
            portfolio=portfolio, reference=reference, defaults=details
        )
        for title, priority, days, quantity, unit, rate in ACTIONS.get(reference, []) if is_new else []:
            due_on = date.today() + timedelta(days)
            structure.actions.create(
                title=title,
                priority=priority,
                due_on=due_on,
                quantity=Decimal(quantity),
                unit=unit,
                rate=Decimal(rate),
            )
        if not photos:
            continue
        survey = structure.surveys.order_by("pk").first() or Survey.objects.create(
            structure=structure, title="Synthetic survey", date=date.today()
        )
        elements = {part: _element(survey, part, *row) for part, row in ELEMENTS[reference].items()}
        for index, (part, widths_px, treatment) in enumerate(photos):
            file_name = f"synthetic-{part}.jpg"
            if not survey.photos.filter(name=file_name).exists():
                pixels = _picture(np.random.default_rng([number, index]), widths_px, treatment)
                scale = given(MM_PER_PX) if treatment == "scale" else None
                photo, _ = add_photo(survey, ContentFile(to_jpeg(pixels, 92), file_name), None, scale)
                changes.set_element(photo, elements[part])


def _element(
    survey: Survey, part: str, material: str, total: float, unit: str, states: list[float] | None
) -> Element:
    element = survey.structure.elements.filter(name=part.capitalize()).first()
    if element is None:
        element = survey.structure.elements.create(
            name=part.capitalize(), material=material, quantity=total, unit=unit
        )
        if states and not survey.archived_at:
            save_quantities(survey, element, states, version=0, user=None)
    return element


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
