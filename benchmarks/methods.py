"""Every published method and baseline: trained for a stated time, scored on the test splits, and timed.

python -m benchmarks.methods train DATA WORK DEVICE [NAME...]
python -m benchmarks.methods score DATA WORK DEVICE [NAME...]
python -m benchmarks.methods cost DATA

The first two keep their figures in WORK/NAME, and a run that was stopped resumes.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.running import report, use_one_core
from ml.catalogue import FILTERS, METHODS
from ml.filters import marked
from ml.model import SHIPPED, Card, Model
from ml.networks import build
from ml.pavement import scoring as pavement
from ml.photo import read_photo
from ml.rebar import scoring as rebar
from ml.torch_engine import TorchEngine, network_in
from ml.training.evaluate import evaluate
from ml.training.recipe import load_recipe
from ml.training.train import train as run

_FOR_CRACKS = ["batch=8", "crop_px=384", "uses=3"]
# Each one's recipe, data folder, minutes, and what is changed because the papers' own runs take hours.
BUDGETS: dict[str, tuple[str, str, float, list[str]]] = {
    "m-unet": ("m-unet", "cracks", 17, ["batch=8", "uses=3"]),
    "unet-cracks": (
        "unet",
        "cracks",
        2,
        [*_FOR_CRACKS, "parts=1", "loss='both'", "decay='cosine'", "learning_rate=5e-4"],
    ),
    "fcn-8s": ("fcn-8s", "cracks", 2, _FOR_CRACKS),
    "segnet": ("segnet", "cracks", 2, _FOR_CRACKS),
    "ssd": ("ssd", "cracks", 3, ["batch=16", "uses=3", "learning_rate=1e-4", "decay='cosine'"]),
    "mask-rcnn": ("mask-rcnn", "cracks", 4, [*_FOR_CRACKS, "optimiser='adam'", "learning_rate=3e-4"]),
    "fcn": ("fcn", ".", 3, ["uses=3", "batch=16", "parts=2", "decay='cosine'"]),
    "unet": ("unet", ".", 3, ["uses=3", "batch=16", "parts=2", "decay='cosine'", "learning_rate=5e-4"]),
    "googlenet": ("googlenet", "pavement", 2, ["batch=48"]),
    "googlenet-plain": ("googlenet-plain", "pavement", 2, ["batch=48"]),
    **{name: (name, "cracks", 0, []) for name in FILTERS},
}
CRACK_TESTS = ("photos", "cracks/deepcrack", "cracks/clean")


def train(data: Path, work: Path, device: str, name: str) -> None:
    recipe, folder, minutes, changes = BUDGETS[name]
    run(load_recipe(recipe, changes).lasting(None, minutes), data / folder, work / name, device)


def score(data: Path, work: Path, device: str, name: str) -> None:
    """NAME may also be a shipped model's."""
    folder = work / name if (work / name / "model.json").exists() else SHIPPED / name
    on, task = None if device == "cpu" else device, Card.read(folder).task
    figures: dict[str, Any]
    if task == "cracks":
        model = Model(folder, on)
        figures = {test: evaluate(model, data / test)["crack"] for test in CRACK_TESTS}
    else:
        figures = {"rebar": rebar, "pavement": pavement}[task].evaluate(folder, data, on)
    if curves := [
        np.loadtxt(file, delimiter=",", skiprows=1, ndmin=2)[:, 1] for file in folder.rglob("losses.csv")
    ]:
        figures["steps"] = sum(map(len, curves))
        figures["loss_by_tenth"] = [round(float(part.mean()), 3) for part in np.array_split(curves[-1], 10)]
    (work / name).mkdir(exist_ok=True)
    (work / name / "figures.json").write_text(json.dumps(figures), encoding="utf-8")
    report(name, **figures)


def cost(data: Path) -> None:
    """Parameters, and the CPU time of one forward pass in PyTorch, on which training has no bearing."""
    use_one_core()
    torch.set_num_threads(1)
    photo = read_photo(min((data / "photos" / "images").iterdir())).pixels
    for name, method in METHODS.items():
        if name in FILTERS:
            started = time.process_time()
            marked(name, photo[:512, :512], load_recipe(name).levels[1], 150)
            report(name, side_px=512, ms=round(1000 * (time.process_time() - started)))
            continue
        is_shipped = (SHIPPED / name).is_dir()
        for task in [task for task in method.tasks if task != "areas" or is_shipped]:
            network = (
                network_in(SHIPPED / name, Card.read(SHIPPED / name)) if is_shipped else build(name, task)
            )
            side = {"rebar": 192, "pavement": 160 if is_shipped else 224}.get(
                task, 320 if name == "ssd" else 512
            )
            engine = TorchEngine(network.eval().to(memory_format=torch.channels_last))
            seconds = []
            for _ in range(3):
                started = time.process_time()
                engine.logits(photo[:side, :side])
                seconds.append(time.process_time() - started)
            millions = sum(each.numel() for each in network.parameters()) / 1e6
            report(name, task=task, million_parameters=millions, side_px=side, ms=round(1000 * min(seconds)))


def main(action: str, data: str, work: str = "", device: str = "cpu", *names: str) -> None:
    if action == "cost":
        return cost(Path(data))
    for name in names or BUDGETS:
        {"train": train, "score": score}[action](Path(data), Path(work), device, name)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
