"""The command line against a real server and a real worker."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import httpx
import psutil
import pytest

from tests.live import until
from tests.pictures import bad_files, cracked, encode

STRUCTURE = {"reference": "B-1", "name": "Mill Lane", "latitude": 53.8, "longitude": -1.5}


def prepare(site, photos=1):
    api = site.api()
    api.post("structures/", json=STRUCTURE).raise_for_status()
    (site.folder / "in").mkdir()
    for seed in range(photos):
        (site.folder / "in" / f"{seed}.jpg").write_bytes(encode(cracked(seed=seed)))
    return api


def upload(site, *options):
    return site.run(
        "upload",
        site.folder / "in",
        "--server",
        site.url,
        "--token",
        site.token,
        "--structure",
        "b-1",
        *options,
    )


@pytest.mark.parametrize("site", ["sqlite", "postgresql"], indirect=True)
def test_upload_analysis_and_report(site):
    api = prepare(site.start(), photos=3)
    for name, content, _ in bad_files():
        (site.folder / "in" / name).write_bytes(content)

    first = upload(site, "--date", "2026-05-04", "--wait")
    survey = json.loads(first.stdout)["survey"]
    assert json.loads(first.stdout) == {"survey": survey, "uploaded": 3, "duplicates": 0, "rejected": 4}
    assert first.returncode == 1
    for name, _, reason in bad_files():
        assert any(name in line and reason in line for line in first.stderr.splitlines())
    assert [f["mean_width_mm"] for f in api.get(f"findings/?survey={survey}").json()["results"]] == [None] * 3

    again = upload(site, "--date", "2026-05-04", "--mm-per-px", "0.2")
    assert json.loads(again.stdout) == {"survey": survey, "uploaded": 0, "duplicates": 3, "rejected": 4}
    findings = api.get(f"findings/?survey={survey}").json()["results"]
    assert [finding["mean_width_mm"] for finding in findings] == pytest.approx([0.6] * 3, abs=0.07)
    assert api.get(f"surveys/{survey}/report.pdf").content.startswith(b"%PDF")
    assert "Traceback" not in site.log
    assert (site.folder / "data" / "soffit.sqlite3").exists() != bool(site.environment["DATABASE_URL"])

    site.run("token", "admin", "--revoke")
    assert "token is not valid" in upload(site).stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_worker_ends_with_the_server(site, stop):
    site.start()
    (worker,) = until(psutil.Process(site.server.pid).children)
    site.server.send_signal(stop)
    assert site.server.wait(30) == (-stop if stop == signal.SIGKILL else 0)
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 30)


def test_work_survives_a_killed_worker_and_a_lost_queue(site):
    api = prepare(site.start("--queue", "reports"), photos=2)
    survey = json.loads(upload(site).stdout)["survey"]
    site.stop()
    (site.folder / "data" / "queue.sqlite3").unlink()
    with closing(sqlite3.connect(site.folder / "data" / "soffit.sqlite3")) as database, database:
        database.execute(
            "UPDATE inspection_analysis SET nudged_at = '2020-01-01', heartbeat_at = '2020-01-01'"
        )
        database.execute("UPDATE inspection_analysis SET state = 'running', attempts = 1 WHERE id = 1")
    site.start()
    os.kill(until(psutil.Process(site.server.pid).children)[0].pid, signal.SIGKILL)
    until(lambda: api.get(f"surveys/{survey}/").json()["progress"]["analysed"] == 2)
    assert api.get("findings/").json()["count"] == 2


def test_a_pytorch_worker_takes_the_analysis_queue(torch, site):
    api = prepare(site.start("--queue", "reports"))
    survey = json.loads(upload(site).stdout)["survey"]
    assert api.get(f"surveys/{survey}/report.pdf").status_code == 200
    assert api.get(f"surveys/{survey}/").json()["progress"]["status"] == "incomplete"
    refused = site.run("worker", "--device", "cuda:99")
    assert (refused.returncode, "no CUDA device" in refused.stderr) == (1, True)
    site.spawn("worker", "--device", "cpu")
    until(lambda: api.get("findings/").json()["count"] == 1)


def test_the_demo_goes_through_the_real_pipeline_once(site):
    api = site.start("--demo").api()
    until(lambda: not any(each["progress"]["waiting"] for each in api.get("surveys/").json()["results"]))
    structures = api.get("structures/").json()["results"]
    assert [each["summary"] and each["summary"]["status"] for each in structures] == [
        "defects",
        "defects",
        "clear",
        None,
    ]
    assert all("Synthetic" in each["name"] for each in structures)
    photos = api.get("photos/").json()
    assert {photo["scale"] and photo["scale"]["source"] for photo in photos["results"]} == {
        "given",
        "marker",
        None,
    }
    site.stop()
    site.start("--demo")
    assert api.get("photos/").json() == photos


def test_a_port_in_use_is_explained(site):
    second = site.start().run("up", "--port", site.port)
    assert (second.returncode, "Try another --port" in second.stderr) == (1, True)
    assert httpx.get(f"{site.url}/healthz").json() == {"status": "ok"}
