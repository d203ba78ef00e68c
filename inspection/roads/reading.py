"""The worker's part: reading a drive. It works in turns, so that photos are analysed in between."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial

from django.db import transaction
from django.db.models import F, Q

from inspection import jobs
from inspection.learning.loading import chosen_folders, load_classifier
from inspection.learning.models import Task
from inspection.roads import pictures, rating
from inspection.roads.models import Frame, RoadFile, RoadRun
from inspection.videos import parts
from ml.errors import InputError
from ml.pavement.choosing import Progress
from ml.pavement.planning import Plan, plan_drive
from ml.pavement.reading import Reader, Seen
from ml.pavement.sources import Source, read_source, read_track
from ml.pavement.stops import suggest_offset

TURN_S = 8


def read(run: RoadRun) -> None:
    ends_at = time.monotonic() + TURN_S
    if not run.plan and not (_describe(run, ends_at) and _plan(run)):
        jobs.pause(run)
        return
    plan, left = Plan(**run.plan), run.bookmark["files"]
    classifier = load_classifier(*chosen_folders(run.structure.portfolio_id, [Task.PAVEMENT]))
    if run.bookmark.get("model", classifier.version) != classifier.version:
        _begin_again(run)
        return
    reader = Reader(classifier, plan, run.area, run.spacing_m, Progress(**run.bookmark["progress"]))
    while left:
        file, frames, is_over = RoadFile.objects.get(pk=left[0]), [], True
        with _noting_problem(file), closing(_frames_of(file, reader)) as coming:
            for seen in coming:
                if seen:
                    frames.append(_frame(run, file, seen))
                if file.role == "video" and time.monotonic() > ends_at:
                    is_over = False
                    break
        share = ((file.start_s or 0) + reader.progress.at_s) / max(plan.duration_s, 1)
        if is_over:
            left, reader.progress.at_s = left[1:], 0
        with _holding(run) as is_held:
            if not is_held:
                return
            bookmark = {"files": left, "progress": asdict(reader.progress), "model": classifier.version}
            jobs.note(run, bookmark=bookmark, read_share=min(share, 1))
            _keep(run, frames, Q(file=file) & (Q() if is_over else Q(file_time_s__lt=reader.progress.at_s)))
        if left and time.monotonic() > ends_at:
            jobs.pause(run)
            return
    _finish(run, plan, reader.progress, classifier.version)


def _begin_again(run: RoadRun) -> None:
    """Another model was chosen between two turns, and a drive names only one."""
    with _holding(run) as is_held:
        if is_held:
            jobs.note(run, plan={}, bookmark={}, read_share=0, reading=run.reading + 1)
    jobs.pause(run)


@contextmanager
def _holding(run: RoadRun) -> Iterator[bool]:
    """False when the job is no longer this worker's, or the drive has been changed since it began."""
    with rating.locked(run.structure_id):
        yield RoadRun.objects.filter(pk=run.pk, reading=run.reading).exists() and jobs.note(run)


@contextmanager
def _noting_problem(file: RoadFile) -> Iterator[None]:
    """One bad file does not stop the rest."""
    try:
        yield
    except InputError as error:
        RoadFile.objects.filter(pk=file.pk).update(problem=str(error))


def _arrived(run: RoadRun) -> list[RoadFile]:
    return list(RoadFile.objects.filter(run=run, archived_at=None, received=F("size")))


def _describe(run: RoadRun, ends_at: float) -> bool:
    """False when the turn ran out first."""
    for file in _arrived(run):
        if file.facts is not None or file.problem:
            continue
        with _noting_problem(file), parts.open_whole(file) as stream:
            if not parts.is_intact(file):
                RoadFile.objects.filter(pk=file.pk).update(received=0)
                raise InputError(parts.DIFFERS)
            facts = {} if file.role == "track" else asdict(read_source(file.name, stream))
            RoadFile.objects.filter(pk=file.pk).update(facts=facts)
        if time.monotonic() > ends_at:
            return False
    return True


def _plan(run: RoadRun) -> bool:
    RoadFile.objects.filter(run=run, facts__isnull=False).update(problem="")
    files, tracks = [file for file in _arrived(run) if file.facts is not None], []
    for file in files:
        if file.role == "track":
            with _noting_problem(file), parts.open_whole(file) as stream:
                tracks.append(read_track(file.name, stream))
            file.start_s = 0
    footage = [file for file in files if file.role != "track"]
    plan = plan_drive([Source(**(file.facts or {})) for file in footage], tracks, run.offset_s, run.steady)
    for file, start_s in zip(footage, plan.starts_s, strict=True):
        file.start_s = start_s
    run.plan = asdict(plan)
    run.bookmark = {
        "files": [file.pk for file in sorted(footage, key=lambda each: each.start_s or 0)],
        "progress": {},
    }
    with _holding(run) as is_held:
        if is_held:
            RoadFile.objects.bulk_create(
                files, update_conflicts=True, unique_fields=["pk"], update_fields=["start_s"]
            )
            jobs.note(run, plan=run.plan, bookmark=run.bookmark)
    return is_held


def _frames_of(file: RoadFile, reader: Reader) -> Generator[Seen | None, None, None]:
    pinned_s = list(file.frames.filter(is_decided=True).values_list("file_time_s", flat=True))
    with parts.open_whole(file) as stream:
        if file.role == "video":
            yield from reader.video(stream, file.start_s or 0, pinned_s)
        else:
            yield reader.picture(stream, file.start_s or 0, is_pinned=bool(pinned_s))


def _frame(run: RoadRun, file: RoadFile, seen: Seen) -> Frame:
    frame = Frame(
        run=run,
        file=file,
        file_time_s=seen.time_s,
        time_s=(file.start_s or 0) + seen.time_s,
        reading=run.reading,
        corners=seen.area.corners,
        found=seen.kind or "",
        confidence=seen.confidence,
        problem=seen.problem,
        cracks=seen.cracks,
    )
    pictures.store(frame, seen.pixels, seen.area)
    return frame


def _keep(run: RoadRun, frames: list[Frame], passed: Q) -> None:
    """They take the place of an earlier reading's frames, unless a person has said something of those."""
    key = ["file", "file_time_s"]
    Frame.objects.bulk_create(frames, update_conflicts=True, unique_fields=key, update_fields=Frame.FOUND)
    stale = Frame.objects.filter(passed, run=run, is_decided=False).exclude(reading=run.reading)
    transaction.on_commit(partial(pictures.delete, list(stale.only("run", "file", "file_time_s"))))
    stale.delete()


def _finish(run: RoadRun, plan: Plan, progress: Progress, model: str) -> None:
    outcome = {
        "model": model,
        "positions_from": plan.basis,
        "filmed_on": plan.day,
        "is_timed": plan.is_timed,
        "offset_s": round(plan.offset_s, 2) if plan.basis == "track" else None,
        "suggested_offset_s": suggest_offset(plan, progress.stood_s),
        "track_length_m": plan.journey and round(plan.journey.length_m, 1),
        "repeats": progress.repeats,
        "unusable": progress.unusable,
        "problems": plan.problems,
    }
    with rating.changing(run.structure_id) as road, _holding(run) as is_held:
        if is_held:
            _keep(run, [], Q())
            jobs.finish(run, bookmark={}, read_share=1, outcome=outcome)
            rating.place_all(road, run)
