"""Which structure a row means, where the file has no references and several share a name and a position."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, TypeAlias

from assets.importing.fields import PLAIN, ROW_NUMBERS, squeezed
from assets.importing.held import Held, Source
from assets.importing.records import Rated, Record
from assets.models import ExtraColumns
from assets.models.extras import FILE

Traits: TypeAlias = frozenset[tuple[str, str]]

COMMON = 50  # A value that more siblings share tells none of them apart.


def numbered(
    batch: list[Record], source: Source, load: Callable[[list[str]], dict[str, Held]]
) -> tuple[list[Record], dict[str, Held]]:
    """The records with their own references, and the structures that they may mean.

    The first of several keeps the reference that was made up for them all. The others have -2, -3 and so on.
    """
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in batch:
        groups[record.reference].append(record)
    known: dict[str, Held] = {}
    unfinished, start, stop = list(groups), 1, 3
    while unfinished:
        known |= load([_nth(shared, number) for shared in unfinished for number in range(start, stop)])
        unfinished = [shared for shared in unfinished if _nth(shared, stop - 1) in known]
        start, stop = stop, 2 * stop
    stored: dict[str, list[str]] = defaultdict(list)
    for reference in sorted(known, key=lambda reference: (len(reference), reference)):
        stored["-".join(reference.split("-")[:2])].append(reference)

    telling = {name for name in source.names if squeezed(name) not in ROW_NUMBERS}
    records = []
    for shared, group in groups.items():
        if len(group) == 1 and stored[shared] in ([], [shared]):
            records += group
            continue
        rows = [
            (_traits(r.values, r.rated, ExtraColumns.unpack(r.names or source.names, r.packed), telling), r)
            for r in group
        ]
        rows.sort(key=lambda row: sorted(row[0]))  # So that the file's order does not count.
        theirs = {reference: _stored_traits(known[reference], telling) for reference in stored[shared]}
        paired = _paired([traits for traits, _ in rows], theirs)
        free = (_nth(shared, number) for number in count(1) if _nth(shared, number) not in known)
        records += [r._replace(reference=paired.get(at) or next(free)) for at, (_, r) in enumerate(rows)]
    return records, known


def _nth(shared: str, number: int) -> str:
    return f"{shared}-{number}" if number > 1 else shared


def _traits(values: dict[str, Any], rated: Rated | None, extras: dict[str, str], telling: set[str]) -> Traits:
    found = [(name, str(values[name])) for name in PLAIN if name in values]
    found += [(f"own {name}", text) for name, text in extras.items() if text and name in telling]
    if rated:
        found.append(("rating", rated.condition if rated.lowest is None else str(rated.components)))
    return frozenset(found)


def _stored_traits(held: Held, telling: set[str]) -> Traits:
    rated = next((each.rated for each in reversed(held.ratings) if each.is_imported), None)
    return _traits(held.last_imported(FILE), rated, held.extras, telling)


def _paired(rows: list[Traits], stored: dict[str, Traits]) -> dict[int, str]:
    """Rows take the structures that are the same, then those most alike, then any that are left."""
    paired: dict[int, str] = {}
    left = dict(stored)

    def pair(candidates: Iterable[tuple[int, str]]) -> None:
        for at, reference in candidates:
            if at not in paired and reference in left:
                paired[at] = reference
                del left[reference]

    same: dict[Traits, list[str]] = defaultdict(list)
    for reference, traits in reversed(stored.items()):
        same[traits].append(reference)
    pair((at, same[traits].pop()) for at, traits in enumerate(rows) if same[traits])

    having: dict[tuple[str, str], list[str]] = defaultdict(list)
    for reference, traits in left.items():
        for trait in traits:
            having[trait].append(reference)
    likeness: Counter[tuple[int, str]] = Counter()
    for at, traits in enumerate(rows):
        for trait in traits if at not in paired else ():
            if len(having[trait]) <= COMMON:
                # A rating says less of which structure this is than what it is made of, or where it stands.
                weight = 1 if trait[0] in ("rating", "inspected_on") else 3
                likeness.update({(at, reference): weight for reference in having[trait]})
    pair(sorted(likeness, key=lambda both: (-likeness[both], both)))
    pair(zip([at for at in range(len(rows)) if at not in paired], list(left), strict=False))
    return paired
