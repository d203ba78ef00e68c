"""Everything that a survey's report says, as plain data."""

from collections import Counter, defaultdict
from typing import Any

from inspection import wording
from inspection.models import Finding, Photo, Survey
from inspection.summary import summary_of
from ml.kinds import Kind


def report_content(survey: Survey) -> dict[str, Any]:
    structure, summary = survey.structure, summary_of(survey)
    photos = Photo.objects.live().filter(survey=survey).select_related("analysis", "calibration", "element")
    findings = Finding.objects.standing().filter(photo__survey=survey).for_lists().widest_first()
    numbers = {photo.pk: number for number, photo in enumerate(photos, 1)}
    rows = [_finding(finding, numbers[finding.photo_id]) for finding in findings]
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
            "description": summary.description,
            "photos": summary.photos,
            "analysed": summary.analysed,
            "findings": str(summary.findings if summary.findings or not summary.gaps else wording.UNKNOWN),
            "unreviewed": summary.unreviewed,
            "without_scale": summary.without_scale,
            "widest": wording.sizes(findings[0])["max_width"] if summary.max_width_mm else wording.UNKNOWN,
        },
        "findings": rows,
        "photos": [_photo(photo, numbers[photo.pk], by_photo[photo.pk]) for photo in photos],
        "rejected_files": list(survey.rejected_files.values("name", "reason")),
        "models": sorted({analysis.model for analysis in analyses}),
        "not_looked_for": wording.not_looked_for({kind for each in analyses for kind in each.looked_for}),
        "colours": {kind.label: kind.colour for kind in Kind if summary.kinds[kind.slug]},
    }


def _finding(finding: Finding, photo_number: int) -> dict[str, Any]:
    return {
        "label": finding.defect.label,
        "kind": finding.get_kind_display(),
        "review": finding.get_verdict_display(),
        "photo": photo_number,
        **wording.sizes(finding),
    }


def _photo(photo: Photo, number: int, findings: list[Finding]) -> dict[str, Any]:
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
        "scale": str(photo.calibration or "None: sizes are in pixels"),
        "finest_crack": wording.finest_crack(photo),
        "findings": [finding.pk for finding in findings],
    }
