"""`soffit import-structures` and `soffit export-structures`, on this installation's own database."""

import gc
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from assets.importing.options import DATE_ORDERS, DECIMAL_MARKS, MOST_CHANGES, Options, Refusal
from ml.errors import InputError
from soffit.cli.batch import say
from soffit.cli.serve import start_django

if TYPE_CHECKING:
    from assets.models import Portfolio

portfolio_option = click.option("--portfolio", default="", help="Its name or id, where there are several.")


@click.command("import-structures")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@portfolio_option
@click.option("--crs", help="The coordinate system, such as EPSG:27700.")
@click.option("--column", multiple=True, metavar="FIELD=HEADER", help="Correct a match. FIELD= undoes one.")
@click.option("--layer", "--sheet", help="Which sheet, layer or file of an archive, where there are several.")
@click.option("--encoding", help="Of a text file, such as cp1250.")
@click.option("--dates", type=click.Choice(list(DATE_ORDERS)), help="How to read 01/02/2024.")
@click.option("--decimal", type=click.Choice(list(DECIMAL_MARKS)), help="How to read 1,250 and 1.250.")
@click.option("--kind", help="The type of new structures whose rows give none, such as tunnel.")
def import_structures(
    file: Path, dry_run: bool, portfolio: str, column: tuple[str, ...], **choices: str | None
) -> None:
    """Add and update structures from a National Bridge Inventory, CSV, Excel or GIS file."""
    if not all("=" in each for each in column):
        raise click.UsageError("Give --column as FIELD=HEADER, such as reference=BridgeNo.")
    columns = {name.strip(): title for name, _, title in (each.partition("=") for each in column)}
    options = Options(columns, **{name: value or "" for name, value in choices.items()})
    start_django(migrate=True)
    from assets.importing.run import import_register

    gc.freeze()  # Or each collection of the rows' garbage would walk through all of Django too.
    gc.set_threshold(200_000)  # A batch's objects are freed without it, so it need not look at them.
    with tqdm(desc="Importing", unit=" rows", delay=2, disable=None) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            outcome = import_register(
                file, _portfolio(portfolio), options, dry_run=dry_run, progress=progress
            )
        except Refusal as refusal:
            option = "column FIELD=HEADER" if refusal.option == "columns" else refusal.option
            raise InputError(f"{file}: {refusal}" + (option and f" Use --{option}.")) from refusal
    say("Columns: " + ", ".join(f"{name}={title}" for name, title in outcome.columns.items()))
    for note in outcome.notes:
        say(note)
    for label, changes in (
        ("Would change" if dry_run else "Changed", outcome.changes),
        ("Worse in the file, but not taken", outcome.withheld),
    ):
        for reference, name, field, old, new in changes:
            say(f"{label}: {reference!r} ({name!r}): {field} from {old!r} to {new!r}")
    if len(outcome.changes) == MOST_CHANGES:
        say(f"Only the worst {MOST_CHANGES} changes are listed.")
    for line, reference, reason in outcome.rejections:
        say(f"{file}: line {line}{reference and f' ({reference!r})'}: {reason}")
    click.echo(json.dumps(outcome.counts))
    sys.exit(1 if outcome.rejected else 0)


@click.command("export-structures")
@click.option("--format", type=click.Choice(["geojson", "csv", "xlsx"]), default="geojson", show_default=True)
@portfolio_option
def export_structures(format: str, portfolio: str) -> None:
    """Print the register, without archived structures."""
    if format == "xlsx" and sys.stdout.isatty():
        raise click.UsageError("A workbook is not text. Send it to a file: > register.xlsx")
    start_django(migrate=True)
    from django.core.exceptions import ValidationError

    from assets import audit, exporting
    from assets.models import Structure

    chosen = _portfolio(portfolio)
    structures = Structure.objects.live().filter(portfolio=chosen.pk)
    with TemporaryFile() as file:
        try:
            exporting.write(file, format, list(structures.values_list("pk", flat=True)))
        except ValidationError as error:
            raise InputError(" ".join(error.messages)) from error
        audit.record(audit.Kind.DOWNLOAD, f"Exported the register as {format}.", chosen)
        file.seek(0)
        shutil.copyfileobj(file, sys.stdout.buffer)


def _portfolio(wanted: str) -> "Portfolio":
    """Never a guess between two. On a new installation, one that is not yet saved."""
    from assets.models import Portfolio

    every = list(Portfolio.objects.all())
    if not wanted:
        found = [each for each in every if not each.is_demo]
    else:
        found = [each for each in every if str(each.pk) == wanted]
        found = found or [each for each in every if each.name.casefold() == wanted.casefold()]
    if len(found) == 1:
        return found[0]
    if all(each.is_demo for each in every) and not wanted.isdigit():
        return Portfolio(name=wanted[:200] or "My portfolio")
    listed = ", ".join(f"{each.pk} ({each})" for each in every) or "there is none yet"
    raise InputError(f"Choose a portfolio with --portfolio: {listed}.")
