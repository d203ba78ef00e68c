"""Importing a file: the one function that the command, the API and the pages call."""

import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from assets.importing import nbi, storing
from assets.importing.layout import decide
from assets.importing.merging import Held, Source, merge
from assets.importing.options import Options, Outcome, Refusal, Rejection, Unreadable
from assets.importing.records import Record, read_records
from assets.importing.staging import Staged, key_of
from assets.importing.tables import read_table
from assets.models import Portfolio

SAMPLE_SIZE = 2000
SAMPLE_POINTS = 30  # Of each line.
# A writer that waits for SQLite's lock tries for it every 0.1 s, so it is left free for longer now and then.
PAUSE_S, PAUSE_EVERY_S = 0.12, 2


def import_register(
    path: Path,
    portfolio: Portfolio,
    options: Options,
    *,
    dry_run: bool = False,
    outcome: Outcome | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Outcome:
    """The whole file is read before anything is written, and a `Refusal` comes before that.

    A portfolio that is not yet saved is saved with its first structures.
    """
    outcome = outcome or Outcome()
    with TemporaryDirectory(prefix="soffit-import-") as scratch:
        table = read_table(path, Path(scratch), options, outcome)
        layout = decide(table, options, portfolio.units, outcome)
        staged = Staged(read_records(table, layout, options, outcome), Path(scratch, "records"))
        if not staged.count and not outcome.rejections and not layout.is_export:
            raise Refusal("The file has no structures below its header.")
        is_inventory = layout.translate is not None
        edition = staged.latest_inspection if is_inventory else None
        source = Source(tuple(layout.extras), edition, is_inventory or layout.is_export)
        if not dry_run and staged.count and portfolio.pk is None:
            portfolio.save()

        sampler, done, paused = random.Random(0), 0, time.monotonic()
        for batch in staged.batches(outcome):
            if dry_run:
                for held in _merge_batch(batch, portfolio, source, staged, outcome):
                    if sampler.random() * staged.count < SAMPLE_SIZE:
                        _add_to_sample(held, outcome)
            elif batch:
                with transaction.atomic():
                    Portfolio.objects.select_for_update(no_key=True).get(pk=portfolio.pk)
                    storing.save(portfolio.pk, _merge_batch(batch, portfolio, source, staged, outcome))
                if time.monotonic() - paused > PAUSE_EVERY_S:
                    time.sleep(PAUSE_S)
                    paused = time.monotonic()
            progress(done := done + len(batch), staged.count)
    outcome.rejections.sort()
    if outcome.unplaced:
        outcome.note("no position, so listed as unplaced.", outcome.unplaced)
    return outcome


def _merge_batch(
    batch: list[Record], portfolio: Portfolio, source: Source, staged: Staged, outcome: Outcome
) -> list[Held]:
    references = [record.reference for record in batch] + [_with_state(r) for r in batch if r.state]
    known, touched = storing.load(portfolio.pk, references), {}
    for record in batch:
        reference = _inventory_reference(record, known, staged) if record.state else record.reference
        key = key_of(reference)
        is_new = key not in known
        held = known[key] = known.get(key) or storing.new(reference, record.defaults)
        try:
            changed = merge(held, record, source, outcome)
        except Unreadable as error:
            outcome.rejections.append(Rejection(record.line, reference, str(error)))
            continue
        outcome.created += is_new
        outcome.updated += changed and not is_new
        outcome.unchanged += not changed and not is_new
        outcome.unplaced += held.values["latitude"] is None
        touched[key] = held
    return list(touched.values())


def _with_state(record: Record) -> str:
    return f"{record.reference[:80]} (state {record.state})"


def _inventory_reference(record: Record, known: dict[str, Held], staged: Staged) -> str:
    """A structure number is unique only in its state, which is added where two states use it."""
    key, qualified = key_of(record.reference), _with_state(record)
    if key_of(qualified) in known:
        return qualified
    state = nbi.state_code(known[key].extras.get(nbi.STATE, "")) if key in known else ""
    is_ours = state == record.state if state else key not in staged.in_several_states
    return record.reference if is_ours else qualified


def _add_to_sample(held: Held, outcome: Outcome) -> None:
    if held.values["latitude"] is not None:
        shown = {
            name: held.values[name] for name in ("reference", "name", "condition", "latitude", "longitude")
        }
        parts = (held.values["line"] or [])[:SAMPLE_POINTS]
        thinned = [[*part[: -1 : len(part) * len(parts) // SAMPLE_POINTS + 1], part[-1]] for part in parts]
        outcome.sample.append(shown | {"line": thinned})
