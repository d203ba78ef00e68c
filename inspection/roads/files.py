"""Taking a drive's files part by part, so that an interrupted upload loses one part at most."""

from django.core.files import File

from inspection.roads.models import RoadFile, RoadRun
from inspection.uploads import sha256_of
from inspection.videos import parts
from ml.errors import InputError
from ml.video.containers import check_container, role_of

MAX_FILES = 20_000


def announce(run: RoadRun, name: str, size: int, sha256: str) -> RoadFile:
    """Its `received` says what to send next. Announcing a file that was removed brings it back."""
    parts.check_size(size)
    key, new = {"run": run, "sha256": sha256, "size": size}, {"name": name, "role": role_of(name)}
    if not RoadFile.objects.filter(**key).exists() and run.files.count() >= MAX_FILES:
        raise InputError(f"A drive may have up to {MAX_FILES:,} files. Start another for the rest.")
    file, _ = RoadFile.objects.get_or_create(**key, defaults=new)
    if file.archived_at or (file.problem and file.name != name):
        RoadFile.objects.filter(pk=file.pk).update(
            archived_at=None, start_s=None, facts=None, problem="", **new
        )
        file.refresh_from_db()
    return file


def add_part(file: RoadFile, offset: int, content: bytes) -> None:
    """A part that has arrived before is ignored."""
    if not parts.is_next(file, offset, content):
        return
    row = RoadFile.objects.filter(pk=file.pk, received=offset)
    if file.role == "video" and not offset:
        try:
            check_container(content[:12])
        except InputError as error:
            row.update(problem=str(error))
            raise
    parts.store(file, offset, content)
    row.update(received=offset + len(content), problem="")
    file.refresh_from_db()


def add_file(run: RoadRun, upload: "File[bytes]") -> RoadFile:
    """All of it at once."""
    file = announce(run, upload.name or "file", upload.size, sha256_of(upload))
    for offset, content in parts.remaining(file, upload):
        add_part(file, offset, content)
    return file
