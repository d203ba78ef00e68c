"""Counting each user's requests, and each stranger's, by the minute."""

import logging
import math
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import AuthenticationFailed

from soffit.accounts.authentication import HashedTokenAuthentication
from soffit.accounts.throttling import address
from soffit.guards.refusals import refuse
from soffit.middleware import Handler

WINDOW_S = 60
UNCOUNTED = ("/healthz",)  # Or a flood from its address would have the load balancer drop a sound server.

logger = logging.getLogger(__name__)


def limit_rate(get_response: Handler) -> Handler:
    """The REST framework's throttles would miss the pages, and those whom the API does not let in."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.path_info not in UNCOUNTED:
            caller, most = _caller(request)
            window, elapsed_s = divmod(time.time(), WINDOW_S)
            if most and _count(f"rate:{caller}:{window:.0f}") > most:
                reason = f"That is more than {most:,} requests in a minute. Wait a little, and try again."
                response = refuse(request, reason, 429)
                response["Retry-After"] = math.ceil(WINDOW_S - elapsed_s)
                return response
        return get_response(request)

    return handle


def _caller(request: Any) -> tuple[str, int]:
    """Who it is, and how many requests they may make."""
    user = request.user
    with suppress(AuthenticationFailed):
        user, _ = HashedTokenAuthentication().authenticate(request) or (user, None)
    if user.is_authenticated:
        return f"user-{user.pk}", settings.USER_REQUESTS_PER_MINUTE
    return f"stranger-{address(request)}", settings.STRANGER_REQUESTS_PER_MINUTE


def _count(key: str) -> int:
    try:
        return 1 if cache.add(key, 1, 2 * WINDOW_S) else cache.incr(key)
    except Exception as error:  # Each backend has its own. The site must outlive a restart of Redis.
        logger.warning("A request was not counted: %s", error)
        return 0
