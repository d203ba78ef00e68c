"""Asking for a survey's report, building it in the worker, and handing it over."""

import hashlib
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import FileResponse
from django.utils import timezone

from inspection import jobs
from inspection.models import Report, Signature, State, Survey
from inspection.rebar.exports import fetch_close_ups
from inspection.reports import maps
from inspection.reports.content import FORMAT, digest, report_content
from inspection.reports.growth import write_pictures
from inspection.reports.house_style import fetch_logo, moment
from inspection.reports.plates import make_plates
from inspection.reports.schedule import schedule_pages
from inspection.reports.typesetting import typeset
from inspection.summary import changing, refresh
from inspection.tracking.settling import settle

MAX_TAGGED_ROWS = 300


@contextmanager
def held(survey: Survey) -> Iterator[Survey]:
    """The survey as it is now, with its states up to date. Nobody else can change it meanwhile."""
    with changing(survey.structure_id):
        refresh(survey.structure_id)
        settle(survey.structure_id)
        yield Survey.objects.select_related("structure__portfolio").get(pk=survey.pk)


def request_report(survey: Survey) -> Report:
    """The signed report. For an open survey, a draft: the last one, if nothing in it has changed."""
    with held(survey) as survey:
        if signature := Signature.in_force(survey):
            return _tried_again(signature.report)
        content = report_content(survey)
        same = Report.objects.filter(survey=survey, content_sha256=digest(content))
        return same.exclude(state=State.FAILED).defer("content").first() or queue(survey, content)


def queue(survey: Survey, content: dict[str, Any]) -> Report:
    report = Report.objects.create(survey=survey, content=content, content_sha256=digest(content))
    jobs.nudge(report)
    return report


def _tried_again(report: Report) -> Report:
    afresh = {"state": State.QUEUED, "attempts": 0, "reason": "", "nudged_at": timezone.now()}
    if Report.objects.filter(pk=report.pk, state=State.FAILED).update(**afresh):
        report.refresh_from_db(fields=list(afresh))
        jobs.nudge(report)
    return report


def wait_for(report: Report, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while report.is_waiting and time.monotonic() < deadline:
        time.sleep(0.1)
        report.refresh_from_db(fields=["state", "reason", "file", "sha256"])


def problem(report: Report) -> str:
    """Why a report that is past waiting cannot be handed over."""
    if report.state == State.FAILED:
        return report.reason
    try:
        with default_storage.open(report.file.name or "") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == report.sha256:
                return ""
    except FileNotFoundError:
        pass
    return "The stored PDF is missing, or no longer has its recorded SHA-256. Restore it from a backup."


def download(report: Report) -> FileResponse:
    survey, signature = report.survey, Signature.of_survey(report.survey).filter(report=report).first()
    name = f"{survey.structure.reference} {survey.date} {f'signed {signature.revision}' if signature else ''}"
    name = re.sub(r"\W+", "-", name).strip("-")
    return FileResponse(report.file.open("rb"), as_attachment=True, filename=f"{name}.pdf")


def build(report: Report) -> None:
    content = report.content
    if content.get("format") != FORMAT:  # A draft that was queued before an upgrade.
        content = report_content(report.survey)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(1) as meanwhile:
        schedule = meanwhile.submit(schedule_pages, content, Path(folder))
        data = content | _pictures(content, Path(folder))
        data |= {"schedule_pages": schedule.result(), "made": moment(report.created_at)}
        is_short = len(content["findings"]) + len(content["photos"]) <= MAX_TAGGED_ROWS
        pdf = typeset("survey.typ", data, Path(folder), tagged=is_short)
    sha256 = hashlib.sha256(pdf).hexdigest()
    jobs.finish(report, file=default_storage.save(f"reports/{sha256}.pdf", ContentFile(pdf)), sha256=sha256)


def _pictures(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    site, units = content["site"], content["style"]["units"]
    write_pictures(content.get("growth"), folder)
    fetch_logo(content["style"], folder)
    fetch_close_ups(content, folder)
    return {
        "locator": site and maps.locator(site["position"], units, folder / "locator.png"),
        "plan": site and maps.site_plan(site, units, folder / "plan.png"),
        "plates": make_plates([each for each in content["photos"] if each["is_pictured"]], units, folder),
    }
