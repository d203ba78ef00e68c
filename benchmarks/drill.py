"""A survey is uploaded and reviewed while its installation is broken again and again. Is anything lost?

python -m benchmarks.drill laptop|agency [PHOTOS]

It needs Linux and root, to mount the small disk that it fills. The exit status is the verdict.
"""

import json
import random
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import httpx
import numpy as np

from benchmarks import faults
from benchmarks.installation import SOFFIT, Installation
from benchmarks.running import report
from ml import synthetic
from ml.photo import to_jpeg

PHOTOS_A_FAULT, FATAL_NAME, PATIENCE_S = 15, "fatal.jpg", 900
_STORED = """
import json
from django.db.models import Count
print(json.dumps({
    "photos": list(Photo.objects.annotate(found=Count("findings")).values("name", "found")),
    "analyses": list(Analysis.objects.values_list("photo__name", "state", "attempts")),
    "edits": [str(key) for key in Edit.objects.values_list("key", flat=True)],
    "comments": list(Comment.objects.values_list("finding", "text")),
    "verdicts": list(Finding.objects.values_list("pk", "verdict")),
}))
"""


class People:
    """They send a request again until it is answered, as the page and `soffit upload` do."""

    def __init__(self, site: Installation) -> None:
        self._api = site.api
        self.refusals: Counter[str] = Counter()
        self.uploaded: list[str] = []
        self.edits: list[str] = []
        self.comments: list[list[Any]] = []
        self.verdicts: dict[int, str] = {}

    def ask(self, method: str, path: str, **options: Any) -> Any:
        gives_up_at = time.monotonic() + PATIENCE_S
        while time.monotonic() < gives_up_at:
            try:
                response = self._api.request(method, path, **options)
                if not response.is_server_error:
                    assert response.is_success, response.text
                    return response.json()
                self.refusals[str(response.status_code)] += 1
            except httpx.TransportError:
                self.refusals["no answer"] += 1
            time.sleep(1)
        raise TimeoutError(f"{method} {path}")

    def upload(self, photos: list[Path]) -> None:
        for photo in photos:
            file = {"file": (photo.name, photo.read_bytes())}
            self.ask("POST", "photos/", data={"survey": 1, "mm_per_px": 0.2}, files=file)
            self.uploaded.append(photo.name)

    def review(self, until: threading.Event) -> None:
        chance = random.Random(0)
        while not until.wait(3):
            if findings := self.ask("GET", "findings/?survey=1")["results"]:
                pk, text = chance.choice(findings)["id"], f"Note {len(self.comments)}"
                self._edit(pk, action="comment", text=text)
                self.comments.append([pk, text])
                verdict = "accepted" if self.verdicts.get(pk) != "accepted" else "rejected"
                self._edit(pk, action="decide", verdict=verdict)
                self.verdicts[pk] = verdict

    def _edit(self, pk: int, **edit: str) -> None:
        key = str(uuid.uuid4())
        self.ask("POST", "edits/", json=edit | {"key": key, "findings": [{"id": pk}]})
        self.edits.append(key)

    def analysed(self) -> int:
        return self.ask("GET", "surveys/1/")["progress"]["analysed"]

    def wait_for_a_busy_worker(self, analysed_before: int) -> None:
        """One that has recovered from the last fault, and is at work again."""
        gives_up_at = time.monotonic() + PATIENCE_S
        while self.analysed() <= analysed_before:
            assert time.monotonic() < gives_up_at, "No worker has recovered."
            time.sleep(0.5)

    def wait_for_the_end(self) -> None:
        gives_up_at = time.monotonic() + PATIENCE_S
        while self.ask("GET", "surveys/1/")["progress"]["waiting"] and time.monotonic() < gives_up_at:
            time.sleep(2)


