"""The main story on PostgreSQL, Redis and S3, with no folder that two processes share."""

import json
import re
import subprocess

import httpx
import numpy as np
import pytest
from django.core.files.base import ContentFile

from benchmarks.installation import SOFFIT, prepared
from inspection.outages import StorageUnavailable
from soffit.s3 import BucketStorage
from tests.live import until
from tests.pictures import cracked, decode, encode, surface
from tests.videos import walk

PASSWORD = "a long passphrase"
BEHIND_A_PROXY = {
    "SOFFIT_TRUSTED_PROXY": "127.0.0.1",
    "SOFFIT_LOG_FORMAT": "json",
    "SOFFIT_METRICS_TOKEN": "m",
}


@pytest.fixture(scope="module")
def agency(servers):
    with prepared(servers.fresh() | BEHIND_A_PROXY) as site:
        site.serve("web")
        site.serve("web")
        site.wait_for_webs()
        yield site


def test_the_main_story(agency, request):
    request.addfinalizer(lambda: print(agency.log))
    first, second = agency.api, agency.client(agency.urls[1])
    browser = httpx.Client(timeout=90, headers={"X-Forwarded-For": "192.0.2.7"})

    def submit(url, files=None, **fields):
        return browser.post(
            url, data={"csrfmiddlewaretoken": browser.cookies["soffit_csrf"], **fields}, files=files
        )

    # One process's link, session and half-finished import all hold on the other.
    link = until(lambda: re.search(r"/setup/\S+", agency.log))[0]
    for url in agency.urls:
        assert browser.get(url + link).status_code == 200
    person = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    assert submit(agency.urls[0] + link, **person).status_code == 302
    register = {"file": ("register.csv", b"reference,name,lat,lon\nB-1,Mill Lane,53.8,-1.5\n")}
    preview = submit(f"{agency.urls[0]}/structures/import/", register).headers["Location"]
    assert submit(agency.urls[1] + preview).status_code == 302
    assert first.get("structures/").json()["results"][0]["name"] == "Mill Lane"

    survey = second.post("surveys/", json={"structure": 1}).json()["id"]
    wide = np.hstack([cracked(), surface(seed=1), surface(seed=2)])
    for api, pixels in ((first, wide), (second, cracked(seed=3))):
        file = {"file": ("pier.jpg", encode(pixels))}
        api.post("photos/", data={"survey": survey, "mm_per_px": 0.2}, files=file).raise_for_status()
    assert "No worker is running" in browser.get(f"{agency.urls[0]}/surveys/{survey}/").text
    other = first.post("surveys/", json={"structure": 1}).json()["id"]
    first.post(
        "videos/", data={"survey": other}, files={"file": ("a.mp4", walk(steps=10))}
    ).raise_for_status()

    workers = [
        agency.spawn("worker", "--queue=analysis", "--jobs=2"),
        agency.spawn("worker", "--queue=videos", "--queue=reports"),
    ]
    until(lambda: len(re.findall('"job": "Analysis"', agency.log)) > 2, 300)
    until(lambda: not any(each["progress"]["waiting"] for each in second.get("surveys/").json()["results"]))
    findings = first.get(f"findings/?survey={survey}").json()["results"]
    assert [each["mean_width_mm"] for each in findings] == pytest.approx([0.6] * 2, abs=0.07)
    assert {each["state"] for each in first.get(f"photos/?survey={other}").json()["results"]} == {"done"}
    tiles = [browser.get(f"{url}/photos/1/tiles/0/1/0.jpg").content for url in agency.urls]
    assert tiles[0] == tiles[1]
    assert np.abs(decode(tiles[0]).pixels.astype(int) - wide[:, 512:1024]).mean() < 3
    accept = {"action": "decide", "verdict": "accepted", "findings": [{"id": findings[0]["id"]}]}
    second.post("edits/", json=accept).raise_for_status()
    assert first.get(f"surveys/{survey}/report.pdf").content.startswith(b"%PDF")

    status = second.get("status/").json()
    assert sorted(each["queues"] for each in status["workers"]) == [["analysis"], ["videos", "reports"]]
    assert not status["failures"] and not any(each["problem"] for each in status["services"])
    metrics = httpx.get(f"{agency.url}/metrics", headers={"Authorization": "Bearer m"}).text
    assert 'soffit_workers{queue="analysis"} 1.0' in metrics
    for worker in workers:
        worker.child.terminate()
    assert [worker.child.wait(60) for worker in workers] == [0, 0]
    assert not first.get("status/").json()["workers"]

    assert not [path for path in agency.folder.glob("*/**/*") if path.is_file()]
    records = [json.loads(line) for line in agency.log.splitlines() if line.startswith("{")]
    assert {record["level"] for record in records} == {"INFO"} and "Traceback" not in agency.log
    assert {record["client"] for record in records if record.get("route") == "tile"} == {"192.0.2.7"}
    assert {"Analysis", "Video", "Report"} <= {record.get("job") for record in records}
    assert link not in json.dumps(records)


def test_an_incomplete_or_wrong_setting_stops_start_up_with_the_remedy(agency):
    def start(changes):
        stopped = subprocess.run(
            [*SOFFIT, "web"], env=agency.environment | changes, capture_output=True, text=True, timeout=90
        )
        assert stopped.returncode == 1 and "Traceback" not in stopped.stderr
        return stopped.stderr

    incomplete = start({"SOFFIT_SECRET_KEY": "", "SOFFIT_STORAGE_URL": ""})
    assert "Set SOFFIT_SECRET_KEY" in incomplete and "Set SOFFIT_STORAGE_URL" in incomplete
    assert "The bucket must exist" in start({"SOFFIT_STORAGE_URL": "s3://misspelt"})


def test_a_missing_file_is_told_from_a_store_that_refuses(servers, monkeypatch):
    for name, value in servers.environment.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    storage, content = (
        BucketStorage(bucket_name="soffit", location="own"),
        np.random.default_rng(0).bytes(9 * 2**20),
    )
    assert [storage.save("a/b", ContentFile(each)) for each in (b"old", content)] == ["a/b", "a/b"]
    assert storage.open("a/b").read() == content
    with storage.open_in_place("a/b") as file:
        file.seek(-300_000, 2)
        assert file.read(200_000) + file.read() == content[-300_000:]
    storage.delete("a/b")
    for read in (storage.open, storage.open_in_place):
        with pytest.raises(FileNotFoundError):
            read("a/b")
    with pytest.raises(StorageUnavailable):
        BucketStorage(bucket_name="soffit", secret_key="wrong").open("ready")
