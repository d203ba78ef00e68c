"""How well predicted masks match labelled ones, as counts that add up over a folder."""

from collections import Counter

import cv2
import numpy as np
from skimage.morphology import disk, skeletonize

from ml.arrays import Plane
from ml.kinds import Kind
from ml.measuring.regions import Region

TOLERANCE_PX = 4  # Between centre lines, as in Benz and Rodehorst's OmniCrack30k (2024).


def count(mask: Plane) -> int:
    return int(np.count_nonzero(mask))


def widen(mask: Plane, by_px: int) -> Plane:
    return np.asarray(cv2.dilate(mask.view(np.uint8), disk(by_px).astype(np.uint8)), bool)


def is_right(kind: Kind, truth: Plane, regions: list[Region]) -> list[bool]:
    """A finding is right when at least half of it lies on a label of its kind, or for a crack, beside one."""
    on_label = widen(truth, TOLERANCE_PX) if kind == Kind.CRACK else truth
    return [bool(on_label[region.ys, region.xs].mean() >= 0.5) for region in regions]


def overlap(truth: Plane, predicted: Plane) -> Counter[str]:
    return Counter(
        pictures=1,
        pixels=truth.size,
        true=count(truth),
        shared=count(truth & predicted),
        marked=count(truth) + count(predicted),
        sound=int(not truth.any()),
        sound_flagged=int(predicted.any() and not truth.any()),
    )


def line_overlap(truth: Plane, predicted: Plane) -> Counter[str]:
    labelled, traced = skeletonize(truth), skeletonize(predicted)
    return Counter(
        line=count(labelled),
        line_found=count(labelled & widen(traced, TOLERANCE_PX)),
        line_invented=count(traced & ~widen(labelled, TOLERANCE_PX)),
    )


def summarise(counts: Counter[str]) -> dict[str, float | None]:
    ratios = {
        "iou": (counts["shared"], counts["marked"] - counts["shared"]),
        "f1": (2 * counts["shared"], counts["marked"]),
        "cliou": (counts["line_found"], counts["line"] + counts["line_invented"]),
        "line_recall": (counts["line_found"], counts["line"]),
        "false_alarms": (counts["sound_flagged"], counts["sound"]),
    }
    shares = {
        name: round(float(part / whole), 4) if whole else None for name, (part, whole) in ratios.items()
    }
    return {"images": counts["pictures"], **shares}
