"""A survey, a rebar picture and a drive through a real installation: on the default worker, and on a GPU's.

python -m benchmarks.gpu_worker DATA [DEVICE [ROUNDS]]
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.installation import Installation, installation
from benchmarks.running import report
from ml.photo import to_jpeg
from ml.rebar.synthetic.trial import trial


def survey(site: Installation, photos: list[Path], rounds: int) -> dict[str, Any]:
    """The first round warms the worker up. Each later one has a byte added, so that it is no duplicate."""
    site.upload(photos)
    site.wait()
    findings = site.api.get("findings/", params={"page_size": 1000}).json()["results"]
    started = time.perf_counter()
    for extra in range(1, rounds + 1):
        for photo in photos:
            file = {"file": (f"{extra}-{photo.name}", photo.read_bytes() + bytes(extra))}
            site.api.post("photos/", data={"survey": 1}, files=file).raise_for_status()
    uploaded = time.perf_counter()
    site.wait()
    return {
        "photos_per_second": rounds * len(photos) / (time.perf_counter() - started),
        "uploaded_per_second": rounds * len(photos) / (uploaded - started),
        "findings": len(findings),
        "crack_length_px": round(sum(finding["length_px"] or 0 for finding in findings)),
    }


def rebar_and_road(site: Installation, data: Path) -> dict[str, Any]:
    def post(route: str, file: tuple[str, bytes] | None = None, **fields: Any) -> int:
        sent = site.api.post(route, data=fields, files=file and {"file": file})
        return sent.raise_for_status().json().get("id")

    def wait_for(route: str) -> None:
        while (state := site.api.get(route).json()["state"]) not in ("done", "failed"):
            time.sleep(0.1)
        assert state == "done", site.log

    specimen = post(
        "rebar-specimens/", element=post("elements/", structure=1, name="Pier"), name="A", size="16"
    )
    end = ("end.jpg", to_jpeg(trial(np.random.default_rng(0), (1280, 960), 0.5).pixels))
    wait_for(f"rebar-pictures/{post('rebar-pictures/', end, specimen=specimen, mm_per_px=0.03)}/")
    run = post(
        "road-runs/", structure=post("structures/", reference="R-1", name="Road", kind="road"), speed_kmh=30
    )
    for frame in sorted((data / "pavement/frames/test/images").iterdir())[:20]:
        post("road-files/", (frame.name, frame.read_bytes()), run=run)
    post(f"road-runs/{run}/analyse/")
    wait_for(f"road-runs/{run}/")
    (section,) = site.api.get("rebar-sections/", params={"specimen": specimen}).json()["results"]
    frames = site.api.get("road-frames/", params={"run": run}).json()["results"]
    return {"steel_mm2": section["area_mm2"], "road": "".join((frame["kind"] or "-")[0] for frame in frames)}


def main(data: Path, device: str = "cuda", rounds: str = "5") -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    for name, options in ((device, [f"--device={device}"]), ("onnx runtime", ["--queue=analysis"])):
        with installation("--queue=reports", "--queue=videos") as site:
            site.spawn("worker", *options)
            report(name, **survey(site, photos, int(rounds)))
            report(name, **rebar_and_road(site, data))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