def make_photos(folder: Path, count: int) -> list[Path]:
    """Each has one crack. The fatal one is among the first."""
    folder.mkdir()
    photos = [folder / f"{number:03}.jpg" for number in range(count)]
    photos.insert(5, folder / FATAL_NAME)
    for seed, photo in enumerate(photos):
        chance = np.random.default_rng(seed)
        width = faults.FATAL_WIDTH_PX if photo.name == FATAL_NAME else 256
        path = synthetic.crack_path(chance, (30, 40), (width - 30, 200), 0.18, 0)
        wall = synthetic.concrete(chance, 240, width) // 3 + 105  # Smooth, so that comparing them is quick.
        photo.write_bytes(to_jpeg(synthetic.darken(wall, synthetic.coverage(wall.shape[:2], path, 3.0)), 95))
    return photos


def drill(target: faults.Target, people: People, photos: list[Path]) -> Counter[str]:
    done, injected = threading.Event(), Counter[str]()

    def keep_running() -> None:
        while not done.wait(1):
            for each in target.kept_running:
                if each.child.poll() is not None:
                    each.start()

    with ThreadPoolExecutor() as threads:
        helpers = [threads.submit(keep_running), threads.submit(people.review, reviewed := threading.Event())]
        try:
            people.upload(photos[:1])
            for start, name in zip(range(1, len(photos), PHOTOS_A_FAULT), cycle(target.faults)):
                before = people.analysed()
                rest = threads.submit(people.upload, photos[start : start + PHOTOS_A_FAULT])
                people.wait_for_a_busy_worker(before)
                print(f"{len(people.uploaded)} photos: {name}", file=sys.stderr)
                target.faults[name]()
                injected[name] += 1
                rest.result()
            reviewed.set()
            helpers[1].result()
            people.wait_for_the_end()
        finally:
            reviewed.set()
            done.set()
    return injected


def judge(site: Installation, people: People, folder: Path) -> dict[str, bool]:
    def run(*arguments: Any) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([*SOFFIT, *arguments], env=site.environment, capture_output=True, text=True)

    stored = json.loads(run("shell", "-v0", "-c", _STORED).stdout)
    run("analyze", folder, "--no-overlay", "--out", undisturbed := folder.parent / "undisturbed")
    expected = {
        name: 0 if name == FATAL_NAME else len(_findings(undisturbed, name)) for name in people.uploaded
    }
    outcomes = sorted((name, state) for name, state, _ in stored["analyses"])
    tries = Counter(attempts for _, _, attempts in stored["analyses"])
    report("stored", findings=sum(expected.values()), edits=len(people.edits), photos_by_tries=dict(tries))
    return {
        "each photo is there once": sorted(each["name"] for each in stored["photos"]) == sorted(expected),
        "each was analysed once, and only the fatal one failed": outcomes
        == sorted((name, "failed" if name == FATAL_NAME else "done") for name in expected),
        "each has as many findings as an undisturbed run gives": expected
        == {each["name"]: each["found"] for each in stored["photos"]},
        "each edit was made once": sorted(stored["edits"]) == sorted(people.edits) != [],
        "every comment and verdict stands": sorted(stored["comments"]) == sorted(people.comments)
        and people.verdicts.items() <= dict(stored["verdicts"]).items(),
        "no other job is left or failed": [
            (queue["waiting"] + queue["running"], queue["failed"])
            for queue in site.api.get("status/").json()["queues"]
            if queue["waiting"] or queue["running"] or queue["failed"]
        ]
        == [(0, 1)],
        "every file has its hash": run("verify").returncode == 0,
        "a report can be made": site.api.get("surveys/1/report.pdf").status_code in (200, 202),
    }


def _findings(folder: Path, name: str) -> list[Any]:
    return json.loads((folder / name).with_suffix(".json").read_text())["findings"]


def main(size: str, count: int) -> bool:
    with {"laptop": faults.laptop, "agency": faults.agency}[size]() as target:
        site = target.site
        try:
            photos, people = make_photos(site.folder / "photos", count), People(site)
            site.upload([])
            injected = drill(target, people, photos)
            report("faults", **injected)
            report("requests sent again", **people.refusals)
            verdict = judge(site, people, site.folder / "photos")
        finally:
            with NamedTemporaryFile("w", prefix=f"drill-{size}-", suffix=".log", delete=False) as kept:
                kept.write(site.log)
            print(f"The installation's log is in {kept.name}", file=sys.stderr)
    report("verdict", **verdict)
    return all(verdict.values())


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 300))
