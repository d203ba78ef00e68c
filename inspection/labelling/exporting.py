"""Reviewed photos and their findings as a COCO or Labelme zip, made as it is sent."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import Any, TypeAlias
from zipfile import ZIP_DEFLATED

from django.core.files.storage import default_storage
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from zipstream import ZipStream

from assets.models import Portfolio
from inspection.labelling.reviewed import Reviewed, reviewed, reviewed_photos
from inspection.models import Finding, Photo, Survey
from inspection.pictures import decoding_slots, original_name
from ml.errors import InputError
from ml.kinds import Kind

Pictured: TypeAlias = Iterator[tuple[Reviewed, str, bytes]]  # With the photo's name and content in the zip.
Members: TypeAlias = Iterator[tuple[str, bytes | Iterator[bytes]]]

FORMATS = ("coco", "labelme")
NOTHING = "There are no labels to export yet. A photo needs each of its findings accepted or rejected."


def download(within: Portfolio | Survey, format: str) -> StreamingHttpResponse:
    title = f"{within.structure.reference} {within.date}" if isinstance(within, Survey) else within.name
    disposition = content_disposition_header(True, f"{_slug(f'{title} {format}')}.zip")
    return StreamingHttpResponse(
        zipped(within, format), content_type="application/zip", headers={"Content-Disposition": disposition}
    )


def zipped(
    within: Portfolio | Survey, format: str, on_skip: Callable[[str], None] = lambda reason: None
) -> Iterator[bytes]:
    """Refuses at once if there is nothing to send. A photo that cannot be read is listed in `skipped.txt`."""
    if not reviewed_photos(within).exists():
        raise InputError(NOTHING)
    skipped: list[str] = []

    def pictured() -> Pictured:
        for each in reviewed(within):
            try:
                name, content = _picture(each.photo)
            except InputError as error:
                skipped.append(f"{each.photo} (photo {each.photo.pk}): {error}")
                on_skip(skipped[-1])
            else:
                yield each, name, content

    def chunks() -> Iterator[bytes]:
        stream = ZipStream()
        for name, content in (_coco if format == "coco" else _labelme)(pictured()):
            stream.add(content, name, compress_type=ZIP_DEFLATED if name.endswith(".json") else None)
            yield from stream.all_files()
        if skipped:
            stream.add("\n".join(skipped) + "\n", "skipped.txt")
        yield from stream.finalize()

    return chunks()


def _picture(photo: Photo) -> tuple[str, bytes]:
    from ml.labels.writing import plain_photo

    try:
        with default_storage.open(original_name(photo.sha256)) as file, decoding_slots:
            content, suffix = plain_photo(file.read())
    except FileNotFoundError as error:
        raise InputError("The stored photo is missing. Upload it again.") from error
    stem = photo.name.rpartition(".")[0] or photo.name
    title = f"{photo.survey.structure.reference[:20]} {photo.survey.date} {stem[:30]} {photo.pk}"
    return _slug(title) + suffix, content


def _labelme(photos: Pictured) -> Members:
    from ml.labels.writing import labelme_file

    for each, name, content in photos:
        findings = [(_kind(finding), finding.outline, finding.defect.label) for finding in each.kept]
        labels = labelme_file(name, (each.photo.width, each.photo.height), each.kinds, findings)
        yield name, content
        yield f"{name.rpartition('.')[0]}.json", _json(labels)


def _coco(photos: Pictured) -> Members:
    from ml.labels.writing import COCO_CATEGORIES, coco_annotation

    images = []
    with TemporaryFile() as annotations:  # A portfolio's outlines may not fit in memory.
        for each, name, content in photos:
            photo = each.photo
            images.append(
                {
                    "id": photo.pk,
                    "file_name": name,
                    "width": photo.width,
                    "height": photo.height,
                    "structure": photo.survey.structure.reference,
                    "labelled_classes": [kind.slug for kind in sorted(each.kinds)],
                }
            )
            for finding in each.kept:
                shape = coco_annotation(_kind(finding), finding.outline, (photo.width, photo.height))
                annotations.write(b"," if annotations.tell() else b"")
                annotations.write(_json({"id": finding.pk, "image_id": photo.pk, **shape}))
            yield f"images/{name}", content

        def whole() -> Iterator[bytes]:
            info = {"description": "Reviewed findings, exported from Soffit"}
            head = {"info": info, "licenses": [], "categories": COCO_CATEGORIES, "images": images}
            yield _json(head).removesuffix(b"}") + b',"annotations":['
            annotations.seek(0)
            yield from iter(partial(annotations.read, 1 << 16), b"")
            yield b"]}"

        yield "annotations/instances_default.json", whole()


def _kind(finding: Finding) -> Kind:
    return Kind[finding.kind.upper()]


def _json(content: dict[str, Any]) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()


def _slug(title: str) -> str:
    return slugify(title.replace("/", " "), allow_unicode=True)
