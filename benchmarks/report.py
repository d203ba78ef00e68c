"""The worker's time and memory for the report of a large synthetic survey, and its size. Linux only.

python -m benchmarks.report [PHOTOS] [--keep FILE]

A few 12-megapixel photos are analysed. The rest repeat them under other names and with other grain, because
a PDF stores equal pictures once. `soffit worker` then builds the report, with the networks loaded.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.running import report
from ml import synthetic
from ml.photo import read_photo, to_jpeg
from soffit.cli.serve import start_django

HEIGHT, WIDTH = 3000, 4000
ORIGINALS, CRACKS = 2, 5


def picture(rng: np.random.Generator) -> bytes:
    pixels = synthetic.concrete(rng, HEIGHT, WIDTH)
    for index in range(CRACKS):
        x = WIDTH * (index + 0.5) / CRACKS
        path = synthetic.crack_path(rng, (x, 100), (x + rng.uniform(-200, 200), HEIGHT - 100), 0.1)
        widths = rng.uniform(2.5, 6) * np.linspace(1.15, 0.6, len(path))
        pixels = synthetic.darken(pixels, synthetic.coverage((HEIGHT, WIDTH), path, widths))
    return to_jpeg(pixels, 92)


def make_survey(photos: int) -> Any:
    from django.core.files.base import ContentFile

    from assets.models import Portfolio, Structure
    from inspection import tasks
    from inspection.models import Photo, Survey
    from inspection.uploads import add_photo
    from ml.scale.sources import given

    portfolio = Portfolio.objects.create(name="Synthetic", is_demo=True)
    structure = Structure.objects.create(
        portfolio=portfolio, reference="S-1", name="Synthetic viaduct", latitude=51.45, longitude=-2.63
    )
    survey, rng = Survey.objects.create(structure=structure), np.random.default_rng(0)
    for number in range(ORIGINALS):
        photo, _ = add_photo(survey, ContentFile(picture(rng), f"synthetic-{number}.jpg"), None, given(0.2))
        tasks.analyse_photo(photo.analysis_id)
    originals = list(Photo.objects.select_related("analysis", "calibration"))
    for number in range(ORIGINALS, photos):
        repeat(originals[number % ORIGINALS], number)
    return survey


def repeat(original: Any, number: int) -> None:
    """With the preview and the close-ups that its analysis would have left."""
    from django.conf import settings

    from inspection.models import Defect, Finding

    def twin(row: Any, **changes: Any) -> Any:
        fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
        return type(row).objects.create(**fields | {"id": None} | changes)

    sha256 = hashlib.sha256(str(number).encode()).hexdigest()
    photo = twin(
        original, name=f"synthetic-{number}.jpg", sha256=sha256, analysis_id=None, calibration_id=None
    )
    photo.analysis = twin(original.analysis, photo_id=photo.pk)
    photo.calibration = twin(original.calibration, photo_id=photo.pk)
    photo.save()
    for finding in Finding.objects.filter(photo=original).select_related("defect"):
        defect = twin(finding.defect, number=Defect.objects.count() + 1)
        twin(finding, photo_id=photo.pk, analysis_id=photo.analysis.pk, defect_id=defect.pk)
    copies = Path(settings.MEDIA_ROOT, "copies")
    (copies / sha256[:2]).mkdir(exist_ok=True)
    for source in (copies / original.sha256[:2]).glob(f"{original.sha256}-*.jpg"):
        pixels = read_photo(source).pixels
        pixels[:32, :32] = np.random.default_rng(number).integers(100, 200, (32, 32, 1))
        (copies / sha256[:2] / source.name.replace(original.sha256, sha256)).write_bytes(to_jpeg(pixels, 88))


def memory_mb(worker: psutil.Process) -> float:
    total = 0
    for process in (worker, *worker.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def measure(survey: Any, keep: Path | None) -> None:
    from inspection.models import State
    from inspection.reports.survey_report import request_report
    from inspection.summary import refresh

    refresh(survey.structure_id)
    started = time.perf_counter()
    job = request_report(survey)
    request_s, peak_mb = time.perf_counter() - started, 0.0
    command = [sys.executable, "-m", "soffit", "worker", "--until-input-closes"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
        worker = psutil.Process(child.pid)
        while job.is_waiting and child.poll() is None:
            if job.state == State.QUEUED:
                started, cpu_before = time.perf_counter(), sum(worker.cpu_times()[:4])
            time.sleep(0.1)
            peak_mb = max(peak_mb, memory_mb(worker))
            job.refresh_from_db(fields=["state", "reason", "file"])
        seconds, cpu_s = time.perf_counter() - started, sum(worker.cpu_times()[:4]) - cpu_before
    if job.state != State.DONE:
        sys.exit(f"The report was not built. {job.reason}")
    counts = {name: len(job.content[name]) for name in ("photos", "findings")}
    costs = {"request_s": request_s, "seconds": seconds, "cpu_s": cpu_s, "peak_mb": round(peak_mb)}
    report("report", **counts, **costs, pdf_mb=job.file.size / 1e6)
    if keep:
        shutil.copy(job.file.path, keep)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("photos", type=int, nargs="?", default=500)
    parser.add_argument("--keep", type=Path, help="Where to leave the PDF.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ |= {"SOFFIT_DATA": folder, "DATABASE_URL": ""}
        start_django(migrate=True)
        measure(make_survey(options.photos), options.keep)


if __name__ == "__main__":
    main()
