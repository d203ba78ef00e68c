"""A real installation: `soffit up` in a child process, with its own worker."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx

SOFFIT = [sys.executable, "-m", "soffit"]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Timed out"
        time.sleep(0.1)
    return result


class Site:
    def __init__(self, folder, database_url=""):
        self.folder = folder
        self.environment = os.environ | {"SOFFIT_DATA": str(folder / "data"), "DATABASE_URL": database_url}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.children = []

    def run(self, *arguments):
        command = [*SOFFIT, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=180)

    def spawn(self, *arguments):
        with (self.folder / "log").open("a") as log:
            child = subprocess.Popen([*SOFFIT, *arguments], env=self.environment, stdout=log, stderr=log)
        self.children.append(child)
        return child

    def start(self, *options):
        self.server = self.spawn("up", "--port", str(self.port), *options)
        until(self._is_healthy)
        return self

    def _is_healthy(self):
        assert self.server.poll() is None, self.log
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz").status_code == 200

    def stop(self):
        for child in self.children:
            child.send_signal(signal.SIGINT)
        for child in self.children:
            child.wait(60)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def setup_link(self):
        return re.search(r"http\S+/setup/\S+", self.log)[0]

    def api(self):
        self.token = self.run("token", "admin", "--create-admin").stdout.strip()
        headers = {"Authorization": f"Token {self.token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=90)
