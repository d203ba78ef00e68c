"""The worker's part: taking a video's frames as photos. It works in turns, so that other jobs go between."""

import time
from functools import partial
from pathlib import PurePath

from django.core.files.base import ContentFile

from inspection import jobs, pictures
from inspection.history import editing, log
from inspection.models import Photo, Video
from inspection.uploads import enter, store
from inspection.videos import parts
from inspection.videos.placing import pair_tracks, place
from ml.arrays import Rgb
from ml.errors import InputError
from ml.photo import read_photo, to_jpeg
from ml.scale.sources import given
from ml.video.picking import Picker
from ml.video.reading import Frame, open_clip

MAX_FRAMES = 2000
TURN_S = 10


def take_frames(video: Video) -> None:
    if not video.bookmark:
        _check_content(video)
    try:
        _take_turn(video)
    except InputError:
        _check_content(video)  # The fault may be in the stored copy.
        raise


def _take_turn(video: Video) -> None:
    picker = Picker(partial(_recall, video), video.bookmark)
    with parts.open_whole(video) as stream, open_clip(stream) as clip:
        if video.duration_s != clip.duration_s:
            with editing(video.survey):
                jobs.note(video, duration_s=clip.duration_s)
                pair_tracks(video.survey)
        ends_at = time.monotonic() + TURN_S
        for frame in picker.pick(clip.frames(picker.start_s)):
            if not _keep(video, frame, picker):
                return
            if time.monotonic() > ends_at:
                jobs.pause(video)
                return
    with editing(video.survey):
        if not jobs.finish(video, bookmark=None):
            return
        log(video.survey, None, f"Took {video.frames.count()} of the frames of {video} as photos.")
    parts.delete(video)


def _keep(video: Video, frame: Frame, picker: Picker) -> bool:
    """False when the job is no longer this worker's. A frame and its bookmark are saved together."""
    if video.frames.count() >= MAX_FRAMES:
        raise InputError(
            f"It reached the limit of {MAX_FRAMES:,} frames after {frame.time_s:.0f} seconds. "
            "Upload the rest as another video."
        )
    minutes, seconds = divmod(frame.time_s, 60)
    name = f"{PurePath(video.name).stem[:200]}_{minutes:02.0f}m{seconds:05.2f}s.jpg"
    details = store(ContentFile(to_jpeg(frame.pixels, 95), name))
    details |= {"video": video, "video_time_s": frame.time_s}
    scale = given(video.mm_per_px) if video.mm_per_px else None
    with editing(video.survey):
        if not jobs.note(video, bookmark=picker.bookmark, read_s=frame.time_s):
            return False
        photo, _ = enter(video.survey, details, video.uploaded_by, scale)
        if photo.video_id == video.pk:
            place(video, [photo])
    return True


def _recall(video: Video, time_s: float) -> Rgb | None:
    photo = Photo.objects.filter(video=video, video_time_s=time_s).first()
    if photo is None:  # The survey had those very pixels from another video.
        return None
    with pictures.open_copy(photo, "thumbnail") as file:
        return read_photo(file).pixels


def _check_content(video: Video) -> None:
    if not parts.is_intact(video):
        jobs.note(video, received=0)
        raise InputError(parts.DIFFERS)
