"""One finding's suggested state, from its measurements and the rule for its material."""

from dataclasses import dataclass

from assets.models import Material
from inspection.models import Finding
from inspection.rating import geometry
from inspection.rating.standards import Rule
from inspection.rating.wording import limit, measured
from ml.scale import Scale

OUTLINE_ERROR_PX = 4  # An allowance for the two ends of a distance across an outline.


@dataclass(frozen=True)
class Scene:
    """What the rest of its photo says about a finding."""

    material: str
    scale: Scale | None
    usable: bool
    finest_crack_mm: float | None
    spaced_lines: int = 0  # Lines of crack that stand and have a neighbour.
    has_rejected_cracks: bool = False

    def resolves(self, width_mm: float) -> bool:
        return self.usable and self.finest_crack_mm is not None and self.finest_crack_mm <= width_mm


@dataclass(frozen=True)
class Suggestion:
    reason: str
    best: int | None = None
    worst: int | None = None


def suggest(finding: Finding, rule: Rule | None, scene: Scene) -> Suggestion:
    if finding.judged_state:
        return Suggestion("By the inspector's judgement.", finding.judged_state, finding.judged_state)
    if rule is None:
        material = Material(scene.material).label.lower()
        return Suggestion(
            f"No rule covers {finding.get_kind_display().lower()} where the material is {material}."
        )
    if "state" in rule.settings:
        state = int(rule["state"])
        return Suggestion(f"State {state} wherever it is found. {rule.note}", state, state)
    if finding.gauge_mm or finding.taped_mm:
        return _from_site(finding, rule, scene)
    if scene.scale is None:
        return Suggestion("The photo has no scale, so there is no size to rate.")
    if finding.area_mm2 is None:
        return Suggestion("It lies beyond the reach of the photo's scale, so there is no size to rate.")
    if finding.kind == "spalling":
        return _spall(finding, rule, scene.scale)
    return _crack(finding, rule, scene)


def _from_site(finding: Finding, rule: Rule, scene: Scene) -> Suggestion:
    if finding.taped_mm:
        state = 3 if finding.taped_mm > rule["across_3"] else 2
        reason = (
            f"Taped on site at {limit(finding.taped_mm)} across; state 3 is over {limit(rule['across_3'])}."
        )
        return Suggestion(reason, state, state)
    assert finding.gauge_mm is not None
    state = _by_width(finding.gauge_mm, rule)
    reason = f"Gauge reading of {limit(finding.gauge_mm)}; {_width_limits(rule)}."
    return _with_spacing(Suggestion(reason, state, state), finding, rule, scene)


def _by_width(width_mm: float, rule: Rule) -> int:
    return 1 + (round(width_mm, 6) >= rule["width_2"]) + (round(width_mm, 6) > rule["width_3"])


def _width_limits(rule: Rule) -> str:
    return f"state 2 is from {limit(rule['width_2'])}, and state 3 over {limit(rule['width_3'])}"


def _with_spacing(by_width: Suggestion, finding: Finding, rule: Rule, scene: Scene) -> Suggestion:
    if not (
        scene.scale
        and finding.spacing_mm
        and "pattern" in rule.settings
        and scene.spaced_lines >= rule["pattern"]
    ):
        return by_width
    spacing = finding.spacing_mm, finding.spacing_mm * scene.scale.relative_error
    closest, widest = (1 + (end <= rule["spacing_2"]) + (end < rule["spacing_3"]) for end in _ends(*spacing))
    reason = (
        f"{by_width.reason} Spacing {measured(*spacing)} in a pattern; "
        f"state 2 is from {limit(rule['spacing_2'])}, and state 3 under {limit(rule['spacing_3'])}."
    )
    if scene.has_rejected_cracks:
        reason, widest = f"{reason} That spacing may be to a crack that was rejected.", 1
    return Suggestion(reason, max(by_width.best or 1, widest), max(by_width.worst or 1, closest))


def _spall(finding: Finding, rule: Rule, scale: Scale) -> Suggestion:
    across_mm = geometry.across_mm(finding, scale)
    error_mm = across_mm * scale.relative_error + OUTLINE_ERROR_PX * scale.mm_per_px
    best, worst = (3 if end > rule["across_3"] else 2 for end in _ends(across_mm, error_mm))
    reason = f"{measured(across_mm, error_mm)} across; state 3 is over {limit(rule['across_3'])}."
    if best == 2:
        reason += f" So is a depth over {limit(rule['depth_3'])}, which a photo cannot show."
    return Suggestion(reason, best, worst)


def _crack(finding: Finding, rule: Rule, scene: Scene) -> Suggestion:
    if finding.is_box:
        return Suggestion(
            "Only a box marks it, so it has no width. Draw the crack, or enter a gauge reading."
        )
    if finding.max_width_mm is None:
        return Suggestion("Its width could not be measured: it may be filled.")
    width = finding.max_width_mm, finding.width_error_mm or 0
    by_width = Suggestion(
        f"Width {measured(*width)}; {_width_limits(rule)}.", *(_by_width(end, rule) for end in _ends(*width))
    )
    both = _with_spacing(by_width, finding, rule, scene)
    reason, best, worst = both.reason, both.best or 1, both.worst or 1
    if not scene.usable:
        reason += " The photo is not usable, so it cannot show state 1."
    elif best == 1 and not scene.resolves(rule["width_2"]):
        finest = limit(scene.finest_crack_mm or 0)
        reason += f" The photo shows no crack finer than about {finest}, so it cannot show state 1."
    if scene.resolves(rule["width_2"]):
        return Suggestion(reason, best, worst)
    return Suggestion(reason) if worst == 1 else Suggestion(reason, max(best, 2), worst)


def _ends(value: float, error: float) -> tuple[float, float]:
    return round(value - error, 6), round(value + error, 6)
