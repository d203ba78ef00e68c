"""The stored files that the database refers to. It may be an earlier release's database."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import FileField

from inspection.models import State
from inspection.pictures import original_name
from inspection.roads import pictures as frames
from inspection.videos import parts
from soffit.backups.schema import Schema


class Reference(NamedTuple):
    name: str
    owner: str  # As people would look for it.
    sha256: str = ""


def lasting(schema: Schema) -> Iterator[Reference]:
    """Files that Soffit never deletes."""
    for name, table in schema.tables.items():
        if name != "assets_registerupload":
            yield from _of_file_fields(table)
    for picture in _rows(schema, "rebar_picture", "name", "sha256", "width"):
        if picture.width:
            yield Reference(original_name(picture.sha256), owner(picture), picture.sha256)
    for portfolio in _rows(schema, "assets_portfolio", "name", "logo"):
        if portfolio.logo:
            yield Reference(portfolio.logo, f"the logo of {owner(portfolio)}")


def fleeting(schema: Schema) -> Iterator[Reference]:
    """Files that go once they have been read or replaced, which may happen while a backup is made."""
    for upload in _rows(schema, "assets_registerupload", "name", "file"):
        yield Reference(upload.file.name, owner(upload))
    for file in in_parts(schema):
        yield from (Reference(name, owner(file)) for name in part_names(file))
    for frame in _rows(schema, "roads_frame", "run", "file", "file_time_s"):
        for view in frames.VIEWS:
            yield Reference(frames.view_name(frame, view), owner(frame))


def in_parts(schema: Schema) -> Iterator[Any]:
    fields = ("name", "sha256", "size", "received")
    yield from (
        each for each in _rows(schema, "inspection_video", *fields, "state") if each.state != State.DONE
    )
    yield from _rows(schema, "roads_roadfile", *fields)


def part_names(file: parts.Parted) -> list[str]:
    return [parts.part_name(file, offset) for offset in range(0, file.received, parts.PART_BYTES)]


def _of_file_fields(table: Any) -> Iterator[Reference]:
    names = {field.name for field in table._meta.local_concrete_fields}
    files = [field.name for field in table._meta.local_concrete_fields if isinstance(field, FileField)]
    also = names & ({"name", "sha256"} if len(files) == 1 else {"name"})
    for field in files:
        for row in table._base_manager.only(field, *also).order_by().iterator():
            if stored := getattr(row, field).name:
                yield Reference(stored, owner(row), row.sha256 if "sha256" in also else "")


def _rows(schema: Schema, name: str, *fields: str) -> Iterator[Any]:
    """None, before the release that added the table or those fields."""
    table = schema.tables.get(name)
    if table and {field.name for field in table._meta.fields}.issuperset(fields):
        yield from table._base_manager.only(*fields).order_by().iterator()


def owner(row: Any) -> str:
    name = getattr(row, "name", "")
    return f"{row._meta.verbose_name} {row.pk}" + (name and f" ({name!r})")
