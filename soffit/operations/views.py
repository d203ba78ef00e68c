from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import Error as DatabaseFault
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from soffit.operations import failures
from soffit.operations.api import ONLY_ADMINISTRATORS, RetryJobsSerializer, everything


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """Whether this process can serve pages, which it can without a worker or a broker."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseFault:
        return JsonResponse({"status": "no database"}, status=503)
    return JsonResponse({"status": "ok"})


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    _require_administrator(request)
    found = everything()
    found["failed"] = sum(queue.failed for queue in found["queues"])
    return render(request, "operations/status.html", found)


@require_POST
def retry(request: HttpRequest) -> HttpResponse:
    _require_administrator(request)
    if not (chosen := RetryJobsSerializer(data=request.POST)).is_valid():
        raise BadRequest("There is no such job.")
    queued, refusals = failures.retry(request.user, **chosen.validated_data)
    messages.info(request, " ".join([f"Queued {queued:,} job{pluralize(queued)} again.", *refusals]))
    return redirect("status")


def _require_administrator(request: HttpRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied(ONLY_ADMINISTRATORS)
