"""Taking a video into a survey, part by part, so that an interrupted upload loses one part at most."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from inspection import jobs
from inspection.calibrating import calibrate_each
from inspection.history import editing, log, require_open
from inspection.models import State, Survey, Video
from inspection.uploads import sha256_of
from inspection.videos import parts
from inspection.videos.placing import pair_tracks
from ml.errors import InputError
from ml.scale import Scale
from ml.video.containers import check_container

UNFINISHED = "Not all of it has arrived. Upload it again: only the rest is sent."


def announce(
    survey: Survey, name: str, size: int, sha256: str, user: Any, scale: Scale | None = None
) -> tuple[Video, bool]:
    """Its `received` says what to send next; False with it means that nothing is missing.

    Announcing it again retries a video that failed, and brings back frames that were removed.
    """
    new = {"name": name, "uploaded_by": user, "state": State.FAILED, "reason": UNFINISHED}
    with editing(survey):
        video, _ = Video.objects.get_or_create(survey=survey, sha256=sha256, size=size, defaults=new)
        if scale:
            video.mm_per_px = video.mm_per_px or scale.mm_per_px
            if bare := list(video.frames.filter(calibration=None)):
                calibrate_each(dict.fromkeys(bare, scale), user)
                log(survey, user, f"Set the scale of the frames of {video} to {bare[0].calibration}.")
        video.archived_at = None
        video.save(update_fields=["mm_per_px", "archived_at"])
        if restored := video.frames.exclude(archived_at=None).update(archived_at=None):
            log(survey, user, f"Restored {restored} of the frames of {video}.")
        if size and video.is_whole and video.state == State.FAILED:
            _queue(video)
    with _noting_refusal(video):
        parts.check_size(video.size)
    return video, not video.is_whole


def add_part(video: Video, offset: int, content: bytes, user: Any) -> None:
    """A part that has arrived before is ignored."""
    if not parts.is_next(video, offset, content):
        return
    require_open(video.survey)
    row = Video.objects.filter(pk=video.pk, received=offset, archived_at=None)
    with _noting_refusal(video):
        parts.check_size(video.size)
        if not offset:
            check_container(content[:12])
    parts.store(video, offset, content)
    if offset + len(content) < video.size:
        row.update(received=offset + len(content), reason=UNFINISHED)
    else:
        with editing(video.survey):
            if row.update(received=video.size):
                _queue(video)
                pair_tracks(video.survey)
                log(video.survey, user, f"Added the video {video}.")
    video.refresh_from_db()


def add_video(
    survey: Survey, file: "File[bytes]", user: Any, scale: Scale | None = None
) -> tuple[Video, bool]:
    """All of it at once."""
    video, added = announce(survey, file.name or "video", file.size, sha256_of(file), user, scale)
    for offset, content in parts.remaining(video, file):
        add_part(video, offset, content, user)
    return video, added


def dismiss(video: Video, user: Any) -> None:
    """Stops the worker. The frames that it has taken stay."""
    with editing(video.survey):
        row = Video.objects.filter(pk=video.pk)
        row.update(archived_at=timezone.now())
        if row.exclude(state=State.DONE).update(state=State.FAILED, reason=UNFINISHED, received=0):
            transaction.on_commit(lambda: parts.delete(video))
        log(video.survey, user, f"Dismissed the video {video}.")


@contextmanager
def _noting_refusal(video: Video) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        Video.objects.filter(pk=video.pk).update(reason=str(error))
        raise


def _queue(video: Video) -> None:
    video.state, video.reason, video.attempts, video.nudged_at = State.QUEUED, "", 0, timezone.now()
    video.save(update_fields=["state", "reason", "attempts", "nudged_at"])
    jobs.nudge(video)
