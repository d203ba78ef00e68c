"""The status page, its API, the metrics, and what an outage or a bad setting looks like."""

import errno
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.base import ContentFile
from django.db import OperationalError, connection
from django.template import Context, Template
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from inspection import jobs, uploads
from inspection.models import Analysis, Report, State, Video
from inspection.summary import summary_of
from ml.errors import InputError
from soffit import addresses
from soffit.accounts import first_admin
from soffit.accounts.models import User
from soffit.operations.models import Worker
from tests.access import is_sent_to_sign_in, route_names
from tests.pictures import cracked

FOR_ADMINISTRATORS = {"status": "get", "retry-jobs": "post", "api-status": "get", "api-retry": "post"}
LONG_AGO = timezone.now() - timedelta(minutes=5)


@pytest.fixture
def root(cast, as_user):
    return as_user(User.objects.create_superuser("root"))


@pytest.fixture
def crashed(upload):
    photo = upload(name="<b>pier.jpg")
    Analysis.objects.update(state=State.RUNNING, attempts=jobs.MAX_ATTEMPTS, heartbeat_at=LONG_AGO)
    jobs.sweep(Analysis)
    return photo


def test_every_route_is_listed():
    assert route_names("soffit.operations.urls") == {*FOR_ADMINISTRATORS, "health", "metrics"}


def test_only_the_installations_administrators_see_it(cast, as_user, root):
    for name, method in FOR_ADMINISTRATORS.items():
        assert is_sent_to_sign_in(getattr(as_user(None), method)(reverse(name)))
        for user in (cast.outsider, cast.viewer, cast.inspector, cast.engineer, cast.admin):
            assert getattr(as_user(user), method)(reverse(name)).status_code == 403
        answer = getattr(root, method)(reverse(name))
        assert answer.status_code == 200 or answer.url == "/status/"


def test_metrics_need_their_token(crashed, upload, as_user, root, settings):
    def get(client, token):
        return client.get("/metrics", headers={"Authorization": f"Bearer {token}", "Host": "10.0.0.7"})

    assert get(as_user(None), "").status_code == 401
    settings.METRICS_TOKEN = "s3cret"
    assert [get(each, "wrong").status_code for each in (as_user(None), root)] == [401, 401]
    upload(cracked(seed=1))
    root.get("/status/")
    families = text_string_to_metric_families(get(as_user(None), "s3cret").text)
    found = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert found["soffit_jobs_failed", "analysis"] == 1
    assert found["soffit_jobs_waiting", "analysis"] == 2  # The photo, and the structure's comparing.
    assert found["soffit_workers", "analysis"] == 0
    assert found["soffit_service_up", "broker"] == 1
    assert found["soffit_request_seconds_count", "status", "200"] >= 1


def test_failures_are_listed_and_tried_again(cast, crashed, root, work):
    given_up = {"state": State.FAILED, "attempts": 1, "heartbeat_at": timezone.now()}
    report = Report.objects.create(survey=cast.survey, content={}, reason="No font.", **given_up)
    Video.objects.create(survey=cast.survey, name="half.mp4", size=9, state=State.FAILED)
    listed = root.get("/api/v1/status/").data["failures"]
    assert [(each["kind"], each["id"]) for each in listed] == [
        ("inspection.report", report.pk),
        ("inspection.analysis", crashed.analysis_id),
    ]
    page = root.get("/status/").text
    assert "&lt;b&gt;pier.jpg" in page and "worker stopped" in page and crashed.get_absolute_url() in page

    one = {"kind": "inspection.analysis", "id": crashed.analysis_id}
    assert "Queued 1 job again." in root.post("/status/retry/", one, follow=True).text
    assert root.post("/api/v1/status/retry/", one).data == {"queued": 0, "refusals": []}
    work()
    assert summary_of(cast.survey).findings == 1
    assert root.post("/api/v1/status/retry/").data["queued"] == 1
    assert Report.objects.values_list("state", "attempts").get() == (State.QUEUED, 0)
    assert Video.objects.get().state == State.FAILED
    for wrong in ({"id": 1}, {"kind": "accounts.user"}, one | {"id": 2**70}):
        assert root.post("/api/v1/status/retry/", wrong).status_code == 400
        assert root.post("/status/retry/", wrong).status_code == 400


def test_a_survey_says_when_no_worker_is_alive(cast, upload, inspector, root, work):
    def says_so():
        return "No worker is running" in inspector.get(cast.survey.get_absolute_url()).text

    upload()
    Worker(name="a:1", queues=["reports"], jobs=1).report()
    assert says_so() and "No worker</span>" in root.get("/status/").text
    Worker(name="b:1", queues=["analysis"], jobs=1).report()
    assert not says_so()
    assert not Template("{% load operations %}{% no_worker 'reports' %}").render(Context()).strip()
    Worker.objects.update(seen_at=LONG_AGO)
    assert says_so() and "Silent since" in root.get("/status/").text
    work()
    assert not says_so()


def test_an_outage_asks_the_client_to_try_again(cast, inspector, monkeypatch):
    def failing(error):
        def fail(*_):
            raise error

        return fail

    def send():
        return inspector.post("/api/v1/photos/", {"survey": cast.survey.pk, "file": ContentFile(b"a", "a")})

    inspector.raise_request_exception = False
    monkeypatch.setattr(uploads, "store", failing(OSError(errno.ENOSPC, "No space left on device")))
    answer = send()
    assert (answer.status_code, answer["Retry-After"]) == (503, "5") and "full" in answer.json()["detail"]
    monkeypatch.setattr(uploads, "store", failing(ZeroDivisionError()))
    assert send().status_code == 500
    monkeypatch.setattr(SessionStore, "load", failing(OperationalError("connection refused")))
    page = inspector.get("/")
    assert page.status_code == 503 and "Not available just now" in page.text


def test_a_failed_request_is_logged_without_its_key(db, client, monkeypatch, caplog):
    monkeypatch.setattr(first_admin, "opens_setup", lambda key: 1 / 0)
    client.raise_request_exception = False
    assert client.get("/setup/hunter2/").status_code == 500
    (record,) = [each for each in caplog.records if each.name == "django.request"]
    assert "/setup/<" in record.getMessage() and "hunter2" not in repr(vars(record))


def test_health_needs_the_database_but_no_known_host(db, client, monkeypatch):
    def refuse():
        raise OperationalError

    assert client.get("/healthz", headers={"Host": "10.0.0.7"}).json() == {"status": "ok"}
    with monkeypatch.context() as patch:
        patch.setattr(connection, "cursor", refuse)
        assert client.get("/healthz").status_code == 503


@pytest.mark.parametrize(
    ("read", "url", "advice"),
    [
        (lambda url: addresses.database(url, Path()), "mysql://u:hunter2@db/soffit", "postgres://user"),
        (lambda url: addresses.database(url, Path()), "postgres://u:hunter2/x@db/soffit", "percent-encode"),
        (addresses.broker_options, "localhost:6379", "redis://host"),
        (addresses.storage, "https://s3.example.org/bucket", "s3://bucket"),
        (addresses.storage, "s3://key:hunter2@bucket", "AWS_SECRET_ACCESS_KEY"),
        (addresses.storage, "s3://", "s3://bucket"),
        (addresses.storage, "file:///no/such/folder", "no existing folder"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(read, url, advice):
    with pytest.raises(InputError, match=advice) as raised:
        read(url)
    assert "hunter2" not in str(raised.value)
