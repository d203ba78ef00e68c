"""A fine-tuning as its page shows it: how far it has come, its loss curve, and what the comparison says."""

from typing import Any

import numpy as np

from inspection.learning.models import Example, FineTuning
from inspection.models import Photo, State
from ml.kinds import Kind

CURVE_POINTS, CURVE_WIDTH, CURVE_HEIGHT = 60, 500, 150
CLEAR_GAIN = 0.01  # Of overlap.
OVERLAYS = 4


def stage_of(run: FineTuning) -> str:
    if run.state == State.FAILED:
        return run.reason
    if run.state == State.DONE:
        return "Finished."
    if run.new_id:
        kept_out = run.examples.filter(is_kept_out=True)
        doing = f"Comparing the models: {kept_out.exclude(gain=None).count()} of {kept_out.count()} photos."
    elif len(run.losses) >= run.steps:
        doing = "Saving the new model."
    elif run.losses:
        doing = f"Training: step {len(run.losses):,} of {run.steps:,}."
    else:
        doing = "Preparing the photos."
    if run.state == State.QUEUED:
        return f"{doing if run.seconds else ''} Waiting for a worker.".strip()
    return doing


def loss_curve(run: FineTuning) -> dict[str, Any] | None:
    """One step's loss is mostly the luck of its crops, so each point is the mean of several."""
    each = max(1, run.steps // CURVE_POINTS)
    count = len(run.losses) // each
    if count < 2:
        return None
    means = np.reshape(run.losses[: count * each], (count, each)).mean(axis=1)
    top = float(np.ceil(means.max() * 10) / 10) or 1
    xs, ys = (np.arange(count) + 0.5) * each / run.steps * CURVE_WIDTH, (1 - means / top) * CURVE_HEIGHT
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
    return {"points": points, "top": top, "each": each, "first": means[0], "last": means[-1]}


def verdict_of(figures: dict[str, Any]) -> tuple[str, str]:
    """A tone and a sentence. The totals and the count of photos must agree, or one photo could decide."""
    gains = [
        (each["new"]["overlap"] or 0) - (each["old"]["overlap"] or 0) for each in figures["kinds"].values()
    ]
    lead = figures["photos_better"] - figures["photos_worse"]
    if max(gains) >= CLEAR_GAIN and min(gains) > -CLEAR_GAIN and lead > 0:
        return "clear", "The new model is closer to your reviews."
    if min(gains) <= -CLEAR_GAIN and max(gains) < CLEAR_GAIN and lead < 0:
        return "defects", "The new model is further from your reviews."
    return "incomplete", "Neither model is clearly closer to your reviews."


def table_of(figures: dict[str, Any]) -> list[list[str]]:
    """Rows of a label, the old model's figure and the new one's."""
    rows = []
    for slug, sides in sorted(figures["kinds"].items()):  # PostgreSQL keeps no order of keys.
        kind, both = Kind[slug.upper()], (sides["old"], sides["new"])
        is_crack = kind == Kind.CRACK
        overlap = "Overlap, by length of crack (IoU)" if is_crack else f"{kind.label}: overlap (IoU)"
        rows.append([overlap, *(f"{each['overlap'] or 0:.2f}" for each in both)])
        found = f"Share of the confirmed {'length' if is_crack else 'area'} found"
        rows.append([found, *(f"{each['found'] or 0:.0%}" for each in both)])
        for label, part, whole in (
            ("Rejected findings that it reports", "rejected_again", "rejected"),
            (f"Photos with no {slug} in which it reports one", "sound_flagged", "sound"),
        ):
            if both[0][whole]:
                rows.append([label, *(f"{each[part]} of {each[whole]}" for each in both)])
    return rows


def telling_examples(run: FineTuning) -> list[Example]:
    """As many of those that lost most as of those that gained most."""
    compared = run.examples.exclude(gain=None).filter(photo__in=Photo.objects.live()).defer("marks")
    ranked = list(compared.select_related("photo__survey__structure").order_by("-gain", "pk"))
    return ranked if len(ranked) <= OVERLAYS else ranked[: OVERLAYS // 2] + ranked[-OVERLAYS // 2 :]
