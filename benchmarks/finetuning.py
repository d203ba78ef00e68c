"""Fine-tuning on 30 reviewed photos of a source that is new to the model, through a real installation.

python -m benchmarks.finetuning DATA [--source NAME] [--steps N] [--tuning]

The public masks stand in for the reviewer. With `--tuning`, only the rest of the training half is scored.
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
import shapely
from httpx import Client

from benchmarks.installation import installation
from benchmarks.running import analyze, report, score
from ml.arrays import Plane
from ml.masks import read_mask
from ml.measuring.centre_lines import trace
from ml.training.metrics import TOLERANCE_PX, widen

SOURCES = ("nha12d_asphalt", "cfd")
STRUCTURES, PAIRS_EACH = 5, 3  # Photos are taken in pairs, since two in a row may be tiles of one frame.
SHORTEST_DRAWN_PX = 20


def main(data: Path, source: str, steps: int | None, is_tuning: bool) -> None:
    training = data / "cracks" / source / "train"
    images = sorted(training.glob("images/*"))
    firsts = 2 * np.linspace(0, len(images) // 2 - 1, STRUCTURES * PAIRS_EACH).round().astype(int)
    reviewed = [images[first + step] for first in firsts for step in (0, 1)]
    with installation() as site:
        api = site.api
        uploaded = _upload(api, reviewed)
        _wait_for_analysis(api)
        edits = [
            _review(api, photo, training / "masks" / f"{path.stem}.png") for path, photo in uploaded.items()
        ]
        report(
            f"{source}: review",
            **dict(zip(("accepted", "rejected", "drawn"), np.sum(edits, 0).tolist(), strict=True)),
        )

        began = time.perf_counter()
        run = _post(api, "fine-tunings/", portfolio=1, task="cracks", **{"steps": steps} if steps else {})
        run = _finished(api, f"fine-tunings/{run['id']}/")
        report(
            f"{source}: fine-tuning",
            seconds=time.perf_counter() - began,
            steps=run["steps"],
            **run["figures"],
        )
        sha256 = _finished(api, f"models/{run['new']}/")["sha256"]
        _post(api, "model-choices/", portfolio=1, task="cracks", model=run["new"])
        _finished(api, f"reanalyses/{_post(api, 'reanalyses/', portfolio=1)['id']}/")
        _wait_for_analysis(api)

        model = site.folder / "data" / "cache" / "models" / sha256
        rest = _copied([each for each in images if each not in reviewed], site.folder / source / "rest")
        for folder in [rest] if is_tuning else [*sorted(data.glob("cracks/*/test")), data / "photos"]:
            old, new = _scored(data, folder), _scored(data, folder, "--model", model)
            names = ("false_alarms",) if folder.parent.name == "clean" else ("cliou", "line_recall")
            report(f"{source}: on {folder.parent.name}/{folder.name}", **{n: [old[n], new[n]] for n in names})


def _post(api: Client, path: str, **fields: Any) -> Any:
    response = api.post(path, json=fields)
    assert response.is_success, response.text
    return response.json()


def _upload(api: Client, images: list[Path]) -> dict[Path, Any]:
    photos = {}
    for number in range(STRUCTURES):
        structure = _post(api, "structures/", reference=f"R-{number}", name=f"Road {number}", kind="road")
        survey = _post(api, "surveys/", structure=structure["id"])
        for image in images[2 * PAIRS_EACH * number :][: 2 * PAIRS_EACH]:
            file = {"file": (image.name, image.read_bytes())}
            photos[image] = (
                api.post("photos/", data={"survey": survey["id"]}, files=file).raise_for_status().json()
            )
    return photos


def _wait_for_analysis(api: Client) -> None:
    for survey in range(1, STRUCTURES + 1):
        while (progress := api.get(f"surveys/{survey}/").json()["progress"])["waiting"]:
            time.sleep(0.5)
        assert not progress["failed"]


def _finished(api: Client, path: str) -> Any:
    while (job := api.get(path).json())["state"] in ("queued", "running"):
        time.sleep(1)
    assert job["state"] == "done", job["reason"]
    return job


def _review(api: Client, photo: Any, mask: Path) -> tuple[int, int, int]:
    """Accept what lies mostly on the mask, reject the rest, and draw along what is left. Counts the three."""
    truth = read_mask(mask, (photo["height"], photo["width"])) > 0
    near, accepted, verdicts = widen(truth, TOLERANCE_PX), np.zeros_like(truth), []
    for listed in api.get("findings/", params={"photo": photo["id"]}).json()["results"]:
        finding = api.get(f"findings/{listed['id']}/").json()
        shape = _filled(finding["outline"], truth)
        verdicts.append(
            "accepted" if finding["kind"] == "crack" and near[shape].mean() >= 0.5 else "rejected"
        )
        _post(api, "edits/", action="decide", findings=[{"id": finding["id"]}], verdict=verdicts[-1])
        accepted |= shape & (verdicts[-1] == "accepted")
    missed = [
        line
        for line in trace(truth & ~widen(accepted, 2 * TOLERANCE_PX))
        if line.length_px >= SHORTEST_DRAWN_PX
    ]
    for line in missed:
        points = shapely.get_coordinates(shapely.LineString(line.points).simplify(1)).tolist()
        _post(api, "edits/", action="draw", photo=photo["id"], kind="crack", points=points)
    return verdicts.count("accepted"), verdicts.count("rejected"), len(missed)


def _filled(outline: list[Any], like: Plane) -> Plane:
    return (
        cv2.fillPoly(np.zeros(like.shape, np.uint8), [np.round(ring).astype(np.int32) for ring in outline], 1)
        > 0
    )


def _copied(images: list[Path], folder: Path) -> Path:
    for image in images:
        for file in (image, image.parent.parent / "masks" / f"{image.stem}.png"):
            (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.parent.name / file.name)
    return folder


def _scored(data: Path, folder: Path, *options: Path | str) -> dict[str, Any]:
    with TemporaryDirectory() as out:
        analyze(folder / "images", "--out", out, *options)
        return score(data, folder / "masks", Path(out))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--source", choices=SOURCES)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    for name in [given.source] if given.source else SOURCES:
        main(given.data, name, given.steps, given.tuning)
