"""Importing a file: the one function that the command, the API and the pages call."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection, transaction

from assets import audit
from assets.importing import siblings, storing
from assets.importing.changes import Worst
from assets.importing.editions import Edition
from assets.importing.held import Held, Source
from assets.importing.layout import decide
from assets.importing.merging import merge
from assets.importing.options import Options, Outcome, Refusal, Rejection, Unreadable
from assets.importing.records import Record, read_records
from assets.importing.staging import Staged, key_of
from assets.importing.tables import read_table
from assets.models import Portfolio
from assets.models.extras import EXPORT, FILE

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
    with TemporaryDirectory(prefix="soffit-import-") as scratch, ExitStack() as afterwards:
        table = read_table(path, Path(scratch), options, outcome)
        layout = decide(table, options, portfolio.units, outcome)
        staged = Staged(read_records(table, layout, options, outcome), Path(scratch, "records"))
        if not staged.count and not outcome.rejections and not layout.is_export:
            raise Refusal("The file has no structures below its header.")
        is_inventory = layout.translate is not None
        source = Source(
            names=tuple(layout.extras),
            origin=EXPORT if layout.is_export else FILE,
            is_inventory=is_inventory,
            edition=staged.latest_inspection if is_inventory else None,
            dates_ratings="rated_on" in layout.columns,
            kind=options.kind,
        )
        if not dry_run and staged.count and portfolio.pk is None:
            portfolio.save()
        if not dry_run and portfolio.pk:
            afterwards.callback(_record, portfolio, outcome)  # Also of an import that is cut short.

        merger = _Merger(portfolio.pk, source, staged, outcome)
        sampler, done, paused = random.Random(0), 0, time.monotonic()
        for batch in staged.batches(outcome):
            if dry_run:
                for held in merger.merged(batch):
                    if sampler.random() * staged.count < SAMPLE_SIZE:
                        _add_to_sample(held, outcome)
            elif batch:
                with transaction.atomic():
                    Portfolio.objects.select_for_update(no_key=True).get(pk=portfolio.pk)
                    storing.save(portfolio.pk, merger.merged(batch))
                if connection.vendor == "sqlite" and time.monotonic() - paused > PAUSE_EVERY_S:
                    time.sleep(PAUSE_S)
                    paused = time.monotonic()
            progress(done := done + len(batch), staged.count)
        merger.finish()
    outcome.rejections.sort()
    if outcome.unplaced:
        outcome.note("no position, so listed as unplaced.", outcome.unplaced)
    return outcome


def _record(portfolio: Portfolio, outcome: Outcome) -> None:
    audit.record(audit.Kind.CHANGE, f"Imported a register: {outcome.tally}.", portfolio)


class _Merger:
    """Merges each batch into the structures that its rows mean, and keeps the outcome."""

    def __init__(self, portfolio: int | None, source: Source, staged: Staged, outcome: Outcome) -> None:
        self._portfolio, self._source, self._outcome = portfolio, source, outcome
        self._edition = Edition(portfolio, staged) if source.is_inventory else None
        self._worst = Worst()

    @cached_property
    def _sites(self) -> set[int]:
        """Read for the first new row, so it holds none of this file's."""
        return storing.sites(self._portfolio)

    def _identified(self, batch: list[Record]) -> tuple[list[Record], dict[str, Held]]:
        load = partial(storing.load, self._portfolio)
        if batch and batch[0].is_made_up:
            return siblings.numbered(batch, self._source, load)
        if self._edition:
            return self._edition.identified(batch, load)
        return batch, load([record.reference for record in batch])

    def merged(self, batch: list[Record]) -> list[Held]:
        (records, known), outcome, touched = self._identified(batch), self._outcome, {}
        for record in records:
            key = key_of(record.reference)
            held = known.get(key) or storing.new(record.reference, record.defaults)
            try:
                changed = merge(held, record, self._source, outcome)
            except Unreadable as error:
                outcome.rejections.append(Rejection(record.line, record.reference, str(error)))
                continue
            values = held.values
            if key not in known:
                outcome.created += 1
                if (
                    self._sites
                    and storing.site(values["name"], values["latitude"], values["longitude"]) in self._sites
                ):
                    text = "new, but with the name and position of a structure that is already here."
                    outcome.note(text, 1, record.reference)
            elif changed:
                outcome.updated += 1
            else:
                outcome.unchanged += 1
            outcome.unplaced += values["latitude"] is None
            known[key] = touched[key] = held
        self._worst.add(touched.values())
        return list(touched.values())

    def finish(self) -> None:
        self._outcome.changes = self._worst.changes
        if self._edition:
            self._edition.note_the_missing(self._outcome)


def _add_to_sample(held: Held, outcome: Outcome) -> None:
    if held.values["latitude"] is not None:
        shown = {
            name: held.values[name] for name in ("reference", "name", "condition", "latitude", "longitude")
        }
        parts = (held.values["line"] or [])[:SAMPLE_POINTS]
        thinned = [[*part[: -1 : len(part) * len(parts) // SAMPLE_POINTS + 1], part[-1]] for part in parts]
        outcome.sample.append(shown | {"line": thinned})
