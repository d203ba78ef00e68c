from datetime import timedelta

import pytest
from django.utils import timezone

from inspection import analysing, jobs, tasks
from inspection.models import Analysis, Finding, State
from inspection.summary import summary_of
from tests.pictures import cracked

LONG_AGO = timezone.now() - timedelta(hours=1)


@pytest.fixture
def nudged(monkeypatch):
    sent = []
    monkeypatch.setattr(jobs, "nudge", lambda job: sent.append(job.pk))
    return sent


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


def test_jobs_in_line_behind_a_busy_worker_are_not_sent_again(cast, upload, nudged):
    busy, waiting = upload(), upload(cracked(seed=1))
    nudged.clear()
    Analysis.objects.update(nudged_at=LONG_AGO, created_at=LONG_AGO)
    Analysis.objects.filter(photo=busy).update(state=State.RUNNING, heartbeat_at=timezone.now())
    jobs.sweep(Analysis)
    assert (nudged, summary_of(cast.survey).stalled) == ([], False)

    Analysis.objects.filter(photo=busy).update(state=State.DONE, heartbeat_at=LONG_AGO)
    jobs.sweep(Analysis)
    jobs.sweep(Analysis)
    assert (nudged, summary_of(cast.survey).stalled) == ([waiting.analysis_id], True)
