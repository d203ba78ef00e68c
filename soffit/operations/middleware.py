import logging
import sys
import time

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string

from inspection.outages import is_outage
from soffit.guards.refusals import is_for_api
from soffit.middleware import Handler
from soffit.operations.metrics import REQUESTS, metrics
from soffit.operations.views import health

# A load balancer or Prometheus asks each process by its own address, which is no allowed host.
_PROBES = {"/healthz": health, "/metrics": metrics}
_OUT = "The server's database or storage is full or not answering. Try again in a moment."

logger = logging.getLogger("soffit.requests")


class Observing:
    """Counts and logs requests, and asks the client to try again during an outage."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if probe := _PROBES.get(request.path_info):
            return probe(request)
        started = time.monotonic()
        response = self._get_response(request)
        # Django has made a page of an error in a middleware by now, so `process_exception` would miss it.
        if response.status_code == 500 and getattr(request, "met_outage", False):
            response = _try_again(request, response)
        seconds = time.monotonic() - started
        # The route rather than the path, which may hold an invitation's key.
        route = (request.resolver_match and request.resolver_match.url_name) or "unknown"
        REQUESTS.labels(route, response.status_code).observe(seconds)
        about = {
            "method": request.method,
            "route": route,
            "status": response.status_code,
            "seconds": round(seconds, 3),
            "client": request.META.get("REMOTE_ADDR"),
        }
        logger.info("%(method)s %(route)s %(status)s in %(seconds)s s", about, extra=about)
        return response


@receiver(got_request_exception)
def _note_outage(request: HttpRequest | None, **_: object) -> None:
    if request and (error := sys.exception()) and is_outage(error):
        vars(request)["met_outage"] = True


def _try_again(request: HttpRequest, failed: HttpResponseBase) -> HttpResponse:
    headers = {
        name: value for name, value in failed.items() if name not in ("Content-Length", "Content-Type")
    }
    headers["Retry-After"] = "5"
    if is_for_api(request):
        return JsonResponse({"detail": _OUT}, status=503, headers=headers)
    page = render_to_string("operations/unavailable.html", {"reason": _OUT})
    return HttpResponse(page, status=503, headers=headers)
