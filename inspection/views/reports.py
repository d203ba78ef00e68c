"""Downloading reports and exports."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from assets.views.map import filtered
from inspection.models import Report, Survey
from inspection.reports import exporting, portfolio_report, survey_report
from inspection.reports.marker_sheet import marker_sheet_pdf

WAIT_S = 8  # Most reports are ready by then, and download with no page in between.


def ask(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect("report", survey_report.request_report(Survey.objects.get_for(request.user, pk)).pk)


def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    is_signed = Report.objects.filter(pk=pk).exclude(signature=None).exists()
    report = Report.objects.defer("content").get_for(request.user, pk, archived_too=is_signed)
    survey_report.wait_for(report, WAIT_S)
    problem = "" if report.is_waiting else survey_report.problem(report)
    if not (report.is_waiting or problem):
        return survey_report.download(report)
    response = render(request, "inspection/report.html", {"report": report, "problem": problem})
    if report.is_waiting:
        response["Refresh"] = "1"
    return response


def export(request: HttpRequest, pk: int, ending: str) -> HttpResponseBase:
    if ending not in exporting.CONTENT_TYPES:
        raise Http404
    return exporting.download(Survey.objects.get_for(request.user, pk), ending)


@filtered
def portfolio(request: HttpRequest) -> HttpResponseBase:
    return portfolio_report.download(request.user, request.GET)


def marker_sheet(request: HttpRequest) -> HttpResponse:
    paper = "us-letter" if request.GET.get("paper") == "letter" else "a4"
    headers = {"Content-Disposition": 'attachment; filename="soffit-marker-sheet.pdf"'}
    return HttpResponse(marker_sheet_pdf(paper), "application/pdf", headers=headers)
