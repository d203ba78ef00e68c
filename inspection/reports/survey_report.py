"""Asking for a survey's report, building it in the worker, and handing it over."""

import hashlib
import json
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse

from inspection import jobs
from inspection.models import Finding, Photo, Report, State, Survey
from inspection.pictures import annotated
from inspection.reports.content import report_content
from inspection.reports.typesetting import typeset
from inspection.summary import changing

# Typst holds every picture decoded, so a long report gets smaller ones.
PICTURE_BUDGET_PX = 120e6
PICTURE_SIDE_PX = (640, 1600)


def request_report(survey: Survey) -> Report:
    """The report of the survey as it stands now: the last one, if nothing in it has changed."""
    with changing(survey.structure_id):  # So that the worker cannot add findings between the queries.
        content = report_content(survey)
        digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        same = Report.objects.filter(survey=survey, content_sha256=digest).exclude(state=State.FAILED)
        report = same.defer("content").first()
        if report is None:
            report = Report.objects.create(survey=survey, content=content, content_sha256=digest)
            jobs.nudge(report)
    return report


def wait_for(report: Report, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while report.is_waiting and time.monotonic() < deadline:
        time.sleep(0.1)
        report.refresh_from_db(fields=["state", "reason", "file"])


def download(report: Report) -> FileResponse:
    survey = report.survey
    name = re.sub(r"\W+", "-", f"{survey.structure.reference} {survey.date}").strip("-")
    return FileResponse(report.file.open("rb"), as_attachment=True, filename=f"{name}.pdf")


def build(report: Report) -> None:
    pictured = [photo for photo in report.content["photos"] if photo["findings"]]
    least, most = PICTURE_SIDE_PX
    side_px = max(least, min(most, round((PICTURE_BUDGET_PX / max(1, len(pictured))) ** 0.5)))
    with TemporaryDirectory() as name:
        for photo in pictured:
            findings = Finding.objects.filter(pk__in=photo["findings"])
            jpeg = annotated(Photo.objects.get(pk=photo["id"]), findings, "preview", side_px)
            Path(name, f"{photo['number']}.jpg").write_bytes(jpeg)
        pdf = typeset(
            "survey.typ", report.content | {"made": f"{report.created_at:%Y-%m-%d %H:%M} UTC"}, Path(name)
        )
    sha256 = hashlib.sha256(pdf).hexdigest()
    jobs.finish(report, file=default_storage.save(f"reports/{sha256}.pdf", ContentFile(pdf)), sha256=sha256)
