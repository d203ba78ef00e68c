"""A survey's findings and observations as flat rows, in metric units. Every export is made from these."""

from typing import Any

from inspection.models import Observation, Photo, Signature, Survey
from inspection.rating.wording import state_of
from inspection.reports import sightings
from inspection.reports.sightings import Sighting

SIZES = (
    *("max_width_mm", "width_error_mm", "mean_width_mm", "length_mm", "area_mm2", "spacing_mm"),
    *("max_width_px", "mean_width_px", "length_px", "area_px"),
)
COLUMNS = (
    *("structure", "survey_date", "stage", "revision", "record", "id", "defect", "kind"),
    *("element", "span", "face", "photo", "state", "best_state", "state_basis", "critical"),
    *("gauge_reading_mm", "taped_size_mm", "judged_state", *SIZES, "mm_per_px", "scale_source"),
    *("found_by", "confidence", "review", "reviewed_by", "reviewed_at", "why", "notes"),
    *("latitude", "longitude", "position_is"),
)
Record = dict[str, Any]


def records_of(survey: Survey) -> list[Record]:
    """A signed survey's are those that were stored with its signature."""
    signature = Signature.in_force(survey)
    return signature.records if signature else present_records(survey)


def present_records(survey: Survey) -> list[Record]:
    photos = Photo.objects.live().filter(survey=survey).select_related("element", "calibration")
    places = {photo.pk: _place(survey, photo) for photo in photos}
    shared = dict.fromkeys(COLUMNS) | {
        "structure": survey.structure.reference,
        "survey_date": survey.date.isoformat(),
        "stage": survey.get_stage_display(),
        "revision": survey.revision,
    }
    observations = Observation.objects.live().filter(survey=survey).select_related("element", "made_by")
    return [
        *(shared | places[each.finding.photo_id] | _finding(each) for each in sightings.standing(survey)),
        *(
            shared | (places.get(each.photo_id or 0) or _place(survey, None)) | _observation(each)
            for each in observations
        ),
    ]


def _place(survey: Survey, photo: Photo | None) -> Record:
    """A photo records where the camera was, and nothing records where a defect is."""
    place: Record = {}
    for name, row in (("structure", survey.structure), ("camera", photo)):
        if row and row.latitude is not None:
            place = {"latitude": row.latitude, "longitude": row.longitude, "position_is": name}
    if photo is None:
        return place
    return place | {
        "photo": photo.name,
        "element": photo.element and photo.element.name,
        "span": photo.span or None,
        "face": photo.face or None,
        "mm_per_px": photo.calibration and photo.calibration.mm_per_px,
        "scale_source": photo.calibration and photo.calibration.source,
    }


def _finding(sighting: Sighting) -> Record:
    finding = sighting.finding
    state = state_of(finding)
    bases = {
        "engineer's override": state.override,
        "inspector's judgement": finding.judged_state,
        "gauge reading and spacing in the photo": finding.gauge_mm and "in a pattern" in state.reason,
        "gauge reading": finding.gauge_mm,
        "taped size": finding.taped_mm,
        "photo": True,
    }
    sizes = {name: getattr(finding, name) for name in SIZES}
    if finding.kind == "crack":  # Its outline is wider than its opening.
        sizes |= {"area_mm2": None, "area_px": None}
    return sizes | {
        "record": "finding",
        "id": finding.pk,
        "defect": finding.defect.label,
        "kind": finding.kind,
        "state": state.state,
        "best_state": state.best,
        "state_basis": state.state and next(name for name, given in bases.items() if given),
        "gauge_reading_mm": finding.gauge_mm,
        "taped_size_mm": finding.taped_mm,
        "judged_state": finding.judged_state,
        "found_by": sighting.found_by,
        "confidence": finding.confidence,
        "review": finding.verdict,
        "reviewed_by": sighting.reviewed_by or None,
        "reviewed_at": sighting.reviewed_at and sighting.reviewed_at.isoformat(timespec="seconds"),
        "why": state.explanation,
        "notes": "\n".join(sighting.comments) or None,
    }


def _observation(observation: Observation) -> Record:
    return ({"element": observation.element.name} if observation.element else {}) | {
        "record": "observation",
        "id": observation.pk,
        "kind": observation.subject,
        "state": observation.state,
        "state_basis": observation.state and "inspector's judgement",
        "judged_state": observation.state,
        "critical": "yes" if observation.is_critical else None,
        "found_by": f"Seen by {observation.made_by}",
        "notes": observation.text,
    }
