"""States in words. A stored reason holds its lengths in braces, so that it reads in any units."""

import re
from dataclasses import dataclass

from assets.models import Units
from assets.units import show_exactly, show_measured
from inspection.models import Finding, FindingState, Verdict


@dataclass(frozen=True)
class Wording:
    label: str
    reason: str
    state: int | None = None  # The one that counts.
    best: int | None = None
    rule: str = ""
    source: str = ""
    assumption: str = ""
    override: str = ""

    @property
    def explanation(self) -> str:
        rule = self.rule and f"{self.rule} ({self.source})."
        override = self.override and f"{self.override.removesuffix('.')}."
        return " ".join(filter(None, (override, self.reason, self.assumption, rule)))


def limit(mm: float) -> str:
    return f"{{{mm:f}}}"


def measured(mm: float, error_mm: float) -> str:
    return f"{{{mm:f}±{error_mm:f}}}"


def in_units(reason: str, units: str) -> str:
    def length(found: re.Match[str]) -> str:
        if found[2]:
            return show_measured(float(found[1]), float(found[2]), units)
        return show_exactly(float(found[1]), "mm", units)

    return re.sub(r"\{([\d.]+)(?:±([\d.]+))?\}", length, reason)


def label(best: int | None, worst: int | None) -> str:
    if not (best and worst):
        return "No state"
    return (
        f"State {worst}" if best == worst else f"State {best} {'or' if worst == best + 1 else 'to'} {worst}"
    )


def state_of(finding: Finding, units: str = Units.METRIC) -> Wording:
    rated: FindingState | None = getattr(finding, "rated", None)
    if rated is None:
        rejected = finding.verdict == Verdict.REJECTED
        return Wording(
            label(None, None), "A rejected finding is not rated." if rejected else "Not yet rated."
        )
    best, reason = rated.best, in_units(rated.reason, units)
    if rated.override:
        best, reason = rated.state, f"Soffit suggested {label(rated.best, rated.worst).lower()}. {reason}"
    material = rated.get_assumed_display().lower()
    return Wording(
        label(best, rated.state),
        reason,
        rated.state,
        best,
        rated.rule,
        rated.source,
        material and f"The photo has no element, so its material is assumed: {material}.",
        str(rated.override or ""),
    )
