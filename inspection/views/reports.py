"""Downloading PDFs."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from inspection.models import Report, State, Survey
from inspection.reports import survey_report
from inspection.reports.marker_sheet import marker_sheet_pdf

WAIT_S = 8  # Most reports are ready by then, and download with no page in between.


def ask(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect("report", survey_report.request_report(Survey.objects.get_for(request.user, pk)).pk)


def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    report = Report.objects.defer("content").get_for(request.user, pk)
    survey_report.wait_for(report, WAIT_S)
    if report.state == State.DONE:
        return survey_report.download(report)
    response = render(request, "inspection/report.html", {"report": report})
    if report.is_waiting:
        response["Refresh"] = "1"
    return response


def marker_sheet(request: HttpRequest) -> HttpResponse:
    paper = "us-letter" if request.GET.get("paper") == "letter" else "a4"
    headers = {"Content-Disposition": 'attachment; filename="soffit-marker-sheet.pdf"'}
    return HttpResponse(marker_sheet_pdf(paper), "application/pdf", headers=headers)
