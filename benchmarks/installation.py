"""A real installation in a temporary folder, for the benchmarks that need a server."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

SOFFIT = [sys.executable, "-m", "soffit"]


@dataclass
class Installation:
    url: str
    environment: dict[str, str]
    api: httpx.Client
    children: ExitStack

    def spawn(self, *arguments: str) -> None:
        child = subprocess.Popen([*SOFFIT, *arguments], env=self.environment, stdout=subprocess.DEVNULL)
        self.children.callback(child.wait)
        self.children.callback(child.kill)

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
def installation(*up_options: str) -> Iterator[Installation]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder, ExitStack() as children:
        environment, url = (
            os.environ | {"SOFFIT_DATA": folder, "DATABASE_URL": ""},
            f"http://127.0.0.1:{port}",
        )
        token = subprocess.check_output(
            [*SOFFIT, "token", "admin", "--create-admin"], env=environment, text=True
        )
        headers, patient = {"Authorization": f"Token {token.strip()}"}, httpx.HTTPTransport(retries=7)
        api = httpx.Client(base_url=f"{url}/api/v1/", headers=headers, transport=patient, timeout=60)
        site = Installation(url, environment, api, children)
        site.spawn("up", f"--port={port}", *up_options)
        yield site
