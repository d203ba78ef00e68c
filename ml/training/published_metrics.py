"""The measures that the papers report, from scikit-learn and from COCO's own tools."""

import io
from collections import Counter
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn import metrics

from ml.measuring.regions import Region


def of_pixels(counts: Counter[str]) -> dict[str, Any]:
    """From the counts of `metrics.overlap`. The confusion matrix has a row for each truth: sound, defect."""
    missed, invented = counts["true"] - counts["shared"], counts["marked"] - counts["true"] - counts["shared"]
    cells = [counts["pixels"] - counts["true"] - invented, invented, missed, counts["shared"]]
    pixels = {"y_true": [0, 0, 1, 1], "y_pred": [0, 1, 0, 1], "sample_weight": cells}
    shares = {
        "pixel_accuracy": metrics.accuracy_score(**pixels),
        "precision": metrics.precision_score(**pixels, zero_division=np.nan),
        "recall": metrics.recall_score(**pixels, zero_division=np.nan),
    }
    return {**_rounded(shares), "confusion": metrics.confusion_matrix(**pixels).tolist()}


class Matches:
    """Labelled objects and found ones, picture by picture, for average precision."""

    def __init__(self) -> None:
        self._pictures: list[dict[str, int]] = []
        self._true: list[dict[str, Any]] = []
        self._found: list[dict[str, Any]] = []

    def add(
        self, shape: tuple[int, ...], true: list[Region], found: list[tuple[Region, float | None]]
    ) -> None:
        self._pictures.append({"id": len(self._pictures), "height": shape[0], "width": shape[1]})
        self._true += [self._object(region, shape) for region in true]
        self._found += [self._object(region, shape) | {"score": score} for region, score in found]

    def precisions(self, *, of_masks: bool) -> dict[str, float | None]:
        """AP is the mean over overlaps from 0.5 to 0.95. Recall is the share of the objects found, at 0.5."""
        if not self._true:
            return {}
        with redirect_stdout(io.StringIO()):
            sets = (self._indexed(self._true), self._indexed(self._found))
            judge = COCOeval(*sets, "segm" if of_masks else "bbox")
            judge.evaluate()
            judge.accumulate()
            judge.summarize()
        figures = dict(zip(("ap", "ap50", "ap75"), judge.stats, strict=False))
        return _rounded(figures | {"recall": judge.eval["recall"][0, 0, 0, -1]})

    def _object(self, region: Region, shape: tuple[int, ...]) -> dict[str, Any]:
        places = np.sort(region.xs.astype(np.int64) * shape[0] + region.ys)  # COCO counts down the columns.
        breaks = np.flatnonzero(np.diff(places) > 1)
        edges = np.c_[places[np.r_[0, breaks + 1]], places[np.r_[breaks, -1]] + 1].ravel()
        runs = {"size": list(shape), "counts": np.diff(edges, prepend=0, append=shape[0] * shape[1]).tolist()}
        encoded = run_lengths.frPyObjects(runs, *shape)
        box = run_lengths.toBbox(encoded).tolist()
        return {
            "image_id": len(self._pictures) - 1,
            "segmentation": encoded,
            "bbox": box,
            "area": len(places),
        }

    def _indexed(self, objects: list[dict[str, Any]]) -> Any:
        listed = [
            each | {"id": number, "category_id": 1, "iscrowd": 0} for number, each in enumerate(objects, 1)
        ]
        coco: Any = COCO()
        coco.dataset = {"images": self._pictures, "categories": [{"id": 1}], "annotations": listed}
        coco.createIndex()
        return coco


def _rounded(shares: dict[str, float]) -> dict[str, float | None]:
    return {name: None if np.isnan(share) else round(float(share), 4) for name, share in shares.items()}
