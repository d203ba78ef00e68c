"""The web server, and for `soffit up` a worker that lives and dies with it."""

import gc
import logging
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from assets import index
from assets.mapping.basemap import outlines
from ml.errors import InputError

GRACE_S = 5  # For the job in hand, when stopping.

logger = logging.getLogger(__name__)


def listen(host: str, port: int) -> Any:
    proxy = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    try:
        return waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=12,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            ident="Soffit",
            connection_limit=400,  # A browser keeps six open. Windows can wait on no more than 512.
            asyncore_use_poll=True,
            url_scheme="https" if settings.IS_BEHIND_TLS else "http",
            **(proxy if settings.TRUSTED_PROXY else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error}. Try another --port.") from error


def prepare() -> None:
    """Do now what the first requests would otherwise wait for."""
    reverse("map")  # It imports every view.
    index.warm()
    outlines()
    gc.freeze()  # Going through all this again would add a quarter of a second to a request now and then.


def serve(server: Any, queues: list[str]) -> None:
    """Run until Ctrl-C or SIGTERM, with a worker if there are queues for one."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # A shell starts background jobs with SIGINT ignored.
        signal.signal(stop, signal.default_int_handler)
    threading.Thread(target=prepare, daemon=True).start()
    with _worker(queues) if queues else nullcontext():
        server.run()


@contextmanager
def _worker(queues: list[str]) -> Iterator[None]:
    """Keep a worker running: a photo that exhausts memory must not stop the rest."""
    command = [sys.executable, "-P", "-m", "soffit", "worker", "--until-input-closes"]
    command += [f"--queue={queue}" for queue in queues]
    stopping = threading.Event()

    def supervise() -> None:
        while not stopping.is_set():
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
                while worker.poll() is None and not stopping.wait(1):
                    pass
                if worker.poll() is not None:
                    logger.warning("The worker stopped with status %s. Starting another.", worker.returncode)
                    stopping.wait(2)
                    continue
                worker.terminate()
                try:
                    worker.wait(GRACE_S)
                except subprocess.TimeoutExpired:
                    worker.kill()

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
