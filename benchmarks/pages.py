"""Server time for each page and list, with a large register and a large survey of synthetic rows.

python -m benchmarks.pages
"""

import os
import statistics
import time
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.running import report
from ml import synthetic
from ml.photo import to_jpeg
from soffit.cli.serve import start_django

STRUCTURES, PHOTOS, FINDINGS_EACH = 620_000, 500, 10
URLS = (
    "/",
    "/?q=bridge+4711",
    "/map/markers.json?bbox=-125,25,-67,49",
    "/map/markers.json?bbox=-76,39,-75,40",
    "/structures/1/",
    "/surveys/1/",
    "/photos/250/",
    *(f"/api/v1/{name}/" for name in ("structures", "surveys", "photos", "findings", "defects")),
)


def fill() -> Any:
    """One photo is really analysed; the other rows are copies of its rows. Returns a member."""
    from django.core.files.base import ContentFile

    from assets.access import Role
    from assets.models import Membership, Portfolio, Structure
    from inspection.models import Finding, Photo, Survey
    from inspection.tasks import analyse_photo
    from inspection.uploads import add_photo
    from soffit.accounts.models import User

    rng = np.random.default_rng(0)
    user, portfolio = User.objects.create_user("member"), Portfolio.objects.create(name="Synthetic")
    Membership.objects.create(user=user, portfolio=portfolio, role=Role.INSPECTOR)
    Structure.objects.bulk_create(
        Structure(portfolio=portfolio, reference=f"{n:07}", name=f"Bridge {n}", latitude=y, longitude=x)
        for n, (y, x) in enumerate(rng.uniform((25, -125), (49, -67), (STRUCTURES, 2)).tolist())
    )
    covered = synthetic.coverage((1200, 1600), synthetic.crack_path(rng, (200, 100), (900, 1000)), 3)
    jpeg = to_jpeg(synthetic.darken(synthetic.concrete(rng, 1200, 1600), covered))
    first, _ = add_photo(Survey.objects.create(structure_id=1), ContentFile(jpeg, "0.jpg"), user)
    analyse_photo(first.analysis_id)
    photo, finding = Photo.objects.get(), Finding.objects.get()
    analysis = photo.analysis
    assert analysis is not None
    for number in range(1, PHOTOS):
        analysis.pk = None
        analysis.save()
        photo.pk, photo.name, photo.sha256, photo.analysis = None, f"{number}.jpg", str(number), analysis
        photo.save()
        finding.pk, finding.photo = None, photo
        Finding.objects.bulk_create([finding] * FINDINGS_EACH)
    return user


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ.update(SOFFIT_DATA=folder, DATABASE_URL="")
        start_django(migrate=True)
        from django.test import Client

        client = Client(headers={"Host": "localhost"})
        client.force_login(fill())
        for url in URLS:
            seconds = []
            for _ in range(5):
                started = time.perf_counter()
                assert client.get(url).status_code == 200
                seconds.append(time.perf_counter() - started)
            report(url, median_ms=round(1000 * statistics.median(seconds)))


if __name__ == "__main__":
    main()
