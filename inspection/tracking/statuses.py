"""Each defect's status on each survey after its first, from the pairs' evidence and what people ruled."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from inspection.models import Change, ChangeStatus, Pair, Ruling, Survey
from inspection.rating.shares import shares_in
from inspection.tracking.facts import Facts, Sighting
from inspection.tracking.identity import Strand
from ml.tracking import changes
from ml.tracking.changes import Status
from ml.tracking.evidence import Evidence

# Of one earlier survey's photos: any that shows growth, or else shows the defect, outweighs the rest.
_WEIGHTS = {Status.GROWN: 4, Status.UNCHANGED: 3, Status.NEW: 2, Status.REPAIRED: 1, Status.NOT_SEEN: 0}
_WRITTEN = [each.attname for each in Change._meta.concrete_fields if not each.primary_key]


@dataclass(frozen=True)
class _Verdict:
    change: changes.Change
    pair: Pair
    since: int  # A survey's id.
    mm_per_px: float | None


def store(strands: dict[int, Strand], facts: Facts) -> None:
    wanted = _changes(strands, facts)
    surveys = {each.survey_id for _, kept in wanted for each in kept}
    shares = {each.finding_id: each for each in shares_in(photo__survey__in=surveys)}
    for change, kept in wanted:
        if sized := [shares[each.id] for each in kept if each.id in shares]:
            change.kept_amounts = {
                unit: round(sum(each.amounts.get(unit, 0) * (1 - each.repeated) for each in sized), 9)
                for unit in ("m2", "m")
            }
    stored = {
        (row.survey_id, row.defect_id): row
        for row in Change.objects.filter(defect__structure=facts.structure_id)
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


def _changes(strands: dict[int, Strand], facts: Facts) -> list[tuple[Change, list[Sighting]]]:
    """Each with the earlier findings that it keeps in force."""
    pairs, rulings = defaultdict(list), defaultdict(list)
    for pair in facts.pairs:
        earlier, later = sorted(
            (facts.survey_of[pk] for pk in (pair.first_id, pair.second_id)), key=facts.order.__getitem__
        )
        pairs[later].append((pair, earlier))
    for ruling in facts.rulings:
        rulings[ruling.survey_id].append(ruling)
    rows, last_seen = [], dict[Strand, list[Sighting]]()
    for place, survey in enumerate(facts.surveys):
        before, seen = (defaultdict[Strand, list[Sighting]](list) for _ in range(2))
        for strand, sightings in last_seen.items():
            before[strand.at(place)] += sightings
        for each in facts.by_survey[survey.pk]:
            seen[strands[each.id]].append(each)
        verdicts = defaultdict(list)
        for pair, earlier in pairs[survey.pk]:
            for strand, verdict in _judged(pair, earlier, strands, place, facts):
                verdicts[strand].append(verdict)
        ruled = {strands[r.finding_id].at(place): r for r in rulings[survey.pk] if r.finding_id in strands}
        last_seen = dict(before) | seen
        for strand, sightings in list(last_seen.items()):
            row = _row(survey, before[strand], seen[strand], verdicts[strand], ruled.get(strand), facts)
            if row is None:
                continue
            row.defect_id = strand.defect_id
            row.finding_id = max(sightings, key=lambda each: (each.state or 0, each.area_px, each.id)).id
            is_mended = row.status == ChangeStatus.REPAIRED and not row.needs_confirming
            row.is_kept = not (seen[strand] or is_mended)
            rows.append((row, sightings if row.is_kept else []))
            if is_mended:
                del last_seen[strand]
    return rows


def _judged(
    pair: Pair, earlier: int, strands: dict[int, Strand], place: int, facts: Facts
) -> list[tuple[Strand, _Verdict]]:
    sides: dict[Strand, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    scales = {}
    for pk, stored in pair.evidence.items():
        if (each := facts.sightings.get(int(pk))) and stored["kind"] == each.kind:
            strand, evidence, is_later = (
                strands[each.id].at(place),
                Evidence(**stored["fields"]),
                each.survey_id != earlier,
            )
            sides[strand][is_later].append(evidence)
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
