"""Storing the states of a photo's findings. `changing` rates whichever photos are out of date."""

from collections import defaultdict

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, NullIf

from assets.models import Material, StructureKind
from inspection.models import (
    Doubt,
    Finding,
    FindingState,
    Override,
    Photo,
    PhotoState,
    State,
    Survey,
    Verdict,
)
from inspection.models.findings import GEOMETRY
from inspection.rating import geometry
from inspection.rating.findings import Scene, suggest
from inspection.rating.rules import Rules, rules_of_structure
from inspection.rating.totals import add_up

BATCH = 200  # Photos in one query.


def assumed_material(structure: str) -> Coalesce:
    """For photos with no element, given the path to their structure, with its `__`."""
    is_road = When(**{f"{structure}kind": StructureKind.ROAD}, then=Value(Material.ASPHALT.value))
    return Coalesce(
        NullIf(f"{structure}material", Value("")),
        Case(is_road, default=Value(Material.REINFORCED_CONCRETE.value)),
    )


_MATERIAL = Coalesce("element__material", assumed_material("survey__structure__"))


def expire(**photos: object) -> None:
    """Have these photos rated again. Saving one does that too, and `refresh` sees a change of material."""
    rated = PhotoState.objects.filter(**photos).values("pk")
    _unsigned().filter(pk__in=rated).update(is_rated=False)


def _unsigned() -> QuerySet[Photo]:
    """Those of a signed survey keep the states that were signed."""
    return Photo.objects.exclude(survey__stage=Survey.Stage.SIGNED)


def unrated() -> QuerySet[Photo]:
    return _unsigned().filter(is_rated=False)


def out_of_date() -> QuerySet[Photo]:
    """Also those that were rated as another material, which takes a look at each."""
    return _unsigned().alias(material=_MATERIAL).filter(Q(is_rated=False) | ~Q(rated__material=F("material")))


def rate_photos(structure_id: int) -> None:
    due = sorted(unrated().filter(survey__structure=structure_id).order_by().values_list("pk", flat=True))
    if due:
        rules = rules_of_structure(structure_id)
        for start in range(0, len(due), BATCH):
            batch = due[start : start + BATCH]
            _rate_batch(batch, rules)
            photos = Photo.objects.filter(pk__in=batch)
            photos.update(is_rated=True)
            add_up(photos)


def _rate_batch(ids: list[int], rules: Rules) -> None:
    findings = defaultdict(list)
    rows = Finding.objects.filter(photo__in=ids, archived_at=None)
    spalls = dict(rows.filter(kind="spalling").values_list("pk", "outline"))  # Their size is read from it.
    for finding in rows.defer(*GEOMETRY):
        if finding.pk in spalls:
            finding.outline = spalls[finding.pk]
        findings[finding.photo_id].append(finding)
    overrides = {each.finding_id: each for each in Override.objects.filter(finding__photo__in=ids)}
    photo_states, finding_states = [], []
    for photo in (
        Photo.objects.filter(pk__in=ids)
        .select_related("analysis", "calibration", "rated")
        .annotate(material=_MATERIAL)
    ):
        scene = _scene(photo, photo.material, findings[photo.pk])
        states = [
            _finding_state(finding, photo, scene, rules, overrides.get(finding.pk))
            for finding in findings[photo.pk]
            if finding.verdict != Verdict.REJECTED
        ]
        finding_states += states
        photo_states.append(_photo_state(photo, scene, rules, states))
    FindingState.objects.filter(photo__in=ids).delete()
    PhotoState.objects.filter(photo__in=ids).delete()
    FindingState.objects.bulk_create(finding_states)
    PhotoState.objects.bulk_create(photo_states)


def _scene(photo: Photo, material: str, findings: list[Finding]) -> Scene:
    quality = photo.analysis.quality if photo.analysis else None
    cracks = [finding for finding in findings if finding.kind == "crack"]
    standing = [crack for crack in cracks if crack.verdict != Verdict.REJECTED]
    return Scene(
        material,
        photo.scale,
        usable=bool(quality and quality.usable),
        finest_crack_mm=quality.finest_crack_mm(photo.scale) if quality else None,
        spaced_lines=sum(crack.branches or 1 for crack in standing if crack.spacing_mm),
        has_rejected_cracks=len(standing) < len(cracks),
    )


def _finding_state(
    finding: Finding, photo: Photo, scene: Scene, rules: Rules, override: Override | None
) -> FindingState:
    rule = rules.covering(scene.material).get(finding.kind)
    suggestion = suggest(finding, rule, scene)
    override = override if override and override.state else None
    return FindingState(
        finding=finding,
        photo=photo,
        kind=finding.kind,
        state=override.state if override else suggestion.worst,
        override=override,
        rule=rule.title if rule else "",
        source=rule.source if rule else "",
        assumed="" if photo.element_id else scene.material,
        **vars(suggestion),
    )


def _photo_state(photo: Photo, scene: Scene, rules: Rules, states: list[FindingState]) -> PhotoState:
    sized = {
        each.pk: each.state
        for each in states
        if each.state and each.finding.area_mm2 is not None and not each.finding.is_box
    }
    strip_mm = rules["quantity"]["strip"]
    versions = sum(
        each.finding.version for each in states if each.finding.is_reshaped or each.finding.suggested_kind
    )
    extents_of = [photo.calibration_id, strip_mm, versions, *map(list, sized.items())]
    before: PhotoState | None = getattr(photo, "rated", None)
    extents = {}
    if before and before.extents_of == extents_of:
        extents = before.extents
    elif sized and scene.scale:
        # A crack's outline is large, and is not needed.
        shapes = Finding.objects.filter(photo=photo, archived_at=None)
        outlines = dict(shapes.exclude(kind="crack").values_list("pk", "outline"))
        rated = [
            (shape, sized[shape.pk]) for shape in shapes.only("box", "centre_lines") if shape.pk in sized
        ]
        for shape, _ in rated:
            if shape.pk in outlines:
                shape.outline = outlines[shape.pk]
        extents = geometry.extents(rated, scene.scale, strip_mm)
    return PhotoState(
        photo=photo,
        material=scene.material,
        doubt=_doubt(photo, scene, rules),
        extents=extents,
        extents_of=extents_of,
        unmeasured=len(states) - len(sized),
    )


def _doubt(photo: Photo, scene: Scene, rules: Rules) -> str:
    covering = rules.covering(scene.material)
    if not (photo.analysis and photo.analysis.state == State.DONE):
        return Doubt.UNANALYSED
    if not scene.usable:
        return Doubt.UNUSABLE
    if not covering:
        return Doubt.NO_RULE
    if scene.scale is None:
        return Doubt.NO_SCALE
    if "crack" in covering and not scene.resolves(covering["crack"]["width_2"]):
        return Doubt.COARSE
    return ""
