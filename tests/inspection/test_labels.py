import io
import json
from zipfile import ZipFile

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image

from assets.access import Role
from assets.models import Structure
from inspection.labelling.reviewed import reviewed
from inspection.models import Analysis, Defect, Finding, Photo, Survey
from inspection.uploads import add_photo
from ml.kinds import Kind
from ml.labels import labelled_in
from soffit.cli import labels, main
from tests import labelled
from tests.access import check_roles, route_names
from tests.labelled import corners
from tests.pictures import encode

HOLED = [corners(0, 0, 20, 39), corners(5, 8, 12.4, 17)]
SHAPES = {
    Kind.SPALLING: HOLED,
    Kind.CORROSION: [[[30.5, 2], [59.5, 9.2], [41, 20]], corners(50, 25, 55, 30)],
    Kind.CRACK: [[[3, 30], [57, 37]]],
}


@pytest.fixture
def add(cast):
    def photo(*verdicts, content=None, name="pier.jpg", survey=cast.survey, **analysis):
        content = content or labelled.photo() + bytes(Photo.objects.count())
        photo = add_photo(survey, ContentFile(content, name), cast.inspector, None)[0]
        done = {"state": "done", "usable": True, "looked_for": ["crack", "corrosion"]}
        Analysis.objects.filter(photo=photo).update(**done | analysis)
        for verdict, (kind, outline) in zip(verdicts, SHAPES.items(), strict=False):
            number = Defect.objects.count() + 1
            defect = Defect.objects.create(structure=survey.structure, kind=kind.slug, number=number)
            sizes = {"box": [0, 0, 1, 1], "area_px": 1, "outline": outline, "centre_lines": []}
            Finding.objects.create(photo=photo, defect=defect, kind=kind.slug, verdict=verdict, **sizes)
        return photo

    return photo


def filled(*kinds):
    mask = np.zeros((40, 60), np.uint8)
    for kind in kinds:
        cv2.fillPoly(mask, [np.round(ring).astype(np.int32) for ring in SHAPES[kind]], kind.value)
    return mask


def unzipped(response, folder):
    assert response.streaming and response["Content-Type"] == "application/zip"
    ZipFile(io.BytesIO(response.getvalue())).extractall(folder)
    return folder


def test_only_photos_whose_review_is_complete(cast, add):
    def found(within):
        return [(each.photo, len(each.kept), len(each.rejected)) for each in reviewed(within)]

    mixed, clean, unseen = add("accepted", "rejected", "unreviewed"), add("rejected"), add()
    mixed.findings.filter(verdict="unreviewed").update(archived_at=mixed.uploaded_at)
    add("accepted", "unreviewed"), add("accepted", usable=False), add("accepted", state="queued")
    Photo.objects.filter(pk=add("accepted").pk).update(is_overview=True)
    Photo.objects.filter(pk=add("accepted").pk).update(archived_at=mixed.uploaded_at)
    theirs = Structure.objects.create(portfolio=cast.other_portfolio, reference="R", latitude=1, longitude=1)
    add("accepted", survey=Survey.objects.create(structure=theirs))
    later = add("accepted", survey=Survey.objects.create(structure=cast.structure))
    assert found(cast.survey) == [(mixed, 1, 1), (clean, 0, 1)]
    Survey.objects.update(stage="signed")
    assert found(cast.portfolio) == [(mixed, 1, 1), (clean, 0, 1), (unseen, 0, 0), (later, 1, 0)]


@pytest.mark.parametrize("tool", ["coco", "labelme"])
def test_a_round_trip_gives_the_same_masks_on_photos_that_need_no_turning(
    cast, add, inspector, tmp_path, tool
):
    heic = encode(np.dstack([labelled.truth(255)] * 3), "HEIF")
    for content in (labelled.photo(), labelled.photo(6), labelled.photo(3, "PNG"), heic):
        add(*["accepted"] * 3, content=content, name="桥 <1>_mask.HEIC")
    add("rejected", name="z.jpg", content=labelled.photo(2))
    response = inspector.get(f"/api/v1/portfolios/{cast.portfolio.pk}/labels.{tool}.zip")
    clean, *marked = labelled_in(unzipped(response, tmp_path / "out"))
    assert not clean.read()[1].any() and clean.kinds == {Kind.CRACK, Kind.CORROSION}
    assert len(marked) == 4 and marked[0].image.read_bytes() == labelled.photo()
    for picture in marked:
        assert np.array_equal(picture.read()[1], filled(*SHAPES)) and picture.kinds == {*SHAPES}
        assert [(kind, len(rings)) for kind, rings in picture.instances()] == [(3, 2), (2, 2), (1, 1)]
        with Image.open(picture.image, formats=["JPEG"]) as image:
            assert image.getexif().get(0x0112, 1) == 1
            assert np.array_equal(np.asarray(image)[..., 0] > 127, labelled.truth() > 0)


@pytest.mark.filterwarnings("ignore:__array__")
def test_cocos_own_library_reads_the_same_pixels(cast, add, inspector, tmp_path):
    library = pytest.importorskip("pycocotools.coco")
    add(*["accepted"] * 3)
    unzipped(inspector.get(f"/surveys/{cast.survey.pk}/labels.coco.zip"), tmp_path)
    read = library.COCO(tmp_path / "annotations/instances_default.json")
    for annotation, kind in zip(read.anns.values(), SHAPES, strict=True):
        mask = read.annToMask(annotation)
        assert np.array_equal(mask * kind, filled(kind))
        assert (annotation["area"], *annotation["bbox"]) == (mask.sum(), *cv2.boundingRect(mask))


def test_a_lost_photo_is_listed_and_the_rest_are_sent(cast, add, inspector, tmp_path):
    default_storage.delete(add("accepted", name="lost.jpg").file.name)
    add("accepted")
    unzipped(inspector.get(f"/surveys/{cast.survey.pk}/labels.coco.zip"), tmp_path)
    assert "lost.jpg" in (tmp_path / "skipped.txt").read_text()
    assert len(json.loads((tmp_path / "annotations/instances_default.json").read_text())["images"]) == 1


def test_with_nothing_reviewed_it_says_so(cast, inspector):
    url = f"/surveys/{cast.survey.pk}/labels.coco.zip"
    assert b"no labels to export" in inspector.get(url, follow=True).content
    assert inspector.get(f"/api/v1{url}").status_code == 400
    for prefix in ("", "/api/v1"):
        assert inspector.get(prefix + url.replace("coco", "voc")).status_code == 404


def test_every_route_needs_membership(cast, add, as_user):
    add("accepted")
    for name in route_names("inspection.labelling.urls"):
        row = cast.survey if "survey" in name else cast.portfolio
        check_roles(reverse(name, args=[row.pk, "coco"]), {"get": Role.VIEWER}, vars(cast), as_user)


def test_the_command_sends_the_rest_and_fails_if_a_photo_is_lost(cast, add, monkeypatch):
    monkeypatch.setattr(labels, "start_django", lambda migrate: None)
    default_storage.delete(add("accepted", name="lost.jpg").file.name)
    add("accepted")
    result = CliRunner().invoke(main, ["export-labels", "--format", "labelme", "--portfolio", "county"])
    assert result.exit_code == 1 and "lost.jpg" in result.stderr
    names = ZipFile(io.BytesIO(result.stdout_bytes)).namelist()
    assert [name.rpartition(".")[2] for name in names] == ["jpg", "json", "txt"]
