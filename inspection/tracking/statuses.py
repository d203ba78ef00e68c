"""Each defect's status on each survey after its first, from the pairs' evidence and what people ruled."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from inspection.models import Change, ChangeStatus, Pair, Ruling, Survey
from inspection.rating.kept import Kept
from inspection.rating.shares import shares_in
from inspection.tracking.facts import Facts, Sighting
from inspection.tracking.identity import Strand
from ml.tracking import changes
from ml.tracking.changes import Status
from ml.tracking.evidence import Evidence

# Of one earlier survey's photos: any that shows growth, or else shows the defect, outweighs the rest.
_WEIGHTS = {Status.GROWN: 4, Status.UNCHANGED: 3, Status.NEW: 2, Status.REPAIRED: 1, Status.NOT_SEEN: 0}
LEAST_KEPT = 0.15
_WRITTEN = [each.attname for each in Change._meta.concrete_fields if not each.primary_key]

InForce: TypeAlias = dict[int, float]  # By finding id, the share of it that no later survey has seen.


@dataclass(frozen=True)
class _Verdict:
    change: changes.Change
    pair: Pair
    since: int  # A survey's id.
    mm_per_px: float | None


def store(strands: dict[int, Strand], facts: Facts) -> None:
    wanted = _changes(strands, facts)
    photos = {facts.sightings[pk].photo_id for _, kept in wanted for pk in kept}
    shares = {each.finding_id: each.amounts for each in shares_in(photo__in=photos)}
    for change, kept in wanted:
        for pk, unseen in kept.items():
            each = facts.sightings[pk]
            weight = unseen * (1 - each.repeated)
            amounts = {unit: round(weight * amount, 9) for unit, amount in shares.get(pk, {}).items()}
            place = each.photo_id, each.survey_id, each.element_id, change.defect_id
            change.kept.append(vars(Kept(pk, *place, each.kind, each.state, change.is_kept, amounts)))
    stored = {
        (row.survey_id, row.defect_id): row for row in Change.objects.filter(defect__in=facts.defect_ids)
    }
    written = []
    for change, _ in wanted:
        old = stored.pop((change.survey_id, change.defect_id), None)
        if old is None or any(getattr(old, name) != getattr(change, name) for name in _WRITTEN):
            written.append(change)
    stale = [row.pk for row in stored.values()]
    for start in range(0, len(stale), 500):
        Change.objects.filter(pk__in=stale[start : start + 500]).delete()
    Change.objects.bulk_create(
        written, update_conflicts=True, unique_fields=["survey", "defect"], update_fields=_WRITTEN
    )


def _changes(strands: dict[int, Strand], facts: Facts) -> list[tuple[Change, InForce]]:
    """Each with the earlier findings that it keeps in force."""
    pairs = defaultdict(list)
    for pair in facts.pairs:
        earlier, later = sorted((pair.one_survey, pair.other_survey), key=facts.order.__getitem__)
        pairs[later].append((pair, earlier))
    rulings = _rulings(strands, facts)
    rows, in_force = [], dict[Strand, InForce]()
    for place, survey in enumerate(facts.surveys):
        before, seen = defaultdict[Strand, InForce](dict), defaultdict[Strand, list[Sighting]](list)
        for strand, findings in in_force.items():
            before[strand.at(place)] |= findings
        for each in facts.by_survey[survey.pk]:
            seen[strands[each.id]].append(each)
        verdicts, framed = defaultdict(list), dict[int, float]()
        for pair, earlier in pairs[survey.pk]:
            for strand, verdict in _judged(pair, earlier, strands, place, facts, framed):
                verdicts[strand].append(verdict)
        ruled = {strand.at(place): ruling for strand, ruling in rulings[survey.pk]}
        in_force = {}
        for strand in [*(before | seen)]:
            now, kept = seen[strand], before[strand]
            then = [facts.sightings[pk] for pk in kept]
            row = _row(survey, then, now, verdicts[strand], ruled.get(strand), facts)
            if row and row.status == ChangeStatus.REPAIRED and not row.needs_confirming:
                kept = {}
            elif now:
                kept = _unframed(kept, framed)
            if kept or now:
                in_force[strand] = kept | {each.id: 1.0 for each in now}
            if row:
                row.defect_id, row.is_kept = strand.defect_id, bool(kept and not now)
                row.finding_id = max(
                    now or then, key=lambda each: (each.state or 0, each.area_px, each.id)
                ).id
                rows.append((row, kept))
    return rows


def _unframed(findings: InForce, framed: dict[int, float]) -> InForce:
    """Of a defect that was found again. With no aligned photos, a person has said that it is the same."""
    if not findings.keys() & framed.keys():
        return {}
    left = {pk: min(share, 1 - framed.get(pk, 0)) for pk, share in findings.items()}
    return {pk: share for pk, share in left.items() if share > LEAST_KEPT}


def _rulings(strands: dict[int, Strand], facts: Facts) -> dict[int, list[tuple[Strand, Ruling]]]:
    """By survey, oldest first. One on a finding that was merged into another goes to its defect."""
    by_defect = {strand.defect_id: strand for strand in strands.values()}
    rulings = defaultdict(list)
    for ruling in facts.rulings:
        finding = ruling.finding
        heir = (
            by_defect.get(finding.defect.merged_into_id or finding.defect_id) if finding.archived_at else None
        )
        if strand := strands.get(finding.pk) or heir:
            rulings[ruling.survey_id].append((strand, ruling))
    return rulings


def _judged(
    pair: Pair, earlier: int, strands: dict[int, Strand], place: int, facts: Facts, framed: dict[int, float]
) -> list[tuple[Strand, _Verdict]]:
    """It also notes in `framed` the share of each earlier finding that the later photos hold."""
    sides: dict[Strand, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    scales = {}
    for pk, (kind, *fields) in pair.evidence.items():
        if (each := facts.sightings.get(int(pk))) and kind == each.kind:
            strand, evidence, is_later = (
                strands[each.id].at(place),
                Evidence(*fields),
                each.survey_id != earlier,
            )
            sides[strand][is_later].append(evidence)
            if not is_later:
                framed[each.id] = framed.get(each.id, 0) + (
                    evidence.framed / evidence.size if evidence.size else 1
                )
            if each.mm_per_px and (is_later or strand not in scales):
                scales[strand] = each.mm_per_px / (evidence.zoom if is_later else 1)
    return [
        (strand, _Verdict(change, pair, earlier, scales.get(strand)))
        for strand, both in sides.items()
        if (change := changes.judge(*both))
    ]


def _row(
    survey: Survey,
    before: list[Sighting],
    now: list[Sighting],
    verdicts: list[_Verdict],
    ruling: Ruling | None,
    facts: Facts,
) -> Change | None:
    telling = [each for each in verdicts if each.change.status != Status.NOT_SEEN]
    if now:
        telling = [each for each in telling if each.change.status != Status.REPAIRED]
    if best := max(
        telling,
        key=lambda each: (facts.order[each.since], _WEIGHTS[each.change.status], each.change.compared),
        default=None,
    ):
        change = best.change
        if change.status == Status.NEW and before:  # A branch of a known defect.
            change = replace(change, status=Status.GROWN)
        row = Change(
            since_id=best.since,
            pair=best.pair,
            suggested=change.status.value,
            needs_confirming=change.needs_confirming,
            size_change_px=change.size_change,
            size_error_px=change.size_error,
            width_change_px=change.width_change,
            width_error_px=change.width_error,
            mm_per_px=best.mm_per_px,
        )
    elif before:
        since = facts.surveys[max(facts.order[each.survey_id] for each in before)]
        if since.date == survey.date and not (now or verdicts or ruling):  # Another part of the same visit.
            return None
        shown = verdicts[0] if verdicts else None
        row = Change(since_id=shown.since if shown else since.pk, pair=shown.pair if shown else None)
        row.suggested = "" if now else ChangeStatus.NOT_SEEN
    else:
        return None
    row.survey_id, row.status = survey.pk, row.suggested
    if ruling and ruling.status and not (now and ruling.status in (Status.REPAIRED, Status.NOT_SEEN)):
        row.ruling, row.status, row.needs_confirming = ruling, ruling.status, False
    return row
