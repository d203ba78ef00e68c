"""A real installation in a temporary folder, at either size, for whatever needs a server."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import httpx

from benchmarks.services import Process, Services, free_port, services

SOFFIT = [sys.executable, "-m", "soffit"]


class Installation:
    """`url` and `api` lead to the first web process. With a broker, no two processes share a data folder."""

    services: Services

    def __init__(self, folder: Path, children: ExitStack, variables: dict[str, str]) -> None:
        self.folder, self.children = folder, children
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "SOFFIT_"))}
        own = {"SOFFIT_DATA": str(folder / "data"), "DATABASE_URL": "", "SOFFIT_USER_RATE": "0"}
        self.environment = inherited | own | variables
        self.urls: list[str] = []
        self.webs: list[Process] = []
        self.workers: list[Process] = []
        command = [*SOFFIT, "token", "admin", "--create-admin"]
        self.token = subprocess.check_output(command, env=self.environment, text=True).strip()

    @property
    def url(self) -> str:
        return self.urls[0]

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def client(self, url: str) -> httpx.Client:
        headers = {"Authorization": f"Token {self.token}"}
        return self.children.enter_context(
            httpx.Client(base_url=f"{url}/api/v1/", headers=headers, timeout=90)
        )

    def spawn(self, *arguments: str, cores: str = "") -> Process:
        """A `soffit` command. `cores`, such as "0" or "0-3", pins it."""
        environment = self.environment
        if environment.get("SOFFIT_BROKER_URL"):
            environment = environment | {"SOFFIT_DATA": mkdtemp(prefix="own-", dir=self.folder)}
        command = [*(["taskset", "-c", cores] if cores else []), *SOFFIT, *arguments]
        child = Process(command, self.folder / "log", env=environment)
        self.children.callback(child.kill)
        return child

    def serve(self, *arguments: str) -> None:
        port = free_port()
        self.webs.append(self.spawn(*arguments, f"--port={port}"))
        self.urls.append(f"http://127.0.0.1:{port}")

    def wait_for_webs(self) -> None:
        for web, url in zip(self.webs, self.urls, strict=True):
            web.wait_until(lambda at=url: httpx.get(f"{at}/healthz"), httpx.TransportError)  # type: ignore[misc]
        self.api = self.client(self.url)

    def upload(self, photos: list[Path]) -> None:
        """As survey 1."""
        self.api.post("structures/", json={"reference": "B-1", "name": "Bridge"}).raise_for_status()
        self.api.post("surveys/", json={"structure": 1}).raise_for_status()
        for photo in photos:
            file = {"file": (photo.name, photo.read_bytes())}
            self.api.post("photos/", data={"survey": 1, "mm_per_px": 0.2}, files=file).raise_for_status()

    def wait(self, left: int = 0) -> None:
        progress: Any
        while (progress := self.api.get("surveys/1/").json()["progress"])["waiting"] > left:
            time.sleep(0.1)
        assert not progress["failed"]


@contextmanager
def prepared(variables: dict[str, str]) -> Iterator[Installation]:
    """Migrated, with an administrator and nothing running."""
    with TemporaryDirectory() as folder, ExitStack() as children:
        yield Installation(Path(folder), children, variables)


@contextmanager
def installation(*up_options: str) -> Iterator[Installation]:
    """A laptop's `soffit up`."""
    with prepared({}) as site:
        site.serve("up", *up_options)
        site.wait_for_webs()
        yield site


@contextmanager
def agency(webs: int = 1, workers: int = 1, **variables: str) -> Iterator[Installation]:
    """Web processes and workers on PostgreSQL, Redis and S3."""
    with services() as servers, prepared(servers.environment | variables) as site:
        site.services = servers
        for _ in range(webs):
            site.serve("web")
        site.workers += [site.spawn("worker") for _ in range(workers)]
        site.wait_for_webs()
        yield site
