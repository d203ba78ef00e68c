"""The old model beside the new, on the reviewed photos of structures that neither has learnt from."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from skimage.morphology import skeletonize

from inspection.learning.loading import load_analyser
from inspection.learning.models import Example, FineTuning
from inspection.pictures import read_original
from ml.arrays import Plane, Rgb
from ml.finding import Finding
from ml.kinds import NETWORK_KINDS, Kind
from ml.overlay import draw
from ml.photo import shrink, to_jpeg
from ml.tracking.links import samples
from ml.training import metrics
from ml.training.dataset import targets
from ml.training.finetuning import Review

SIDES = ("old", "new")
PANEL_PX = 640
SAME_WITHIN = 0.02  # Of overlap, for one photo.


def compare(example: Example, review: Review, old: Path, new: Path) -> None:
    """Through the whole analysis, since that is what a survey would get."""
    network, photo = example.run.finds, read_original(example.photo)
    shown, counts = [review], {}
    for side, folder in zip(SIDES, (old, new), strict=True):
        shown.append(found := Review(load_analyser(folder).analyse(photo).findings, []))
        masks = [each.mask(photo.pixels.shape, network) for each in (review, found)]
        counts[side] = {kind.slug: _count(kind, masks, review.rejected) for kind in NETWORK_KINDS[network]}
    before, after = (_overlap(counts[side]) for side in SIDES)
    jpeg = _panels(photo.pixels, shown, network)
    name = default_storage.save(f"finetuning/{hashlib.sha256(jpeg).hexdigest()}.jpg", ContentFile(jpeg))
    Example.objects.filter(pk=example.pk).update(counts=counts, gain=after - before, overlay=name)


def figures_of(run: FineTuning) -> dict[str, Any]:
    examples = list(run.examples.filter(is_kept_out=True))
    kinds = NETWORK_KINDS[run.finds]
    confirmed = [
        mark
        for each in examples
        for mark in each.marks["confirmed"]
        if mark["kind"] in [kind.slug for kind in kinds]
    ]
    gains = np.array([each.gain for each in examples])
    return {
        "kinds": {
            kind.slug: {
                side: _summary(
                    kind, sum((Counter((each.counts or {})[side][kind.slug]) for each in examples), Counter())
                )
                for side in SIDES
            }
            for kind in kinds
        },
        "photos_better": int((gains > SAME_WITHIN).sum()),
        "photos_worse": int((gains < -SAME_WITHIN).sum()),
        "confirmed": len(confirmed),
        "drawn_or_reshaped": sum(mark["is_own"] for mark in confirmed),
    }


def _count(kind: Kind, masks: list[Plane], rejected: list[Finding]) -> Counter[str]:
    truth, found = (targets(mask, frozenset([kind]), (kind,))[0][0] for mask in masks)
    count, near = metrics.overlap(truth, found), metrics.widen(found, metrics.TOLERANCE_PX)
    if kind == Kind.CRACK:
        # A reviewer vouches for an outline, not for the line down its middle. Matching line with line
        # would mark any model down for not tracing a wide crack just as the old one did.
        confirmed, traced = skeletonize(truth), skeletonize(found)
        count.update(
            line=metrics.count(confirmed),
            line_found=metrics.count(confirmed & near),
            line_invented=metrics.count(traced & ~metrics.widen(truth, metrics.TOLERANCE_PX)),
        )
    for finding in rejected:
        if finding.kind == kind:
            xs, ys = samples(finding).clip(0, np.array(near.shape[::-1]) - 1).astype(int).T
            count.update(rejected=1, rejected_again=int(near[ys, xs].mean() >= 0.5))
    return count


def _summary(kind: Kind, count: Counter[str]) -> dict[str, Any]:
    shares = metrics.summarise(count)
    if kind == Kind.CRACK:
        overlap, found = shares["cliou"], shares["line_recall"]
    else:
        overlap, found = shares["iou"], round(count["shared"] / count["true"], 4) if count["true"] else None
    totals = {name: count[name] for name in ("rejected", "rejected_again", "sound", "sound_flagged")}
    return {"overlap": overlap, "found": found, **totals}


def _overlap(counts: dict[str, Counter[str]]) -> float:
    """Of one photo. It is whole where nothing is there and nothing was found."""
    each = [_summary(Kind[kind.upper()], count)["overlap"] for kind, count in counts.items()]
    return float(np.mean([1 if overlap is None else overlap for overlap in each]))


def _panels(pixels: Rgb, reviews: list[Review], network: str) -> bytes:
    small = shrink(pixels, PANEL_PX)
    # Without centre lines, every outline is drawn equally thick.
    shown = ([replace(each, centre_lines=[]) for each in review.shown(network)] for review in reviews)
    panels = [draw(small, findings, [], small.shape[1] / pixels.shape[1], PANEL_PX) for findings in shown]
    framed = [cv2.copyMakeBorder(each, 0, 0, 3, 3, cv2.BORDER_CONSTANT, value=(255,) * 3) for each in panels]
    return to_jpeg(np.hstack(framed))
