"""Recording downloads, and any request that changed data and has no line of its own."""

import re
from collections.abc import Callable
from email.message import Message
from typing import Any

from django.db import connection
from django.db.models import Model
from django.http import HttpRequest, HttpResponseBase

from assets.audit import Kind, Visit, record, shown, visiting
from assets.models import Portfolio
from soffit.middleware import Handler

# To Soffit's own tables, but not those of accounts, where what matters has its own line.
_WRITE = re.compile(r'(INSERT|UPDATE|DELETE)[A-Z ]*"(?!django_|axes_|accounts_)')
# The parts of a file that has its own line, a file kept for a preview, and a blank form.
UNRECORDED = {"api-video-part", "api-road-file-part", "import-structures", "marker-sheet"}


def audit_requests(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        has_written = False

        def notice(execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
            nonlocal has_written
            has_written = has_written or bool(_WRITE.match(str(sql)))
            return execute(sql, *rest)

        with visiting(request) as visit:
            if request.method in ("GET", "HEAD"):
                response = get_response(request)
            else:
                with connection.execute_wrapper(notice):
                    response = get_response(request)
            route = request.resolver_match
            if route and route.url_name not in UNRECORDED and response.status_code < 400:
                if request.method != "HEAD" and (name := _attachment(response)):
                    _record_download(visit, name)
                elif has_written and not visit.is_recorded:
                    record(Kind.CHANGE, f"Sent {request.method} {request.path}", _subject(visit))
        return response

    return handle


def _attachment(response: HttpResponseBase) -> str | None:
    headers = Message()
    headers["Content-Disposition"] = response.get("Content-Disposition", "")
    return headers.get_filename("a file") if headers.get_content_disposition() == "attachment" else None


def _subject(visit: Visit) -> Model | None:
    """A view set reads its row without checking a role, since any member may."""
    route: Any = visit.request.resolver_match
    rows = getattr(getattr(route.func, "cls", None), "queryset", None)
    if visit.subject is None and rows is not None and "pk" in route.kwargs:
        return rows.model(pk=route.kwargs["pk"])
    return visit.subject


def _record_download(visit: Visit, name: str) -> None:
    if subject := _subject(visit):
        record(Kind.DOWNLOAD, f"Downloaded {name}.", subject)
        return
    request = visit.request
    portfolios: list[Any] = list(Portfolio.objects.visible_to(request.user))
    named = [each for each in portfolios if str(each.pk) == request.GET.get("portfolio")]
    if len(named or portfolios) < 2:
        text = f"Downloaded {name} from {shown(request.get_full_path())}"
    else:  # Its name and its filters could tell one portfolio's admins of another.
        text = f"Downloaded a file that may cover several portfolios from {request.path}"
    for portfolio in named or portfolios or [None]:
        record(Kind.DOWNLOAD, text, portfolio)
