import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from inspection import jobs
from inspection.models import State
from inspection.roads import tasks
from inspection.roads.models import RoadRun
from tests.drives import CORNERS, at, drive, gpx


@pytest.fixture
def road(cast):
    cast.structure.kind = "road"
    cast.structure.set_line([[at(0), at(400)]])
    cast.structure.save()
    return cast.structure


@pytest.fixture
def read_all(django_capture_on_commit_callbacks, monkeypatch):
    monkeypatch.setattr(jobs, "nudge", lambda job: None)

    def read():
        """Returns how many turns it took."""
        turns = 0
        while run := RoadRun.objects.filter(state=State.QUEUED).first():
            with django_capture_on_commit_callbacks(execute=True):
                tasks.read_run(run.pk)
            turns += 1
        return turns

    return read


@pytest.fixture
def driven(road, inspector, read_all):
    """Returns the drive's address in the API. A frame every 20 m keeps it quick."""

    def add(files=None, **settings):
        settings = {
            "structure": road.pk,
            "date": "2026-05-04",
            "corners": CORNERS,
            "spacing_m": 20,
        } | settings
        run = inspector.post("/api/v1/road-runs/", settings, format="json").data["id"]
        for name, content in (files or {"a.mp4": drive(), "a.gpx": gpx()}).items():
            inspector.post("/api/v1/road-files/", {"run": run, "file": SimpleUploadedFile(name, content)})
        inspector.post(f"/api/v1/road-runs/{run}/analyse/")
        read_all()
        return f"/api/v1/road-runs/{run}/"

    return add
