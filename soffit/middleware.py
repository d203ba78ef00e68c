from collections.abc import Callable
from typing import TypeAlias

from django.http import HttpRequest, HttpResponseBase

Handler: TypeAlias = Callable[[HttpRequest], HttpResponseBase]


def no_store_by_default(get_response: Handler) -> Handler:
    """Or the back button would show findings as they were before the latest decision."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return handle
