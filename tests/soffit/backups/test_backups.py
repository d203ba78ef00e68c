"""Backing up, restoring and checking, on the tests' own database."""

import io
import json
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import models
from rest_framework.test import APIClient

from assets.models import Structure
from inspection.models import Analysis, State, Video
from inspection.videos import parts
from ml.errors import InputError
from soffit.backups import archive, files, references, restoring, rows, saving
from soffit.backups.schema import PASSING_APPS, Schema, applied
from soffit.cli import main


def nothing(*_):
    pass


def everything():
    tables = {
        model._meta.label: list(model._base_manager.order_by("pk").values())
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in PASSING_APPS
    }
    stored = {name: Path(default_storage.path(name)).read_bytes() for name in files.stored_names()}
    return tables, stored


def backed_up(report=pytest.fail):
    saving.save(stream := io.BytesIO(), Schema(applied()), report, nothing)
    return stream.getvalue()


def restore(content, report=pytest.fail):
    return restoring.restore(io.BytesIO(content), report, nothing)


def problems():
    files.check(Schema(applied()), (found := []).append, nothing)
    return found


@pytest.fixture
def empty(settings, tmp_path):
    def start_afresh():
        call_command("flush", interactive=False, verbosity=0)
        settings.MEDIA_ROOT = tmp_path / "new"

    return start_afresh


def test_everything_comes_back_exactly(stocked, empty, monkeypatch):
    monkeypatch.setattr(rows, "BATCH_CHARACTERS", 2000)
    before, content = everything(), backed_up()
    folders = {name.split("/")[0] for name in before[1]}
    assert folders == {"frames", "logos", "photos", "registers", "reports", "roadfiles", "videos"}
    with pytest.raises(InputError, match="not empty"):
        restore(content)
    empty()
    assert restore(content) == {"rows": sum(map(len, before[0].values())), "files": len(before[1])}
    assert everything() == before
    assert not Analysis.objects.filter(found_scale__isnull=True).exists()  # It is JSON's null.
    assert problems() == []
    assert Structure.objects.create(portfolio=stocked.portfolio, reference="B-3").pk == stocked.deleted_id + 1
    api = APIClient(headers={"Authorization": f"Token {stocked.token}"})
    assert api.get(f"/api/v1/surveys/{stocked.survey.pk}/report.pdf").getvalue() == b"%PDF-1.7 synthetic"
    api.force_login(stocked.viewer)
    assert api.get(f"/photos/{stocked.photo.pk}/thumbnail.jpg").status_code == 200


def test_every_kind_of_field_is_known_to_come_through():
    """A new kind needs a look at `rows`, and a value in the round trip."""
    known = (
        *(models.BinaryField, models.BooleanField, models.CharField, models.DateField, models.DecimalField),
        *(models.FileField, models.FloatField, models.ForeignKey, models.GenericIPAddressField),
        *(models.IntegerField, models.JSONField, models.TextField, models.UUIDField),
    )
    fields = [field for model in apps.get_models() for field in model._meta.local_concrete_fields]
    assert [field for field in fields if not isinstance(field, known)] == []
    assert rows._reader(models.BinaryField())(rows._portable(memoryview(b"\0\xff"))) == b"\0\xff"


def rebuilt(content, change=lambda name, data: data, extra=()):
    """With right hashes, as someone hostile would make it."""
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        members = [(each.name, change(each.name, tar.extractfile(each).read())) for each in tar]
    writer = archive.Writer(stream := io.BytesIO(), json.loads(members[0][1]))
    for name, data in [*members[1:-1], *extra]:
        if data is not None:
            writer.add(name, io.BytesIO(data))
    writer.finish({})
    return stream.getvalue()


def edited(content, member, old, new):
    return rebuilt(content, lambda name, data: data.replace(old, new) if member in name else data)


def header(kind, **fields):
    info = tarfile.TarInfo("files/photos/a")
    info.type = kind
    for name, value in fields.items():
        setattr(info, name, value)
    return info.tobuf(tarfile.GNU_FORMAT)


