"""Everything that a survey's report says, as plain data."""

from collections import Counter, defaultdict
from typing import Any

from assets.units import show_exactly
from inspection import wording
from inspection.models import Finding, Photo, Survey
from inspection.rating.quantities import METHOD, table_of
from inspection.rating.rules import rules_of
from inspection.rating.standards import Rule
from inspection.rating.wording import state_of
from inspection.summary import summary_of
from ml.kinds import Kind


def report_content(survey: Survey) -> dict[str, Any]:
    structure, summary = survey.structure, summary_of(survey)
    units = structure.portfolio.units
    photos = Photo.objects.live().filter(survey=survey).select_related("analysis", "calibration", "element")
    findings = Finding.objects.standing().filter(photo__survey=survey).for_lists().widest_first()
    findings = findings.select_related("rated__override__made_by")  # Too many to fetch by their ids.
    numbers = {photo.pk: number for number, photo in enumerate(photos, 1)}
    rows = [_finding(finding, numbers[finding.photo_id], units) for finding in findings]
    by_photo = defaultdict(list)
    for finding in findings:
        by_photo[finding.photo_id].append(finding)
    analyses = [photo.analysis for photo in photos if photo.analysis and photo.analysis.model]
    placed = structure.latitude is not None
    return {
        "structure": {
            "name": structure.name,
            "reference": structure.reference,
            "kind": structure.get_kind_display(),
            "portfolio": structure.portfolio.name,
            "position": f"{structure.latitude:.6f}, {structure.longitude:.6f}" if placed else "Not recorded",
        },
        "synthetic": structure.portfolio.is_demo,
        "survey": str(survey),
        "inspector": survey.created_by.get_username() if survey.created_by else "Not recorded",
        "summary": {
            "description": summary.describe(units),
            "photos": summary.photos,
            "analysed": summary.analysed,
            "findings": str(summary.findings if summary.findings or not summary.gaps else wording.UNKNOWN),
            "unreviewed": summary.unreviewed,
            "without_scale": summary.without_scale,
            "widest": wording.sizes(findings[0], units)["max_width"]
            if summary.max_width_mm
            else wording.UNKNOWN,
        },
        "is_inspection": survey.is_inspection,
        "rating": _rating(survey, units),
        "findings": rows,
        "photos": [_photo(photo, numbers[photo.pk], by_photo[photo.pk], units) for photo in photos],
        "rejected_files": list(survey.rejected_files.values("name", "reason")),
        "models": sorted({analysis.model for analysis in analyses}),
        "not_looked_for": wording.not_looked_for({kind for each in analyses for kind in each.looked_for}),
        "colours": {kind.label: kind.colour for kind in Kind if summary.kinds[kind.slug]},
    }


def _rating(survey: Survey, units: str) -> dict[str, Any]:
    table = table_of(survey)
    assessment = table.assessment
    return {
        "condition": assessment.label,
        "reason": assessment.reason,
        "elements": [
            {"name": each.name, "state": each.label, "reason": each.reason} for each in assessment.elements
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


def _finding(finding: Finding, photo_number: int, units: str) -> dict[str, Any]:
    state = state_of(finding, units)
    return {
        "state": state.label,
        "why": state.explanation,
        "label": finding.defect.label,
        "kind": finding.get_kind_display(),
        "review": finding.get_verdict_display(),
        "photo": photo_number,
        **wording.sizes(finding, units),
    }


def _photo(photo: Photo, number: int, findings: list[Finding], units: str) -> dict[str, Any]:
    outcome = wording.outcome(photo, Counter(finding.kind for finding in findings))
    return {
        "id": photo.pk,
        "number": number,
        "name": photo.name,
        "sha256": photo.sha256,
        "status": outcome.status,
        "text": outcome.text,
        "aspect": photo.height / photo.width,
        "element": photo.element and photo.element.name,
        "taken": photo.taken_at and photo.taken_at[:16].replace("T", " "),
        "calibration": photo.calibration_id,
        "scale": photo.calibration.describe(units) if photo.calibration else "None: sizes are in pixels",
        "finest_crack": wording.finest_crack(photo, units),
        "findings": [finding.pk for finding in findings],
    }
