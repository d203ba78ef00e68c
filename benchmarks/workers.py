"""Two one-core workers against one, on PostgreSQL, Redis and S3, and what a million photos a year take.

python -m benchmarks.workers DATA [--surveys 4]

Each survey is of another structure, with the twelve bridge photos. The time runs from waking the workers
until every photo is analysed and matched. The three servers share the workers' cores, unless there are more.
"""

import argparse
import os
import signal
import time
import uuid
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import psutil
import psycopg
from django.core.files.storage import default_storage

from benchmarks.installation import Installation, agency
from benchmarks.running import report
from benchmarks.services import Process
from soffit.cli.serve import start_django

PHOTOS_A_YEAR = 1_000_000
WORKING_SECONDS = 250 * 8 * 3600
WAITING = """SELECT (SELECT count(*) FROM inspection_analysis WHERE state IN ('queued', 'running'))
                  + (SELECT count(*) FROM inspection_matching WHERE state IN ('queued', 'running'))"""


class Trial:
    def __init__(self, site: Installation, database: psycopg.Connection[Any]) -> None:
        self.site, self.database = site, database
        self.photos = self.structures = 0

    def value(self, sql: str) -> int:
        return self.database.execute(sql).fetchall()[0][0]

    def add_structure(self) -> int:
        self.structures += 1
        fields = {"reference": f"B-{self.structures}", "name": "Bridge"}
        return self.site.api.post("structures/", json=fields).raise_for_status().json()["id"]

    def survey(self, structure: int, photos: list[Path], years_ago: int = 1) -> None:
        """The bytes differ each time, so that nothing stored for one photo serves another."""
        fields = {"structure": structure, "date": str(date.today() - timedelta(days=365 * years_ago + 1))}
        survey = self.site.api.post("surveys/", json=fields).raise_for_status().json()["id"]
        for photo in photos:
            file = {"file": (photo.name, photo.read_bytes() + uuid.uuid4().bytes)}
            self.site.api.post(
                "photos/", data={"survey": survey, "mm_per_px": 0.2}, files=file
            ).raise_for_status()
        self.photos += len(photos)

    def work(self, workers: list[Process]) -> tuple[float, float]:
        """The seconds until nothing waits, and the workers' CPU seconds. They are then stopped again."""

        def cpu_s() -> float:
            return sum(sum(psutil.Process(each.child.pid).cpu_times()[:2]) for each in workers)

        started, before = time.perf_counter(), cpu_s()
        for each in workers:
            each.child.send_signal(signal.SIGCONT)
        while self.value(WAITING):
            assert all(each.child.poll() is None for each in workers), self.site.log
            time.sleep(0.1)
        cost = time.perf_counter() - started, cpu_s() - before
        self.stop(workers)
        assert self.value("SELECT count(*) FROM inspection_analysis WHERE state = 'done'") == self.photos
        return cost

    def stop(self, workers: list[Process]) -> None:
        """Never within a transaction, whose locks would hold up everyone else."""
        busy = "SELECT count(*) FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
        time.sleep(0.5)
        while True:
            for each in workers:
                each.child.send_signal(signal.SIGSTOP)
            time.sleep(0.1)
            if not self.value(busy):
                return
            for each in workers:
                each.child.send_signal(signal.SIGCONT)
            time.sleep(0.2)

    def database_bytes(self) -> int:
        self.database.execute("VACUUM FULL")
        return self.value("SELECT pg_database_size(current_database())")

    def stored_bytes(self) -> Counter[str]:
        sizes: Counter[str] = Counter()
        os.environ.update(self.site.environment)
        start_django()
        storage: Any = default_storage
        for each in storage.bucket.objects.all():
            is_copy = "/copies/" in each.key
            kind = "tiles" if each.key.endswith("-tiles.zip") else "other copies" if is_copy else "originals"
            sizes[kind] += each.size
        return sizes


def main(data: Path, surveys: int) -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    with (
        agency(workers=0) as site,
        psycopg.connect(site.environment["DATABASE_URL"], autocommit=True) as database,
    ):
        trial = Trial(site, database)
        empty_bytes = trial.database_bytes()
        workers = []
        for core in sorted(os.sched_getaffinity(0))[:2]:  # Each does a photo first: start-up is not counted.
            workers.append(site.spawn("worker", cores=str(core)))
            trial.survey(trial.add_structure(), photos[-1:])
            trial.work(workers[-1:])

        costs = {}
        for count in (1, 2):
            for _ in range(surveys):
                trial.survey(structure := trial.add_structure(), photos)
            seconds, cpu_s = costs[count] = trial.work(workers[:count])
            done = surveys * len(photos)
            report(f"{count} of one core", photos=done, seconds=seconds, cpu_seconds=cpu_s)
        report("two workers against one", times_as_fast=costs[1][0] / costs[2][0])

        trial.survey(structure, photos, years_ago=0)
        first_s, again_s = costs[1][1] / done, trial.work(workers)[1] / len(photos)
        findings = trial.value("SELECT count(*) FROM inspection_finding") / trial.photos
        memory_mb = max(psutil.Process(each.child.pid).memory_info().rss for each in workers) / 1e6
        stored, grown_bytes = trial.stored_bytes(), trial.database_bytes() - empty_bytes

    report("a photo", findings=findings, worker_memory_mb=round(memory_mb))
    print(f"\n| What | For one photo | For {PHOTOS_A_YEAR:,} a year |\n|---|---|---|")
    for name, seconds in (("first visit", first_s), ("later visit", again_s)):
        cores = seconds * PHOTOS_A_YEAR / WORKING_SECONDS
        print(
            f"| Worker, {name} | {seconds:.2f} CPU seconds | {cores:.2f} cores through 2,000 working hours |"
        )
    for name, size in sorted(stored.items()):
        each = size / trial.photos
        print(f"| Files: {name} | {each / 1e6:.2f} MB | {each * PHOTOS_A_YEAR / 1e12:.2f} TB |")
    each = grown_bytes / trial.photos
    print(f"| Database, with indexes | {each / 1e3:.0f} kB | {each * PHOTOS_A_YEAR / 1e9:.0f} GB |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--surveys", type=int, default=4)
    main(**vars(parser.parse_args()))
