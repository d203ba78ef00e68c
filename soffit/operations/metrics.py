"""Prometheus metrics. Those of requests are this process's own; the rest are the whole installation's."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import REGISTRY, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from soffit.operations import status

REQUESTS = Histogram(
    "soffit_request_seconds",
    "Time to answer a request.",
    ["route", "status"],
    buckets=(0.025, 0.1, 0.2, 0.5, 1, 5, 30),
)
_OF_QUEUES = {
    "waiting": ("soffit_jobs_waiting", "Jobs that no worker has started."),
    "running": ("soffit_jobs_running", "Jobs in a worker's hands."),
    "failed": ("soffit_jobs_failed", "Jobs that were given up on, and not tried again."),
    "done_last_hour": ("soffit_jobs_done_last_hour", "Jobs finished in the last hour."),
    "longest_wait_s": ("soffit_longest_wait_seconds", "How long the oldest waiting job has waited."),
    "workers": ("soffit_workers", "Workers that are alive."),
}


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        queues = status.queues()
        for field, (name, meaning) in _OF_QUEUES.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["queue"])
            for queue in queues:
                gauge.add_metric([queue.name], getattr(queue, field))
            yield gauge
        answers = GaugeMetricFamily("soffit_service_up", "Whether a service answers.", labels=["service"])
        for service in status.services():
            answers.add_metric([service.name], not service.problem)
        yield answers


@login_not_required
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        advice = "Send the value of SOFFIT_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(advice, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(_Installation()), content_type)
