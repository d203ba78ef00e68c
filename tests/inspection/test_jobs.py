import errno
from datetime import timedelta

import pytest
from django.db import DatabaseError, OperationalError, connection, transaction
from django.utils import timezone

from inspection import analysing, jobs, tasks
from inspection.models import Analysis, Finding, State
from inspection.outages import StorageUnavailable, is_outage
from inspection.summary import summary_of
from tests.pictures import cracked

LONG_AGO = timezone.now() - timedelta(hours=1)


def test_a_repeated_message_doubles_nothing(upload):
    analysis = upload().analysis_id
    tasks.analyse_photo(analysis)
    tasks.analyse_photo(analysis)
    assert Finding.objects.count() == 1


def test_a_worker_that_was_given_up_for_lost_records_nothing(upload, work):
    upload()
    Analysis.objects.update(state=State.RUNNING, attempts=1, heartbeat_at=LONG_AGO)
    overdue = Analysis.objects.get()
    jobs.sweep(Analysis)
    work()
    analysing.analyse(overdue)
    assert Finding.objects.count() == 1


def test_a_photo_that_keeps_killing_workers_fails_and_can_be_tried_again(cast, upload, work, inspector):
    photo = upload()
    Analysis.objects.update(state=State.RUNNING, attempts=jobs.MAX_ATTEMPTS, heartbeat_at=LONG_AGO)
    jobs.sweep(Analysis)
    assert "worker stopped" in inspector.get(f"/api/v1/photos/{photo.pk}/").data["reason"]
    assert inspector.post(f"/api/v1/photos/{photo.pk}/retry/").status_code == 200
    work()
    assert Finding.objects.count() == 1
    assert inspector.post(f"/api/v1/photos/{photo.pk}/retry/").status_code == 400


def test_an_unexpected_error_is_retried_and_then_reported(upload, work, monkeypatch):
    upload()
    monkeypatch.setattr(analysing, "load_analyser", lambda: 1 / 0)
    for _ in range(jobs.MAX_ATTEMPTS):
        assert Analysis.objects.get().state == State.QUEUED
        work()
    assert Analysis.objects.get().state == State.FAILED
    assert "ZeroDivisionError" in Analysis.objects.get().reason


def test_a_survey_is_stalled_only_while_no_worker_is_busy(cast, upload):
    busy, _ = upload(), upload(cracked(seed=1))
    Analysis.objects.update(nudged_at=LONG_AGO, created_at=LONG_AGO)
    Analysis.objects.filter(photo=busy).update(state=State.RUNNING, heartbeat_at=timezone.now())
    assert not summary_of(cast.survey).stalled
    Analysis.objects.filter(photo=busy).update(state=State.DONE, heartbeat_at=LONG_AGO)
    assert summary_of(cast.survey).stalled


@pytest.mark.parametrize(
    "outage", [OSError(errno.ENOSPC, "No space left"), OperationalError("closed"), StorageUnavailable("503")]
)
def test_an_outage_uses_up_no_attempt(upload, monkeypatch, outage):
    def work(job):
        raise outage

    monkeypatch.setattr(jobs, "OUTAGE_PAUSE_S", 0)
    analysis = upload().analysis_id
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        jobs.run(Analysis, analysis, work)
    assert Analysis.objects.values_list("state", "attempts").get() == (State.QUEUED, 0)


def test_a_mistaken_query_is_no_outage(db):
    with pytest.raises(DatabaseError) as raised, transaction.atomic():
        connection.cursor().execute("SELECT * FROM no_such_table")
    assert not is_outage(raised.value)


def test_a_worker_that_is_stopped_gives_its_job_back_and_records_nothing_more(upload):
    def work(job):
        jobs.give_back_all()
        analysing.analyse(job)

    jobs.run(Analysis, upload().analysis_id, work)
    assert Analysis.objects.values_list("state", "attempts").get() == (State.QUEUED, 0)
    assert not Finding.objects.exists()
