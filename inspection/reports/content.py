"""Everything that a survey's report says, as plain data."""

import hashlib
import json
from collections import Counter, defaultdict
from typing import Any

from assets.models import Structure
from assets.units import show, show_exactly, show_width
from inspection import wording
from inspection.models import Action, Finding, Observation, Photo, Signature, Survey, Verdict, Video
from inspection.rating.quantities import METHOD, table_of
from inspection.rating.rules import rules_of
from inspection.rating.standards import Rule
from inspection.rating.wording import state_of
from inspection.rebar.exports import survey_content
from inspection.reports import sightings
from inspection.reports.growth import growth_content
from inspection.reports.house_style import day, moment, style_of
from inspection.reports.sightings import Sighting
from inspection.summary import summary_of
from inspection.worklist.amounts import money
from ml.kinds import Kind

FORMAT = 2
MAX_EXPLAINED = 300  # A longer schedule gives a state's reason only where a person had a part in it.


def report_content(survey: Survey) -> dict[str, Any]:
    structure, units = survey.structure, survey.structure.portfolio.units
    photos = Photo.objects.live().filter(survey=survey).select_related("analysis", "calibration", "element")
    numbers = {photo.pk: number for number, photo in enumerate(photos, 1)}
    seen = sightings.standing(survey)
    by_photo = defaultdict(list)
    for each in seen:
        by_photo[each.finding.photo_id].append(each.finding)
    analyses = [photo.analysis for photo in photos if photo.analysis and photo.analysis.model]
    models = sorted(({analysis.model for analysis in analyses} | {each.model for each in seen}) - {""})
    observations = Observation.objects.live().filter(survey=survey)
    observed = [
        _observation(each, numbers)
        for each in observations.select_related("element", "made_by", "acknowledged_by")
    ]
    cited = {each["photo"] for each in observed}
    return {
        "format": FORMAT,
        "style": style_of(structure.portfolio),
        "structure": _structure(structure, units),
        "site": _site(structure, list(photos)),
        "survey": str(survey),
        "date": survey.date.isoformat(),
        "is_inspection": survey.is_inspection,
        "inspector": survey.created_by and survey.created_by.get_username(),
        "submitted_by": survey.submitted_by and survey.submitted_by.get_username(),
        "revision": survey.revision,
        "revision_reason": survey.revision_reason,
        "earlier": [signed(each) | {"sha256": each.report.sha256} for each in Signature.of_survey(survey)],
        "signature": None,
        "summary": _summary(survey, [each.finding for each in seen], units),
        "rating": _rating(survey, units),
        "all_explained": len(seen) <= MAX_EXPLAINED,
        "findings": [_finding(each, numbers, models, units, len(seen) <= MAX_EXPLAINED) for each in seen],
        "observations": observed,
        "growth": growth_content(survey, units),
        **survey_content(survey, units),
        "actions": [
            _action(action)
            for action in Action.objects.filter(structure=structure)
            .unfinished()
            .with_currency()
            .select_related("defect")
        ],
        "photos": [_photo(each, numbers[each.pk], by_photo[each.pk], cited, units) for each in photos],
        "rejected_files": list(survey.rejected_files.order_by("name", "pk").values("name", "reason")),
        "unread_videos": list(Video.objects.unread().filter(survey=survey).values("name", "reason")),
        "models": models,
        "not_looked_for": wording.not_looked_for({kind for each in analyses for kind in each.looked_for}),
        "colours": {kind.label: kind.colour for kind in Kind},
    }


def digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def signed(signature: Signature) -> dict[str, Any]:
    return {
        "revision": signature.revision,
        "reason": signature.reason,
        "name": signature.name,
        "qualification": signature.qualification,
        "remarks": signature.remarks,
        "account": signature.signed_by.get_username(),
        "signed_at": moment(signature.signed_at),
        "content_sha256": signature.content_sha256,
    }


def _structure(structure: Structure, units: str) -> dict[str, Any]:
    placed = structure.latitude is not None
    return {
        "name": structure.name,
        "reference": structure.reference,
        "kind": structure.get_kind_display(),
        "portfolio": structure.portfolio.name,
        "position": f"{structure.latitude:.6f}, {structure.longitude:.6f}" if placed else "Not recorded",
        "material": structure.get_material_display(),
        "built": str(structure.year_built or ""),
        "length": show(structure.length_m, "m", units) if structure.length_m else "",
        "on_record": structure.get_condition_display(),
    }


def _site(structure: Structure, photos: list[Photo]) -> dict[str, Any] | None:
    if structure.latitude is None:
        return None
    return {
        "position": [structure.longitude, structure.latitude],
        "line": structure.line,
        "cameras": [[photo.longitude, photo.latitude] for photo in photos if photo.latitude is not None],
    }


def _summary(survey: Survey, findings: list[Finding], units: str) -> dict[str, Any]:
    summary = summary_of(survey)
    counts = Counter((each.get_kind_display(), state_of(each).state or 0) for each in findings)
    widest = wording.UNKNOWN
    if measured := [each for each in findings if each.gauge_mm or each.max_width_mm]:
        crack = max(measured, key=lambda each: each.gauge_mm or each.max_width_mm or 0)
        widest = (
            f"{show_width(crack.gauge_mm, units)} by gauge"
            if crack.gauge_mm
            else wording.sizes(crack, units)["max_width"]
        )
    return {
        "description": summary.describe(units),
        "photos": summary.photos,
        "analysed": summary.analysed,
        "findings": str(summary.findings if summary.findings or not summary.gaps else wording.UNKNOWN),
        "unreviewed": summary.unreviewed,
        "without_scale": summary.without_scale,
        "widest": widest,
        "by_state": [
            [kind, *(counts[kind, state] for state in (1, 2, 3, 4, 0))]
            for kind in sorted({kind for kind, _ in counts})
        ],
    }


