"""Importing a register through a preview, and exporting it."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from assets import exporting, spreadsheets
from assets.access import Role
from assets.importing import uploads
from assets.importing.forms import ColumnsForm, ReadingForm, UploadForm, options_in
from assets.importing.options import MOST_CHANGES, Outcome, Refusal
from assets.importing.run import import_register
from assets.models import RegisterUpload

REJECTIONS_SHOWN = 50


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, uploads.open_for_imports(request.user))
    if form.is_valid():
        return redirect(uploads.keep(user=request.user, **form.cleaned_data))
    return render(request, "assets/import_upload.html", {"form": form})


def preview(request: HttpRequest, pk: int) -> HttpResponse:
    """The query says how to read the file, so posting to the same address imports what was shown."""
    kept = RegisterUpload.objects.get_for(request.user, pk, Role.ENGINEER)
    if "cancel" in request.POST:
        uploads.discard(kept)
        return redirect("import-structures")
    outcome, refusal = _run(request, kept, dry_run=request.method != "POST")
    if request.method == "POST" and not refusal:
        uploads.discard(kept)
        messages.success(request, f"Imported {kept}: {outcome.tally}.")
        return redirect(f"{reverse('map')}?portfolio={kept.portfolio_id}")
    context: dict[str, Any] = {
        "upload": kept,
        "outcome": outcome,
        "refusal": refusal,
        "counts": {name: f"{count:,}" for name, count in outcome.counts.items()},
        "rejections": outcome.rejections[:REJECTIONS_SHOWN],
        "has_more_changes": len(outcome.changes) == MOST_CHANGES,
        "reading": ReadingForm(options_in(request.GET), outcome),
        "columns": ColumnsForm(outcome),
        "is_sampled": len(outcome.sample)
        < outcome.created + outcome.updated + outcome.unchanged - outcome.unplaced,
    }
    return render(request, "assets/import_preview.html", context)


def rejected(request: HttpRequest, pk: int) -> HttpResponseBase:
    kept = RegisterUpload.objects.get_for(request.user, pk, Role.ENGINEER)
    outcome, refusal = _run(request, kept, dry_run=True)
    if refusal:
        return redirect(f"{kept.get_absolute_url()}?{request.GET.urlencode()}")
    return spreadsheets.download("rejected", "csv", ("line", "reference", "reason"), outcome.rejections)


def export(request: HttpRequest) -> HttpResponseBase:
    try:
        return exporting.download(request.user, request.GET)
    except ValidationError as error:
        return render(request, "assets/export_refused.html", {"reasons": error.messages}, status=400)


def _run(request: HttpRequest, kept: RegisterUpload, *, dry_run: bool) -> tuple[Outcome, Refusal | None]:
    outcome = Outcome()
    with uploads.on_disk(kept.file) as path:
        try:
            import_register(path, kept.portfolio, options_in(request.GET), dry_run=dry_run, outcome=outcome)
        except Refusal as refusal:
            return outcome, refusal
    return outcome, None
