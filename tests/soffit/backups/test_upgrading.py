"""The real commands, on a backup that the first release with backups made. Never make that file again."""

import gzip
import hashlib
import io
import json
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from soffit.backups import upgrading
from soffit.backups.schema import BUILT_IN_TABLES
from tests.live import SOFFIT, Site

FIRST_FORMAT = gzip.decompress((Path(__file__).parent / "format-1.tar.gz").read_bytes())
# The first table and one of the last, which a backup reaches at different times.
EDITS = ("UPDATE accounts_user SET first_name = 'Meanwhile'", "UPDATE roads_frame SET problem = 'Meanwhile'")


def contents(backup):
    """Each table's rows and last id, and each file."""
    tables, last_ids, files = {}, {}, {}
    with tarfile.open(fileobj=io.BytesIO(backup)) as tar:
        for member in tar:
            data = tar.extractfile(member).read()
            if member.name.startswith("files/"):
                files[member.name] = data
            elif member.name.startswith("tables/"):
                batch = json.loads(data)
                rows = [dict(zip(batch["columns"], map(parsed, row), strict=True)) for row in batch["rows"]]
                tables.setdefault(batch["table"], []).extend(rows)
                last_ids[batch["table"]] = batch.get("last_id")
    return tables, last_ids, files


def parsed(value):
    """PostgreSQL writes the same JSON with its keys in another order."""
    return json.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value


def assert_holds(later, earlier, but=()):
    """Later releases add tables, columns and lines in the audit trail."""
    (tables, last_ids, files), (old_tables, old_ids, old_files) = contents(later), contents(earlier)
    assert files == old_files
    for name in old_tables.keys() - BUILT_IN_TABLES:
        rows, old_rows = tables[name], old_tables[name]
        if name == "assets_auditentry":
            rows = rows[: len(old_rows)]
        elif f"{name}.id" not in but:
            assert last_ids[name] == old_ids[name], name
        for row, old in zip(rows, old_rows, strict=True):
            assert {f"{name}.{key}" for key in old if row[key] != old[key]} <= set(but)


def back_up_during_edits(site, connection):
    """The pipe fills, and holds the backup between those two tables."""
    with subprocess.Popen([*SOFFIT, "backup", "-"], env=site.environment, stdout=subprocess.PIPE) as child:
        begun = b""
        while b"tables/" not in begun:
            begun += child.stdout.read(512) or pytest.fail("It ended early")
        assert child.poll() is None
        for edit in EDITS:
            connection.execute(edit)
        connection.commit()
        backup = begun + child.stdout.read()
    assert (child.returncode, b"Meanwhile" in backup) == (0, False)
    return backup


@pytest.fixture(scope="module")
def laptop(migrated, tmp_path_factory):
    """An empty installation of today, taken back to that release, filled, and then upgraded."""
    site = Site(tmp_path_factory.mktemp("laptop"))
    shutil.copytree(migrated, site.folder / "data")
    (site.folder / "old.tar").write_bytes(FIRST_FORMAT)
    restored = site.run("restore", site.folder / "old.tar", "--no-upgrade")
    assert json.loads(restored.stdout or "{}") == {"rows": 311, "files": 9, "problems": 0}, restored.stderr
    site.upgrade = site.run("export-structures", "--portfolio=County")
    with closing(sqlite3.connect(site.folder / "data" / "soffit.sqlite3", timeout=0)) as connection:
        site.backup = back_up_during_edits(site, connection)
    return site


def test_an_old_backup_is_restored_saved_before_the_upgrade_and_upgraded_whole(laptop):
    (copy,) = (laptop.folder / "data" / "backups").iterdir()
    assert "Mill Lane" in laptop.upgrade.stdout
    assert str(copy) in laptop.upgrade.stderr
    assert contents(copy.read_bytes())[:2] == contents(FIRST_FORMAT)[:2]
    # An upgrade rates the structures again, which counts as a change and rewrites the map's counts.
    renumbered = ("assets_portfolio.revision", "assets_structure.revision", "assets_findingcount.id")
    assert_holds(laptop.backup, FIRST_FORMAT, but=renumbered)
    (token,) = contents(laptop.backup)[0]["accounts_token"]
    assert token["digest"] == hashlib.sha256(b"token-of-the-first-format").hexdigest()


def test_a_laptop_moves_to_postgresql_and_s3(laptop, servers, tmp_path):
    with closing(sqlite3.connect(laptop.folder / "data" / "soffit.sqlite3")) as connection, connection:
        for edit in EDITS:
            connection.execute(edit.replace("Meanwhile", ""))
    agency = Site(tmp_path)
    agency.environment |= servers.fresh()
    moved = agency.run("move", laptop.folder / "data")
    assert moved.returncode == 0, moved.stderr
    with psycopg.connect(agency.environment["DATABASE_URL"]) as connection:
        assert_holds(back_up_during_edits(agency, connection), laptop.backup)
        trail = connection.execute("SELECT via FROM assets_auditentry ORDER BY id").fetchall()
    assert trail[-3:] == [("soffit backup",), ("soffit move",), ("soffit backup",)]
    assert not (tmp_path / "data" / "files").exists()


def test_a_copy_is_made_only_before_a_migration_and_a_few_are_kept(
    transactional_db, cast, settings, tmp_path, monkeypatch
):
    settings.DATA_FOLDER = tmp_path
    assert upgrading.back_up_before_migrating() is None
    monkeypatch.setattr(upgrading, "is_up_to_date", lambda: False)
    (folder := tmp_path / "backups").mkdir()
    earlier = [
        f"before-upgrade-2020010{day}T000000Z-{state}.tar" for day, state in enumerate((1, 2, 3, 3, 3), 1)
    ]
    for name in [*earlier, "mine.tar", "before-upgrade-2020.tar.0.part"]:
        (folder / name).touch()
    made = upgrading.back_up_before_migrating()
    assert {each.name for each in folder.iterdir()} == {earlier[1], earlier[4], made.name, "mine.tar"}
