"""Which findings are one defect, and what it is called.

Surveys are taken in order of date. Each finding carries on the strand that it is linked to. Where it links
two, the strand with the older label goes on, and the other keeps its own label for the years before.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from scipy.cluster.hierarchy import DisjointSet

from inspection.models import Defect, Finding
from inspection.review.recording import new_defects
from inspection.tracking.facts import Facts, Sighting
from ml.tracking.links import share_of


@dataclass(eq=False)
class Strand:
    sightings: list[Sighting] = field(default_factory=list)
    joined: "Strand | None" = None
    joined_at: int = 0  # The place of the survey that showed it.
    defect_id: int = 0

    def at(self, place: float) -> "Strand":
        """What it had become by the survey in that place."""
        strand = self
        while strand.joined and strand.joined_at <= place:
            strand = strand.joined
        return strand


def trace(facts: Facts) -> dict[int, Strand]:
    """Each finding's strand."""
    groups, strands = _Groups(facts), {}
    living: dict[int, list[Strand]] = {}
    ties = _ties(facts)
    for place, survey in enumerate(facts.surveys):
        for first, second in ties[place]:
            groups.join(first, second)
        before, living = living, defaultdict(list)
        for root, held in before.items():
            living[groups[root]] += held
        for sighting in facts.by_survey[survey.pk]:
            held = living[groups[sighting.id]]
            if len(held) != 1:
                heir = min(held, key=lambda each: _labels(each, facts)[0], default=Strand())
                for other in set(held) - {heir}:
                    other.joined, other.joined_at = heir, place
                held[:] = [heir]
            strands[sighting.id] = held[0]
            held[0].sightings.append(sighting)
    return strands


class _Groups:
    """Findings joined into groups, but never two that a person has told apart."""

    def __init__(self, facts: Facts) -> None:
        self._sets, self._apart = DisjointSet(facts.sightings), defaultdict(set)
        for (first, second), is_same in facts.kinships.items():
            if not is_same:
                self._apart[first].add(second)
                self._apart[second].add(first)

    def __getitem__(self, finding_id: int) -> int:
        return self._sets[finding_id]

    def join(self, first: int, second: int) -> None:
        first, second = self[first], self[second]
        if first != second and not any(self[each] == second for each in self._apart[first]):
            self._sets.merge(first, second)
            self._apart[self[first]] = self._apart[first] | self._apart[second]


def _ties(facts: Facts) -> dict[int, list[tuple[int, int]]]:
    """By the place of the later finding's survey, the surest first."""
    ranked = [(3.0, *both) for both, is_same in facts.kinships.items() if is_same]
    signed_as: dict[int, int] = {}
    for survey in facts.surveys:
        for each in facts.by_survey[survey.pk] if survey.is_signed else ():
            ranked.append((4, signed_as.setdefault(each.defect_id, each.id), each.id))
    for pair in facts.pairs:
        for first, second, *bits in pair.links:
            if facts.are_alike(first, second):
                ranked.append((sum(map(share_of, bits)), first, second))
    ties = defaultdict(list)
    for _, first, second in sorted(ranked, reverse=True):
        ties[max(facts.place(first), facts.place(second))].append((first, second))
    return ties


def _labels(strand: Strand, facts: Facts) -> list[tuple[bool, int, int]]:
    """Those that its findings have now: one that has been signed first, and then the oldest."""
    return sorted(
        {(each.survey_id not in facts.signed, each.number, each.defect_id) for each in strand.sightings}
    )


def name(strands: list[Strand], facts: Facts) -> set[int]:
    """Give each strand its defect, and store that. A signed survey's findings keep their labels.

    Returns the photos whose findings it changed.
    """
    taken: set[int] = set()
    for strand in sorted(strands, key=lambda each: (*_labels(each, facts)[0], bool(each.joined))):
        strand.defect_id = next((pk for *_, pk in _labels(strand, facts) if pk not in taken), 0)
        taken.add(strand.defect_id)
    nameless = [strand for strand in strands if not strand.defect_id]
    made = new_defects(facts.structure_id, [strand.sightings[0].kind for strand in nameless])
    for strand, defect in zip(nameless, made, strict=True):
        strand.defect_id = defect.pk

    defects = Defect.objects.filter(pk__in=[*facts.defect_ids, *(defect.pk for defect in made)])
    stored = dict(defects.values_list("pk", "merged_into"))
    heirs: dict[int, int | None] = {}
    moved = []
    for strand in strands:
        for each in strand.sightings:
            heirs[each.defect_id] = strand.at(len(facts.surveys)).defect_id
            if each.defect_id != strand.defect_id and each.survey_id not in facts.signed:
                moved.append(Finding(pk=each.id, photo_id=each.photo_id, defect_id=strand.defect_id))
    for strand in strands:
        heirs[strand.defect_id] = strand.at(len(facts.surveys)).defect_id if strand.joined else None
    for pk, heir in stored.items():
        if heir and pk not in heirs:  # It has no findings left, and only leads to its heir.
            heirs[pk] = heirs.get(heir) or heir
    Finding.objects.bulk_update(moved, ["defect"], batch_size=200)
    changed = [Defect(pk=pk, merged_into_id=heir) for pk, heir in heirs.items() if heir != stored[pk]]
    Defect.objects.bulk_update(changed, ["merged_into"], batch_size=200)
    return {each.photo_id for each in moved}


def count_once(strands: dict[int, Strand], facts: Facts) -> set[int]:
    """Where photos of one survey overlap, the part in common counts for the worse, or else finer, finding.

    Returns the photos whose findings it changed.
    """

    def precedence(each: Sighting) -> tuple[object, ...]:
        return each.area_mm2 is None, -(each.state or 0), round(each.mm_per_px or 0, 4), each.id

    repeated: dict[int, int] = defaultdict(int)
    links = {(first, second): bits for pair in facts.pairs for first, second, *bits in pair.links}
    for both, bits in links.items():
        if facts.are_alike(*both) and strands[both[0]] is strands[both[1]]:
            first, second = (facts.sightings[pk] for pk in both)
            if first.survey_id == second.survey_id:
                yielding = int(precedence(first) < precedence(second))
                repeated[both[yielding]] |= bits[yielding]
    changed = []
    for each in facts.sightings.values():
        if each.survey_id not in facts.signed and each.repeated != (share := share_of(repeated[each.id])):
            each.repeated = share
            changed.append(Finding(pk=each.id, photo_id=each.photo_id, repeated=share))
    Finding.objects.bulk_update(changed, ["repeated"], batch_size=200)
    return {each.photo_id for each in changed}
