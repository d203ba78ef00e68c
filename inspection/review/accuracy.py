"""How the models compare with one portfolio's own decisions and gauge readings."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Case, Exists, F, OuterRef, When

from assets.models import Portfolio, Structure
from inspection import census
from inspection.models import Finding, Verdict
from inspection.models.findings import KINDS

BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 0.85), (0.85, 1.01))


@dataclass(frozen=True)
class Share:
    """With its 90% Wilson interval, because a few decisions prove little."""

    count: int
    of: int

    @property
    def percents(self) -> list[int]:
        """The share, and the two ends of its interval."""
        share, z = self.count / self.of, 1.645
        middle = (self.count + z * z / 2) / (self.of + z * z)
        reach = z * np.sqrt(self.count * (1 - share) + z * z / 4) / (self.of + z * z)
        return [round(100 * each) for each in (share, middle - reach, middle + reach)]

    def __str__(self) -> str:
        return "{}% ({} to {})".format(*self.percents) if self.of else "\N{EN DASH}"


def decisions(portfolio: Portfolio) -> dict[str, Any]:
    """By the kind that the model said. A finding whose kind was changed counts as wrong."""
    band = Case(*(When(confidence__lt=high, then=index) for index, (_, high) in enumerate(BANDS)))
    names = ("origin", "verdict", "is_reshaped", "kind", "suggested_kind", "model", "band")
    findings: Any = Finding.objects.live().annotate(model=F("analysis__model"), band=band)
    counts = census.count(
        "decisions", findings.values_list(*names), "photo__survey__structure", [portfolio.pk]
    )
    by_model: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    by_band: dict[int, Counter[str]] = defaultdict(Counter)
    drawn: Counter[str] = Counter()
    for values, count in counts.items():
        row: dict[str, Any] = dict(zip(names, values, strict=True), count=count)
        if row["origin"] == Finding.Origin.PERSON:
            drawn[row["kind"]] += row["count"] * (row["verdict"] != Verdict.REJECTED)
            continue
        said = row["suggested_kind"] or row["kind"]
        outcome = Verdict.REJECTED if said != row["kind"] else row["verdict"]
        by_model[row["model"], said].update(
            {outcome: row["count"], "reshaped": row["count"] * row["is_reshaped"]}
        )
        if row["band"] is not None:
            by_band[row["band"]][outcome] += row["count"]

    def right(counts: Counter[str]) -> Share:
        return Share(counts[Verdict.ACCEPTED], counts[Verdict.ACCEPTED] + counts[Verdict.REJECTED])

    labels = dict(KINDS)
    return {
        "models": [
            {
                "model": model,
                "kind": labels[kind],
                "right": right(counts),
                **{name: counts[name] for name in (*Verdict.values, "reshaped")},
            }
            for (model, kind), counts in sorted(by_model.items())
        ],
        "bands": [
            {"from": round(100 * low), "to": min(100, round(100 * high)), "right": right(by_band[index])}
            for index, (low, high) in enumerate(BANDS)
            if right(by_band[index]).of
        ],
        "drawn": [(labels[kind], count) for kind, count in sorted(drawn.items()) if count],
    }


def gauge_readings(portfolio: Portfolio) -> dict[str, Any] | None:
    """Each crack's greatest width in its photo, against the gauge."""
    gauged = Finding.objects.filter(gauge_mm__isnull=False).values("pk")  # Few, and they have an index.
    structures = Structure.objects.filter(pk=OuterRef("photo__survey__structure"), portfolio=portfolio)
    both = Finding.objects.standing().filter(Exists(structures), pk__in=gauged, max_width_mm__isnull=False)
    rows = np.array([*both.values_list("pk", "gauge_mm", "max_width_mm", "width_error_mm")], float)
    if not len(rows):
        return None
    _, gauge, photo, stated = rows.T
    errors = photo - gauge
    worst = rows[np.argsort(-np.abs(errors))[:10], 0].astype(int).tolist()
    found = both.for_lists().in_bulk(worst)
    top = float(1.1 * max(gauge.max(), photo.max()))
    return {
        "count": len(rows),
        "mean_error_mm": float(np.abs(errors).mean()),
        "bias_mm": float(errors.mean()),
        "within": Share(int((np.abs(errors) <= stated + 1e-9).sum()), len(rows)),
        "worst": [found[pk] for pk in worst],
        "top_mm": top,
        "dots": (np.column_stack([gauge, top - photo])[-1000:] * 200 / top).round(1).tolist(),
    }
