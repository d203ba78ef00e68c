import json
import shutil

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from assets.models import Structure
from inspection.learning import tasks
from inspection.learning.models import FineTuning, Reanalysis, TrainedModel
from inspection.models import Analysis, Finding, Matching, State, Survey, Verdict
from inspection.review.recording import new_defects
from ml import shapes
from ml.card import SHIPPED
from ml.kinds import Kind
from tests import pictures


@pytest.fixture(autouse=True)
def _own_cache(settings, tmp_path):
    settings.DATA_FOLDER = tmp_path / "data"


@pytest.fixture
def work(work):
    """Also this package's jobs, until none is left."""

    def run():
        kinds = (
            (TrainedModel, tasks.try_model),
            (Reanalysis, tasks.reanalyse),
            (FineTuning, tasks.fine_tune),
        )
        work()
        while due := [
            (task, job.pk) for kind, task in kinds for job in kind.objects.filter(state=State.QUEUED)
        ]:
            for task, pk in due:
                task(pk)
                work()

    return run


@pytest.fixture
def variant(tmp_path):
    """A shipped model's folder under another version, and with other values in its card."""

    def make(version="cracks-own", like="cracks", **changes):
        folder = shutil.copytree(
            SHIPPED / like, tmp_path / f"variant-{len(list(tmp_path.glob('variant-*')))}"
        )
        card = json.loads((folder / "model.json").read_text())
        (folder / "model.json").write_text(json.dumps(card | {"version": version} | changes))
        return folder

    return make


@pytest.fixture
def send(cast, as_user):
    """Registers a folder through the API."""

    def post(folder):
        files = [SimpleUploadedFile(file.name, file.read_bytes()) for file in folder.iterdir()]
        return as_user(cast.admin).post("/api/v1/models/", {"portfolio": cast.portfolio.pk, "files": files})

    return post


@pytest.fixture
def choose(cast, as_user):
    def post(model, task="cracks"):
        fields = {"portfolio": cast.portfolio.pk, "task": task, "model": model}
        return as_user(cast.engineer).post("/api/v1/model-choices/", fields, format="json")

    return post


@pytest.fixture
def reviewed(cast, upload):
    """Adds a structure whose small photos each have an accepted finding of each kind, and a rejected one."""

    def add(count=5, kinds=(Kind.CRACK,)):
        number = Structure.objects.count()
        structure = Structure.objects.create(
            portfolio=cast.portfolio, reference=f"S-{number}", name=f"Span {number}"
        )
        survey, photos = Survey.objects.create(structure=structure), []
        for seed in range(100 * number, 100 * number + count):
            path = pictures.crack_path((20, 30), (230, 170), seed)
            photo = upload(
                pictures.cracked(3, path, pictures.surface(192, 256)), f"{seed}.jpg", survey=survey
            )
            Analysis.objects.filter(photo=photo).update(state=State.DONE, usable=True, looked_for=["crack"])
            for kind in kinds:
                corner = np.array([[0, 0], [40, 0], [40, 40], [0, 40]]) + 30 * kind
                _mark(photo, kind, path[::20] if kind == Kind.CRACK else corner, Verdict.ACCEPTED)
                _mark(photo, kind, [[180, 20], [240, 20], [240, 40]], Verdict.REJECTED)
            photos.append(photo)
        Matching.objects.filter(structure=structure).update(state=State.DONE)
        return photos

    return add


def _mark(photo, kind, points, verdict):
    found = shapes.measure(Kind.SPALLING, shapes.drawn(kind, points, 3), (256, 192), None, [], is_drawn=False)
    Finding.objects.create(
        photo=photo,
        defect=new_defects(photo.survey.structure_id, [kind.slug])[0],
        kind=kind.slug,
        verdict=verdict,
        box=found.box,
        area_px=found.area_px,
        length_px=200 if kind == Kind.CRACK else None,
        outline=found.outline,
        centre_lines=[],
    )
