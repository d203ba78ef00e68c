"""Analysed photos with findings of known sizes, made without the networks."""

import uuid
from types import SimpleNamespace

from assets.models import ConditionSummary, Element, Portfolio
from inspection import analysing
from inspection.calibrating import calibrate
from inspection.models import Analysis, Finding, Photo, State
from inspection.rating.wording import state_of
from inspection.summary import changing
from ml import finding as measured
from ml.kinds import Kind
from ml.quality import Quality
from ml.scale import Scale

MM_PER_PX = 0.1
EXACT = Scale(MM_PER_PX, "given", 0)


def rectangle(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def crack(width_mm, error_mm=1e-6, *, y_mm=200, length_mm=1000, spacing_mm=None):
    """Level, from the photo's left side."""
    width, y, length = (mm / MM_PER_PX for mm in (width_mm, y_mm, length_mm))
    box = [0, y - 2, length, y + 2]
    return measured.Finding(
        Kind.CRACK, 0.9, box, int(4 * length), [rectangle(*box)], [[[0, y, width], [length, y, width]]],
        length, width, width, [0, y], error_mm / MM_PER_PX, 0, spacing_mm and spacing_mm / MM_PER_PX,
    )  # fmt: skip


def patch(kind, width_mm, height_mm, x_mm=0, y_mm=0):
    box = [mm / MM_PER_PX for mm in (x_mm, y_mm, x_mm + width_mm, y_mm + height_mm)]
    return measured.Finding(kind, 0.9, box, round(width_mm * height_mm / MM_PER_PX**2), [rectangle(*box)])


def photograph(survey, *found, element=None, scale=EXACT, finest_mm=0.1, usable=True):
    quality = Quality([], 2, finest_mm / MM_PER_PX) if usable else Quality(["blurred"], 6, None)
    with changing(survey.structure_id):
        photo = Photo.objects.create(
            survey=survey, name="a.jpg", sha256=uuid.uuid4().hex, width=20_000, height=15_000, element=element
        )
        photo.analysis = Analysis.objects.create(
            photo=photo, state=State.DONE, usable=usable, quality_fields=vars(quality)
        )
        photo.matching, photo.was_matched = Photo.Matching.DONE, True
        photo.save()
        calibrate(photo, scale, None)
        analysing._record(photo.analysis, SimpleNamespace(scale=None, findings=found), None)
    return photo


def element(cast, name="Deck", material="reinforced_concrete", quantity=100, unit="m2"):
    return Element.objects.create(
        structure=cast.structure, name=name, material=material, quantity=quantity, unit=unit
    )


def states(photo):
    return [state_of(finding) for finding in Finding.objects.filter(photo=photo).for_lists()]


def labels(photo):
    return [state.label for state in states(photo)]


def suggested():
    return ConditionSummary.objects.get().suggested


def use_us_units():
    Portfolio.objects.update(units="us")
