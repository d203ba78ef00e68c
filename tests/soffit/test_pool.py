"""Which jobs a worker starts, and in what order. Here a job ends when the test says so."""

from concurrent.futures import Future
from datetime import timedelta

import pytest
from django.utils import timezone

from inspection import jobs, turns
from inspection.models import Analysis, Matching, Photo, Report, State, Survey
from soffit.pool import Pool

GIB = 2**30


class Worker:
    def __init__(self, at_once, memory=8 * GIB):
        self.pool, self.in_hand = Pool(jobs.QUEUES, at_once, memory), {}
        self.pool._threads = self

    def submit(self, _, turn):
        job, future = turn.model.objects.get(pk=turn.pk), Future()
        if turn.model.objects.filter(pk=turn.pk, state=State.QUEUED).update(state=State.RUNNING):
            self.in_hand[job] = future
        else:
            future.set_result(0)
        return future

    def start(self):
        self.pool.start_what_fits()
        return set(self.in_hand)

    def finish(self, job, seconds=1, state=State.DONE):
        type(job).objects.filter(pk=job.pk).update(state=state)
        self.in_hand.pop(job).set_result(seconds)

    def do_one(self):
        (job,) = self.start()
        self.finish(job)
        return job


@pytest.fixture
def queue(cast, monkeypatch):
    """Makes a survey with photos waiting."""
    monkeypatch.setattr(turns, "_STALE_AFTER_S", 0)

    def add(count, side_px=4000, **fields):
        survey = Survey.objects.create(structure=cast.structure, date="2026-05-04")
        photos = Photo.objects.bulk_create(
            Photo(survey=survey, sha256=f"{n:064}", width=side_px, height=side_px) for n in range(count)
        )
        return Analysis.objects.bulk_create(Analysis(photo=photo, **fields) for photo in photos)

    return add


def test_a_small_survey_takes_turns_with_a_large_one_that_came_first(queue):
    large, worker = queue(200), Worker(1)
    assert [worker.do_one() for _ in range(10)] == large[:10]
    small = queue(3)
    order = [worker.do_one() for _ in range(7)]
    assert order[:6:2] == small and order[1:6:2] + order[6:] == large[10:14]


def test_so_it_does_on_many_workers(queue):
    queue(200)
    workers = [Worker(2) for _ in range(3)]
    assert len(set().union(*(worker.start() for worker in workers))) == 6
    small = queue(3)
    for worker in workers:
        worker.finish(min(worker.in_hand, key=lambda job: job.pk))
    assert set(small) < set().union(*(worker.start() for worker in workers))


def test_lines_share_time_rather_than_turns(queue):
    slow, quick, worker = queue(5), queue(30), Worker(1)
    worker.finish(*worker.start(), seconds=20.5)
    assert [worker.do_one() for _ in range(22)] == [*quick[:21], slow[1]]


def test_a_report_starts_while_every_thread_has_a_photo(cast, queue):
    photos, worker = queue(10), Worker(2)
    assert worker.start() == set(photos[:2])
    report = Report.objects.create(survey=cast.survey, content={})
    assert worker.start() == {*photos[:2], report}


def test_comparing_waits_for_a_structures_photos_but_not_for_ever(cast, queue):
    photos, worker = queue(10), Worker(1)
    matching = Matching.objects.create(structure=cast.structure)
    assert [worker.do_one() for _ in range(3)] == photos[:3]
    Matching.objects.update(nudged_at=timezone.now() - timedelta(minutes=1))
    assert worker.do_one() == matching


def test_jobs_that_were_in_hand_at_a_crash_are_tried_one_at_a_time(cast, queue):
    suspects, worker = queue(2, attempts=1), Worker(4)
    report = Report.objects.create(survey=cast.survey, content={}, attempts=1)
    assert worker.start() == {suspects[0]}
    others = queue(2)
    assert worker.start() == {suspects[0]}
    worker.finish(suspects[0])
    started = []
    while Analysis.objects.filter(state=State.QUEUED).exists() or worker.in_hand:
        started.append(worker.start())
        for job in list(worker.in_hand):
            worker.finish(job)
    assert {suspects[1]} in started
    assert set().union(*started) == {suspects[1], report, *others}


def test_large_photos_wait_for_memory_and_the_largest_runs_by_itself(queue):
    large, worker = queue(3, side_px=10_000), Worker(8, memory=2.5 * GIB)
    assert worker.start() == set(large[:2])
    (huge,) = queue(1, side_px=20_000)
    worker.finish(large[0])
    assert worker.start() == {large[1]}
    worker.finish(large[1])
    assert worker.start() == {huge}