def test_a_damaged_hostile_or_newer_backup_leaves_nothing_behind(stocked, empty, tmp_path, monkeypatch):
    before, content = everything(), backed_up()
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        *_, last_file, end = tar.getmembers()
    start, photo = content[: end.offset], content.index(before[1][stocked.photo.file.name]) + 900
    empty()
    blank = everything()
    monkeypatch.setattr(Schema, "impose", nothing)  # It has nothing to do here, and takes a while to see so.
    for bad, words in [
        (b"", "not a plain tar"),
        (b"PK\3\4" * 500, "not a plain tar"),
        (content[:photo], "cut short"),
        (start, "ends too soon"),
        (content[:photo] + b"rot" + content[photo + 3 :], "does not match its hash"),
        (content[: last_file.offset] + content[end.offset :], "taken from it"),
        (start + header(tarfile.SYMTYPE, linkname="elsewhere"), "not a plain file"),
        (start + header(tarfile.XHDTYPE, size=2**32), "not a plain file"),
        (rebuilt(content, extra=[("files/photos/../../outside", b"x")]), "has no place"),
        (rebuilt(content, extra=[(f"files/{tmp_path}/outside", b"x")]), "has no place"),
        (rebuilt(content, extra=[("tables/django_migrations/0.json", b"{}")]), "has no place"),
        (rebuilt(content, lambda name, data: None if "accounts_token" in name else data), "lacks the table"),
        (edited(content, "accounts_token", b'"digest"', b'"digest\\") --"'), "other columns"),
        (edited(content, "inspection_analysis", b"2026-05-04 10", b"yesterday"), "cannot be read"),
        (edited(content, "accounts_user/", b'"viewer"', b'"admin"'), "refuses row .* of accounts_user"),
        (edited(content, "assets_element/", b'"rows":[[', b'"rows":[[77'), "refers to one that is not there"),
        (edited(content, "backup.json", b'"format":1', b'"format":2'), "newer Soffit"),
        (edited(content, "backup.json", b"0005_tracking", b"0999_later"), "newer Soffit.*0999_later"),
        (edited(content, "backup.json", b"0004_review", b"0003_actions"), "lacks the migration"),
    ]:
        with pytest.raises(InputError, match=words):
            restore(bad)
        assert everything() == blank, words
    assert not (tmp_path / "outside").exists()

    # As after a restore that was killed. Another installation's file is left alone.
    name = next(name for name in before[1] if name.startswith("frames/"))
    default_storage.save(name, ContentFile(b"theirs"))
    with pytest.raises(InputError, match="file store is not empty"):
        restore(content)
    assert everything() == (blank[0], {name: b"theirs"})
    default_storage.save(name, ContentFile(before[1][name]))
    restore(content)
    assert everything() == before


def test_each_missing_or_changed_file_is_named_and_the_rest_are_saved(stocked, empty):
    stored = sorted(files.stored_names())
    for name in stored:
        if (
            name.startswith(("photos/", "reports/", "logos/"))
            or name == references.part_names(stocked.video)[1]
        ):
            default_storage.save(name, ContentFile(b"rot"))
    changed = problems()
    assert len(changed) == 5
    for words in ("photo ", "picture ", "'end.jpg'", "report ", "the logo of portfolio", "parts of video"):
        assert any(words in problem and "changed" in problem for problem in changed), words

    for name in stored:
        default_storage.delete(name)
    assert sorted(problem.split(" is missing")[0] for problem in problems()) == stored
    content = backed_up((noted := []).append)
    empty()
    restore(content, (told := []).append)
    assert told == [f"When the backup was made: {problem}" for problem in noted] != []
    assert Structure.objects.get().name == "Mill Lane"


def test_a_video_that_a_worker_finishes_meanwhile_is_not_lost(stocked, empty, monkeypatch):
    snapshot, snapshots = files.snapshot, []

    def finish_between_snapshots():
        if snapshots:
            Video.objects.update(state=State.DONE)
        else:
            parts.delete(stocked.video)  # What the first would see if the worker committed just after it.
        snapshots.append(1)
        return snapshot()

    monkeypatch.setattr(files, "snapshot", finish_between_snapshots)
    content = backed_up()
    empty()
    restore(content)
    assert Video.objects.get().state == State.DONE


def test_the_command_never_overwrites_or_leaves_half_a_file(stocked, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", nothing)
    monkeypatch.setattr("soffit.cli.backup.start_django", nothing)
    (folder := tmp_path / "out").mkdir()
    (path := folder / "a.tar").write_text("last week's")

    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)))

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    assert "--overwrite" in run("backup", path).stderr
    with monkeypatch.context() as full:
        full.setattr(archive.Writer, "finish", fill_the_disk)
        failed = run("backup", path, "--overwrite")
    assert (failed.exit_code, "No space left" in failed.stderr) == (1, True)
    assert [each.read_text() for each in folder.iterdir()] == ["last week's"]

    made = json.loads(run("backup", path, "--overwrite").stdout)
    assert json.loads(run("verify", path).stdout) == {"files": made["files"], "problems": 0}
    stocked.report.file.delete(save=False)
    assert run("verify").exit_code == 1
