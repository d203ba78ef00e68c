"""A survey through a real installation: once on the default worker, once on a PyTorch worker.

python -m benchmarks.gpu_worker DATA [DEVICE]
"""

import sys
import time
from pathlib import Path

from benchmarks.installation import installation
from benchmarks.running import report


def main(data: Path, device: str = "cuda") -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    for name, options in (("onnx runtime", []), (device, [f"--device={device}"])):
        with installation("--queue=reports") as site:
            site.upload(photos)
            site.spawn("worker", "--queue=analysis", *options)
            site.wait(left=len(photos) - 1)  # Start-up is not counted.
            started = time.perf_counter()
            site.wait()
            seconds = (time.perf_counter() - started) / (len(photos) - 1)
            findings = site.api.get("findings/", params={"page_size": 1000}).json()["results"]
        length_px = round(sum(finding["length_px"] or 0 for finding in findings))
        report(name, seconds_per_photo=seconds, findings=len(findings), crack_length_px=length_px)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
