import gc
import os
import shutil
import uuid
from types import SimpleNamespace
from urllib.parse import urlsplit

import psycopg
import pytest
from django.core.files.base import ContentFile
from rest_framework.test import APIClient

from assets import index
from assets.access import Role
from assets.models import Membership, Portfolio, Structure
from inspection import tasks
from inspection.analysing import load_analyser
from inspection.models import Analysis, Matching, Report, State, Survey
from inspection.reports import survey_report
from inspection.uploads import add_photo
from soffit.accounts.models import User
from tests import pictures
from tests.live import Site
from tests.remembering import remember_work


def pytest_collection_finish():
    """Going through the imported modules for garbage, again and again, took a tenth of the suite's time."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def analyser():
    return load_analyser()


@pytest.fixture(autouse=True)
def _fresh_index():
    """Each test's rows are rolled back, which the index cannot know."""
    index.forget()


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cast(db, settings, tmp_path):
    """One portfolio with a member in each role, and an admin of another portfolio."""
    settings.MEDIA_ROOT = tmp_path / "files"
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    ours, theirs = Portfolio.objects.create(name="County"), Portfolio.objects.create(name="Railway")
    people = {}
    for name, portfolio, role in [
        *((r.name.lower(), ours, r) for r in Role),
        ("outsider", theirs, Role.ADMIN),
    ]:
        people[name] = User.objects.create_user(name)
        Membership.objects.create(portfolio=portfolio, user=people[name], role=role)
    structure = Structure.objects.create(
        portfolio=ours, reference="B-1", name="Mill Lane", latitude=53.8, longitude=-1.5
    )
    survey = Survey.objects.create(structure=structure, date="2026-05-04")
    survey.refresh_from_db()
    return SimpleNamespace(
        portfolio=ours, other_portfolio=theirs, structure=structure, survey=survey, **people
    )


@pytest.fixture
def as_user():
    def client(user):
        signed_in = APIClient()
        if user:
            signed_in.force_login(user)
        return signed_in

    return client


@pytest.fixture
def inspector(cast, as_user):
    return as_user(cast.inspector)


@pytest.fixture
def work(monkeypatch):
    """Does the queued jobs in this process. `tests/soffit` and `tests/browser` use a real worker."""

    def run():
        for model, task in (
            (Analysis, tasks.analyse_photo),
            (Matching, tasks.match_photos),
            (Report, tasks.build_report),
        ):
            for pk in model.objects.filter(state=State.QUEUED).values_list("pk", flat=True):
                task(pk)

    remember_work(monkeypatch)
    monkeypatch.setattr(survey_report, "wait_for", lambda report, seconds: (run(), report.refresh_from_db()))
    return run


@pytest.fixture
def upload(cast):
    def add(pixels=None, name="pier.jpg", scale=None, survey=None):
        content = ContentFile(pictures.encode(pictures.cracked() if pixels is None else pixels), name)
        return add_photo(survey or cast.survey, content, cast.inspector, scale)[0]

    return add


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A data folder with an empty database, which saves each installation from migrating its own."""
    empty = Site(tmp_path_factory.mktemp("migrated"))
    assert empty.run("migrate").returncode == 0
    return empty.folder / "data"


@pytest.fixture
def site(request, tmp_path):
    """Not yet started. On SQLite, unless parametrised with "postgresql". With any parameter, it is new."""
    url = ""
    if getattr(request, "param", "sqlite") == "postgresql":
        server = os.environ.get("TEST_DATABASE_URL") or pytest.skip("TEST_DATABASE_URL is not set")
        name = f"soffit_{uuid.uuid4().hex}"
        admin = psycopg.connect(server, autocommit=True)
        admin.execute(f"CREATE DATABASE {name}")
        request.addfinalizer(lambda: (admin.execute(f"DROP DATABASE {name} WITH (FORCE)"), admin.close()))
        url = urlsplit(server)._replace(path=name).geturl()
    elif not hasattr(request, "param"):
        shutil.copytree(request.getfixturevalue("migrated"), tmp_path / "data")
    installation = Site(tmp_path, url)
    yield installation
    installation.stop()
