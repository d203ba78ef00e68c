"""Conventions of the whole REST API."""

from typing import Any

from django.core import exceptions
from django.db import IntegrityError
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from ml.errors import InputError
from soffit.guards.refusals import UNREADABLE, explained


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Input that the shared functions refuse is the caller's error, with the same words as on a page."""
    from rest_framework.views import exception_handler  # That module reads `Pages` as it loads.

    from inspection.history import Conflict

    if isinstance(error, Conflict):
        return Response({"detail": str(error), "version": error.version}, 409)
    if isinstance(error, UNREADABLE):
        reason, status = explained(error)
        return Response({"detail": reason}, status)
    if isinstance(error, InputError):
        error = ValidationError({"detail": str(error)})
    elif isinstance(error, IntegrityError):
        return Response({"detail": "Another request has just added the same thing."}, 409)
    elif isinstance(error, exceptions.ValidationError):
        error = ValidationError(getattr(error, "message_dict", None) or {"detail": " ".join(error.messages)})
    return exception_handler(error, context)
