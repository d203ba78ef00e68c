"""Saying why a request is not taken: in JSON under /api/, and as a page elsewhere."""

from django.conf import settings
from django.core.exceptions import BadRequest, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.template.loader import render_to_string

# What Django raises as it reads a request, and `content` as it checks one.
UNREADABLE = (BadRequest, MultiPartParserError, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent)


def is_for_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def explained(error: Exception) -> tuple[str, int]:
    """The words and the status for one of `UNREADABLE`."""
    most: dict[type[Exception], str] = {
        RequestDataTooBig: f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MiB besides its files",
        TooManyFieldsSent: f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields",
        TooManyFilesSent: f"{settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files",
    }
    if type(error) in most:
        return f"A request may hold up to {most[type(error)]}.", 413
    return str(error), 400


def refuse(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    if is_for_api(request):
        return JsonResponse({"detail": reason}, status=status)
    # Rendered without the request, which may be unreadable, and so with no query.
    return HttpResponse(render_to_string("refused.html", {"reason": reason}), status=status)