def _rating(survey: Survey, units: str) -> dict[str, Any]:
    table = table_of(survey)
    assessment = table.assessment
    return {
        "condition": assessment.label,
        "reason": assessment.reason,
        "elements": [
            {
                "name": each.name,
                "material": each.element.get_material_display() if each.element else "",
                "level": each.state or 0,
                "state": each.label,
                "reason": each.reason,
            }
            for each in assessment.elements
        ],
        "quantities": [row.in_words(units) for row in table.rows],
        "health": table.health,
        "method": METHOD,
        "rules": [_rule(rule, units) for rule in rules_of(survey.structure.portfolio_id).by_key.values()],
    }


def _rule(rule: Rule, units: str) -> dict[str, str]:
    values = (
        f"{each.label} {show_exactly(each.value, 'mm', units)}."
        if each.unit == "mm"
        else f"{each.label}: {each.value:g}{'%' if each.unit == 'percent' else ''}."
        for each in rule.settings.values()
    )
    return {"title": rule.title, "source": rule.source, "text": " ".join([*values, rule.note])}


def _finding(
    sighting: Sighting, numbers: dict[int, int], models: list[str], units: str, explain: bool
) -> dict[str, Any]:
    finding = sighting.finding
    state, sizes = state_of(finding, units), wording.sizes(finding, units)
    on_site = [
        finding.gauge_mm and f"Gauge reading: {show_exactly(finding.gauge_mm, 'mm', units)}.",
        finding.taped_mm and f"Taped size: {show(finding.taped_mm, 'mm', units, 0)} across.",
        finding.judged_state and f"Inspector's judgement: state {finding.judged_state}.",
    ]
    origin = sighting.found_by
    if sighting.model:
        origin = f"M{models.index(sighting.model) + 1}, {sizes['confidence']}"
        origin += ", reshaped" if finding.is_reshaped else ""
    return {
        "id": str(finding.pk),
        "version": finding.version,
        "label": finding.defect.label,
        "kind": finding.get_kind_display(),
        "level": state.state or 0,
        "state": state.label,
        "max_width": sizes["max_width"],
        "mean_width": sizes["mean_width"],
        "extent": sizes["extent"],
        "on_site": " ".join(map(str, filter(None, on_site))),
        "why": state.explanation if explain or state.override or any(on_site) else "",
        "comments": sighting.comments,
        "origin": origin,
        "review": sighting.reviewed_by or finding.get_verdict_display(),
        "photo": numbers[finding.photo_id],
    }


def _observation(observation: Observation, numbers: dict[int, int]) -> dict[str, Any]:
    return {
        "subject": observation.get_subject_display(),
        "not_reached": observation.subject == Observation.Subject.NOT_REACHED,
        "element": observation.element.name if observation.element else "",
        "photo": numbers.get(observation.photo_id or 0),
        "text": observation.text,
        "level": observation.state or 0,
        "is_critical": observation.is_critical,
        "acknowledged_by": observation.acknowledged_by and observation.acknowledged_by.get_username(),
        "by": observation.made_by.get_username(),
    }


def _action(action: Action) -> dict[str, str]:
    amount = (
        "" if action.quantity is None else f"{action.quantity.normalize():,f} {action.get_unit_display()}"
    )
    return {
        "title": action.title,
        "defect": action.defect.current.label if action.defect else "",
        "priority": action.get_priority_display(),
        "status": action.get_status_display(),
        "owner": action.owner,
        "due": day(action.due_on) if action.due_on else "",
        "amount": amount,
        "cost": "" if action.cost is None else money(action.cost, action.currency),
        "notes": action.notes,
    }


def _photo(photo: Photo, number: int, findings: list[Finding], cited: set[int], units: str) -> dict[str, Any]:
    outcome = wording.outcome(photo, Counter(finding.kind for finding in findings))
    place = [photo.element.name if photo.element else "", photo.span and f"span {photo.span}", photo.face]
    is_setting = photo.is_overview and not findings
    return {
        "id": photo.pk,
        "number": number,
        "name": photo.name,
        "sha256": photo.sha256,
        "status": "overview" if is_setting else outcome.status,
        "text": "An overview, which is no evidence of condition" if is_setting else outcome.text,
        "is_overview": photo.is_overview,
        "is_pictured": bool(findings or photo.is_overview or number in cited),
        "place": ", ".join(filter(None, place)),
        "taken": photo.taken_at and photo.taken_at[:16].replace("T", " "),
        "scale_fields": photo.scale and photo.scale.as_json(),
        "scale": photo.calibration.describe(units) if photo.calibration else "none, so sizes are in pixels",
        "finest_crack": wording.finest_crack(photo, units),
        "findings": [finding.pk for finding in findings],
        "labels": [finding.defect.label for finding in findings],
        "unreviewed": sum(finding.verdict == Verdict.UNREVIEWED for finding in findings),
    }
