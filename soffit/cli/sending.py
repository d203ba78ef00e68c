"""Sending one file to a survey, or as much of it as the server lacks."""

import hashlib
import os
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from typing import Any

from ml.video.containers import TRACK_SUFFIX, VIDEO_SUFFIXES
from soffit.cli.batch import say
from soffit.cli.client import Client


class Sender:
    def __init__(
        self, client: Client, survey: int, mm_per_px: float | None, advance: Callable[[int], object]
    ) -> None:
        """`advance` is told of bytes that no longer need sending."""
        self._client, self._mm_per_px, self._advance = client, mm_per_px, advance
        self._fields = {"survey": survey} | ({} if mm_per_px is None else {"mm_per_px": mm_per_px})
        self._photos = {photo["sha256"]: photo for photo in client.every("photos/", survey=survey)}
        self._tracks = {(track["name"], track["sha256"]) for track in client.every("tracks/", survey=survey)}

    def send(self, file: Path) -> bool:
        """False if the survey already had it."""
        name, size = os.fsencode(file.name).decode(errors="replace"), file.stat().st_size
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            if file.suffix.lower() in VIDEO_SUFFIXES:
                return self._video(stream, name, size, digest)
            try:
                if file.suffix.lower() == TRACK_SUFFIX:
                    return self._track(stream, name, digest)
                return self._photo(stream, name, digest)
            finally:
                self._advance(size)

    def _photo(self, stream: BufferedReader, name: str, digest: str) -> bool:
        if (photo := self._photos.get(digest)) and photo["state"] != "failed":  # Resending retries it.
            self._match_scale(name, photo)
            return False
        self._photos[digest] = self._client.post("photos/", data=self._fields, files={"file": (name, stream)})
        return True

    def _track(self, stream: BufferedReader, name: str, digest: str) -> bool:
        if (name, digest) in self._tracks:
            return False
        self._client.post("tracks/", data=self._fields, files={"file": (name, stream)})
        self._tracks.add((name, digest))
        return True

    def _video(self, stream: BufferedReader, name: str, size: int, digest: str) -> bool:
        video = self._client.post(
            "videos/", json=self._fields | {"name": name, "size": size, "sha256": digest}
        )
        self._advance(held := video["received"])
        while (offset := video["received"]) < size:
            stream.seek(offset)
            part = {"file": (name, stream.read(video["part_size"]))}
            video = self._client.post(f"videos/{video['id']}/part/", data={"offset": offset}, files=part)
            self._advance(video["received"] - offset)
        return bool(held < size)

    def _match_scale(self, name: str, photo: dict[str, Any]) -> None:
        """A photo sent earlier with no scale gets this one. A scale that it has may be a person's work."""
        if self._mm_per_px is None:
            return
        if photo["scale"] is None:
            scale = {"source": "given", "mm_per_px": self._mm_per_px}
            self._client.post(f"photos/{photo['id']}/scale/", json=scale)
        elif photo["scale"]["mm_per_px"] != self._mm_per_px:
            say(f"{name}: keeps its scale of {photo['scale']['mm_per_px']:g} mm per pixel.")
