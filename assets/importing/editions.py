"""Which structure a row of the National Bridge Inventory means, and which ones a newer edition leaves out."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date

from assets.importing import nbi, storing
from assets.importing.held import Held
from assets.importing.options import Outcome
from assets.importing.records import Record
from assets.importing.staging import Staged, key_of


class Edition:
    def __init__(self, portfolio: int | None, staged: Staged) -> None:
        self._staged = staged
        # Those of the file's states that it does not list, with their editions.
        self._absent: dict[str, date] = {}
        self._by_digits: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for reference, state, edition, archived_at in storing.from_the_inventory(portfolio, staged.states):
            number = reference.removesuffix(f" (state {state})")
            if not staged.lists(number, state):
                self._absent[reference] = date.max if archived_at else edition  # Nobody misses those.
                if number.isdigit():
                    self._by_digits[number.lstrip("0"), state].append((number, reference))

    def identified(
        self, batch: list[Record], load: Callable[[list[str]], dict[str, Held]]
    ) -> tuple[list[Record], dict[str, Held]]:
        """The records with the references that they are stored under, and those structures."""
        known = load([record.reference for record in batch])
        doubtful = {
            at: record
            for at, record in enumerate(batch)
            if not (held := known.get(key_of(record.reference))) or held.state != record.state
        }
        known |= load([each for r in doubtful.values() for each in (_with_state(r), self._twin(r)) if each])
        records = list(batch)
        for at, record in doubtful.items():
            reference = self._reference(record, known)
            if key_of(reference) not in known and (twin := self._twin(record)):
                reference = twin
                del self._absent[twin]
            if reference != record.reference:
                records[at] = record._replace(reference=reference)
        return records, known

    def _reference(self, record: Record, known: dict[str, Held]) -> str:
        """A structure number is unique only in its state, which is added where two states use it."""
        key, qualified = key_of(record.reference), _with_state(record)
        if not record.state or key_of(qualified) in known:
            return qualified if record.state else record.reference
        held = known.get(key)  # One that came in an export has its state only among its extra columns.
        state = held and (held.state or nbi.state_code(held.extras.get(nbi.STATE, "")))
        is_ours = state == record.state if state else key not in self._staged.in_several_states
        return record.reference if is_ours else qualified

    def _twin(self, record: Record) -> str:
        """The same number, before or after a spreadsheet dropped its leading zeros."""
        digits = record.reference.lstrip("0")
        twins = self._by_digits.get((digits, record.state), ())
        found = [ref for number, ref in twins if digits in (number, record.reference) and ref in self._absent]
        return found[0] if len(found) == 1 else ""

    def note_the_missing(self, outcome: Outcome) -> None:
        rejected = {rejection.reference for rejection in outcome.rejections}
        newest = self._staged.latest_inspection or date.min
        missing = sorted(r for r, edition in self._absent.items() if edition < newest and r not in rejected)
        if missing:
            are = "structures are" if len(missing) > 1 else "structure is"
            text = (
                f"{len(missing):,} {are} in an earlier edition and missing from this one. Nothing is removed."
            )
            for reference in missing:
                outcome.note(text, 0, reference)


def _with_state(record: Record) -> str:
    return f"{record.reference[:80]} (state {record.state})"
