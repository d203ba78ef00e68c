"""`soffit upload`: send a survey to a server. Run again, it sends only what is missing."""

import json
import sys
import time
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from ml.errors import InputError
from ml.video.containers import TRACK_SUFFIX, VIDEO_SUFFIXES
from soffit.cli.batch import Failures, photo_files, say

if TYPE_CHECKING:
    from soffit.cli.client import Client


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--server", required=True, envvar="SOFFIT_SERVER", help="Such as http://127.0.0.1:8000.")
@click.option("--token", required=True, envvar="SOFFIT_TOKEN", help="From `soffit token`. Or SOFFIT_TOKEN.")
@click.option("--structure", "reference", required=True, help="The structure's reference.")
@click.option("--portfolio", type=int, help="A portfolio's id, where several use that reference.")
@click.option("--date", "day", type=click.DateTime(["%Y-%m-%d", "%Y/%m/%d"]), help="Default: today.")
@click.option("--mm-per-px", type=float, help="The scale of every photo.")
@click.option("--wait", is_flag=True, help="Return when every photo has been analysed.")
def upload(
    paths: tuple[Path, ...],
    server: str,
    token: str,
    reference: str,
    portfolio: int | None,
    day: datetime | None,
    mm_per_px: float | None,
    wait: bool,
) -> None:
    """Send photos, videos and DJI subtitles, or folders of them, to the structure's survey of that date."""
    from ml.scale.sources import given
    from soffit.cli.client import Client, Refused
    from soffit.cli.sending import Sender

    if mm_per_px is not None:
        given(mm_per_px)  # It raises for an impossible one, before anything is sent.
    files = photo_files(paths, VIDEO_SUFFIXES | {TRACK_SUFFIX})
    if not any(file.is_file() for file in files):
        raise InputError(f"There is no such file or folder: {files[0]}")
    client = Client(server, token)
    survey = _survey(client, reference, portfolio, day.date() if day else date.today())
    failures, uploaded, duplicates = Failures(), 0, 0
    refused = set()
    total = sum(file.stat().st_size for file in files if file.is_file())
    with tqdm(desc="Uploading", total=total, unit="B", unit_scale=True) as bar:
        sender = Sender(client, survey, mm_per_px, bar.update)
        for file in files:
            try:
                is_new = sender.send(file)
                uploaded, duplicates = uploaded + is_new, duplicates + (not is_new)
            except Refused as refusal:
                failures.add(file, refusal)
                refused.add(file.name)
            except OSError as error:
                failures.add(file, error.strerror)
    counts = {"survey": survey, "uploaded": uploaded, "duplicates": duplicates, "rejected": failures.count}
    if wait:
        _wait(client, survey, failures, refused)
    click.echo(json.dumps(counts))
    sys.exit(1 if failures.count else 0)


def _survey(client: "Client", reference: str, portfolio: int | None, day: date) -> int:
    structures = client.every("structures/", reference=reference, portfolio=portfolio or "")
    if not structures:
        raise InputError(f"You have no structure with the reference {reference!r}. Add it first.")
    if len(structures) > 1:
        ids = ", ".join(str(structure["portfolio"]) for structure in structures)
        raise InputError(f"Portfolios {ids} each have a structure {reference!r}. Choose with --portfolio.")
    key = {"structure": structures[0]["id"], "date": day.isoformat()}
    unsigned = [survey for survey in client.every("surveys/", **key) if survey.get("stage") != "signed"]
    return int((unsigned or [client.post("surveys/", json=key)])[-1]["id"])  # The first made.


def _wait(client: "Client", survey: int, failures: Failures, refused: set[str]) -> None:
    warned = False
    with tqdm(desc="Analysing", unit="photo") as bar:
        while True:
            progress = client.get(f"surveys/{survey}/")["progress"]
            bar.total = progress["photos"]
            bar.update(progress["analysed"] + progress["failed"] - bar.n)
            if not progress["waiting"]:
                break
            if progress["stalled"] and not warned:
                say("No worker seems to be running on the server. Still waiting.")
                warned = True
            time.sleep(0.3)
    for video in client.every("videos/", survey=survey):
        if video["state"] == "failed" and video["name"] not in refused:
            failures.add(video["name"], video["reason"])
    for photo in client.every("photos/", survey=survey):
        if photo["state"] == "failed":
            failures.add(photo["name"], photo["reason"])
        elif photo["state"] == "done" and not photo["quality"]["usable"]:
            say(f"{photo['name']}: not usable. {photo['reason']}")
