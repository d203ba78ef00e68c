"""A survey through a real installation: once on the default worker, once on a GPU worker.

python -m benchmarks.gpu_worker DATA [DEVICE]
"""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.running import report

SOFFIT = [sys.executable, "-m", "soffit"]


def survey(photos: list[Path], *worker_options: str) -> tuple[float, list[dict[str, Any]]]:
    """Seconds from the first photo being done to the last, and the findings."""
    with TemporaryDirectory() as folder, ExitStack() as children, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        environment = os.environ | {"SOFFIT_DATA": folder, "DATABASE_URL": ""}

        def spawn(*arguments: str) -> None:
            child = subprocess.Popen([*SOFFIT, *arguments], env=environment, stdout=subprocess.DEVNULL)
            children.callback(child.wait)
            children.callback(child.kill)

        token = subprocess.check_output([*SOFFIT, "token", "admin", "--create-admin"], env=environment)
        spawn("up", f"--port={port}", "--queue=reports")
        api = httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api/v1/",
            headers={"Authorization": f"Token {token.decode().strip()}"},
            transport=httpx.HTTPTransport(retries=7),
            timeout=60,
        )
        structure = api.post("structures/", json={"reference": "B-1", "name": "Bridge"}).json()["id"]
        number = api.post("surveys/", json={"structure": structure}).json()["id"]
        for photo in photos:
            upload = {"file": (photo.name, photo.read_bytes())}
            api.post("photos/", data={"survey": number}, files=upload).raise_for_status()
        spawn("worker", "--queue=analysis", *worker_options)
        moments = []
        for left in (len(photos) - 1, 0):
            while (progress := api.get(f"surveys/{number}/").json()["progress"])["waiting"] > left:
                time.sleep(0.05)
            moments.append(time.perf_counter())
        assert not progress["failed"]
        return moments[1] - moments[0], api.get("findings/", params={"page_size": 1000}).json()["results"]


def main(data: Path, device: str = "cuda") -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    for name, options in (("onnx runtime", []), (device, [f"--device={device}"])):
        seconds, findings = survey(photos, *options)
        report(
            name,
            seconds_per_photo=seconds / (len(photos) - 1),
            findings=len(findings),
            crack_length_px=round(sum(finding["length_px"] or 0 for finding in findings)),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
