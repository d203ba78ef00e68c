"""A worker runs a registered model once, so that a broken one fails here and not on a survey."""

from pathlib import Path

import numpy as np
from django.core.files import File

from inspection import jobs
from inspection.learning import loading
from inspection.learning.folders import folder_of
from inspection.learning.models import Task, TrainedModel
from inspection.learning.registering import tensors_in
from ml import synthetic
from ml.engines import WEIGHTS_FILE
from ml.errors import InputError
from ml.kinds import Kind
from ml.pavement.area import RoadArea
from ml.photo import Photo

FLOATS = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}
MISSED = "It missed a plain synthetic crack. Score it with soffit evaluate before you rely on it."


def try_out(model: TrainedModel) -> None:
    folder = folder_of(model)
    try:
        for weights in folder.glob(WEIGHTS_FILE):
            _check_numbers(weights)
        note = _run(model.finds, folder)
    except Exception as error:  # Each engine has its own errors, and here all mean the same.
        said = str(error).replace(str(folder), "The upload")[:500] or type(error).__name__
        raise InputError(said if isinstance(error, InputError) else f"It does not run: {said}") from error
    jobs.finish(model, note=note)


def _check_numbers(path: Path) -> None:
    """Such a network runs without complaint, and finds every photo sound."""
    with path.open("rb") as weights:
        for kind, start, end in tensors_in(File(weights)):
            weights.seek(start)
            if kind in FLOATS and np.isnan(np.frombuffer(weights.read(end - start), FLOATS[kind])).any():
                raise InputError("Some of its weights are not numbers: its training diverged.")


def _run(task: str, folder: Path) -> str:
    rng = np.random.default_rng(0)
    pixels = synthetic.concrete(rng, 480, 640)
    path = synthetic.crack_path(rng, (60, 80), (580, 400), 0.18)
    pixels = synthetic.darken(pixels, synthetic.coverage(pixels.shape[:2], path, 4))
    if task == Task.REBAR:
        loading.load_finder(folder).traces(pixels)
    elif task == Task.PAVEMENT:
        loading.load_classifier(folder).classify(pixels, RoadArea.whole())
    else:
        findings = loading.load_analyser(folder).analyse(Photo.of(pixels)).findings
        if task == Task.CRACKS and not any(each.kind == Kind.CRACK for each in findings):
            return MISSED
    return ""
