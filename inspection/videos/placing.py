"""Giving a video's frames their positions and times, whether the track arrives before it or after."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePath
from typing import Any

from django.core.files import File

from inspection.history import editing, log
from inspection.models import Photo, Survey, Track, Video
from inspection.uploads import forget_beginnings, listed_if_refused, sha256_of
from ml.errors import InputError
from ml.video.tracks import Fix, fix_at, read_srt

MAX_BYTES = 64 * 2**20
FIXES_PER_S = 5  # Some drones write sixty.


def add_track(survey: Survey, file: "File[bytes]", user: Any) -> tuple[Track, bool]:
    """An unreadable file raises `InputError`, and stays listed on the survey with the reason."""
    with listed_if_refused(survey, file, user):
        fixes = read_track(file)
    points = [next(alike) for _, alike in groupby(fixes[:-1], lambda fix: int(fix.time_s * FIXES_PER_S))]
    details = {"points": [*points, fixes[-1]], "duration_s": fixes[-1].time_s}
    key = {"survey": survey, "name": file.name or "track", "sha256": sha256_of(file)}
    with editing(survey):
        forget_beginnings(survey, file)
        track, added = Track.objects.get_or_create(**key, defaults=details)
        if added:
            pair_tracks(survey)
            log(survey, user, f"Added the track {track}.")
    return track, added


def read_track(file: "File[bytes]") -> list[Fix]:
    if file.size > MAX_BYTES:
        raise InputError(f"The subtitle file is over the limit of {MAX_BYTES // 2**20} MiB.")
    file.seek(0)
    return read_srt(file.read().decode("utf-8-sig", errors="replace"))


def pair_tracks(survey: Survey) -> None:
    """By name and, since cameras reuse names, then by the nearest length. Call inside `editing`."""
    videos = list(Video.objects.filter(survey=survey, archived_at=None).defer("bookmark"))
    tracks = list(Track.objects.filter(survey=survey).defer("points"))
    pairs = [(video, track) for video in videos for track in tracks if _stem(video.name) == _stem(track.name)]
    chosen: dict[Video, int] = {}
    for video, track in sorted(pairs, key=lambda pair: _misfit(*pair)):
        if video not in chosen and track.pk not in chosen.values():
            chosen[video] = track.pk
    changed = [video for video in videos if video.track_id != chosen.get(video)]
    for video in changed:
        Video.objects.filter(track=chosen.get(video, 0)).update(track=None)
        Video.objects.filter(pk=video.pk).update(track=chosen.get(video))
        place(video, video.frames.all())


def place(video: Video, frames: Iterable[Photo]) -> None:
    """Call inside `editing`."""
    track = Track.objects.filter(video=video).first()
    fixes = track.fixes if track else []
    for frame in frames:
        _, frame.latitude, frame.longitude, frame.taken_at = fix_at(fixes, frame.video_time_s or 0)
        frame.save(update_fields=["latitude", "longitude", "taken_at"])


def _misfit(video: Video, track: Track) -> tuple[int, int, int]:
    return round(abs((video.duration_s or 0) - track.duration_s)), -video.pk, -track.pk


def _stem(name: str) -> str:
    return PurePath(name).stem.casefold()
