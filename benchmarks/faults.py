"""What the drill does to an installation of its own, at each size."""

import errno
import os
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.installation import Installation, prepared
from benchmarks.services import Process, services

FATAL_WIDTH_PX = 333
DISK_MB, OUTAGE_S = 800, 8
# Python imports it at start-up. It ends a worker as the kernel would, with other photos still in hand.
_SITECUSTOMIZE = f"""
import os, sys, time
if "worker" in sys.orig_argv:
    import ml.photo
    def read_photo(*arguments, read=ml.photo.read_photo, **options):
        if (photo := read(*arguments, **options)).width == {FATAL_WIDTH_PX}:
            time.sleep(0.2)
            os.kill(os.getpid(), 9)
        return photo
    ml.photo.read_photo = read_photo
"""


@dataclass
class Target:
    site: Installation
    faults: dict[str, Callable[[], None]]
    kept_running: list[Process]  # As systemd or Compose would keep them.


@contextmanager
def laptop() -> Iterator[Target]:
    with _scratch() as (disk, variables):
        data = disk / "data"
        with prepared(variables | {"SOFFIT_DATA": str(data), "TMPDIR": str(disk)}) as site:
            site.serve("up")
            site.wait_for_webs()
            (up,) = site.webs

            def kill_worker() -> None:
                with suppress(psutil.NoSuchProcess):
                    for worker in psutil.Process(up.child.pid).children():
                        worker.kill()

            def lock_database() -> None:
                with closing(sqlite3.connect(data / "soffit.sqlite3", timeout=60)) as database:
                    database.execute("BEGIN IMMEDIATE")
                    time.sleep(25)  # Longer than Soffit waits for it.

            faults: dict[str, Callable[[], None]] = {
                "kill the worker": kill_worker,
                "kill the web server": lambda: up.child.kill(),
                "kill both, and so the database": up.kill,
                "delete the queue": partial((data / "queue.sqlite3").unlink, missing_ok=True),
                "lock the database": lock_database,
                "fill the disk": partial(_fill, disk),
            }
            yield Target(site, faults, [up])


@contextmanager
def agency() -> Iterator[Target]:
    with (
        _scratch() as (disk, variables),
        services(disk) as servers,
        prepared(servers.environment | variables) as site,
    ):
        site.serve("web")
        site.workers += [site.spawn("worker", "--jobs=2") for _ in range(2)]
        site.wait_for_webs()

        def kill_workers() -> None:
            for worker in site.workers:
                worker.kill()

        def restart(server: Process) -> None:
            server.kill()
            time.sleep(OUTAGE_S)
            server.start()

        faults: dict[str, Callable[[], None]] = {
            "kill the workers": kill_workers,
            "kill the web server": site.webs[0].kill,
            "restart the broker empty": partial(restart, servers.redis),
            "restart the database": partial(restart, servers.postgres),
            "restart the object store": partial(restart, servers.s3),
            "fill the disk": partial(_fill, disk),
        }
        yield Target(site, faults, [*site.webs, *site.workers])


@contextmanager
def _scratch() -> Iterator[tuple[Path, dict[str, str]]]:
    """A small file system in memory, which is the only one that is ever filled."""
    with TemporaryDirectory(prefix="soffit-drill-") as name:
        folder = Path(name)
        folder.chmod(0o711)
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        (disk := folder / "disk").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "drill", disk], check=True)
        try:
            yield disk, {"PYTHONPATH": os.pathsep.join([name, str(Path(__file__).resolve().parent.parent)])}
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


def _fill(disk: Path) -> None:
    """And keep it full, whatever is freed meanwhile."""
    assert disk.is_mount()
    ends_at = time.monotonic() + 2 * OUTAGE_S
    with (ballast := disk / "ballast").open("wb", buffering=0) as file:
        while time.monotonic() < ends_at:
            try:
                file.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                time.sleep(0.02)
    ballast.unlink()
