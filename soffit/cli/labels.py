"""`soffit export-labels`, on this installation's own database."""

import sys

import click
from tqdm import tqdm

from ml.errors import InputError
from soffit.cli.batch import say
from soffit.cli.register import _portfolio, portfolio_option
from soffit.cli.serve import start_django


@click.command("export-labels")
@click.option("--format", type=click.Choice(["coco", "labelme"]), default="coco", show_default=True)
@portfolio_option
def export_labels(format: str, portfolio: str) -> None:
    """Print a zip of the reviewed photos and their accepted findings."""
    if sys.stdout.isatty():
        raise click.UsageError("A zip is not text. Send it to a file: > labels.zip")
    start_django(migrate=True)
    from assets import audit
    from inspection.labelling import exporting
    from inspection.outages import StorageUnavailable

    chosen = _portfolio(portfolio)
    if chosen.pk is None:
        raise InputError(exporting.NOTHING)
    skipped: list[str] = []
    chunks = exporting.zipped(chosen, format, skipped.append)
    audit.record(audit.Kind.DOWNLOAD, f"Exported the reviewed photos as {format} labels.", chosen)
    try:
        with tqdm(desc="Exporting", unit="B", unit_scale=True, delay=2, disable=None) as bar:
            for chunk in chunks:
                bar.update(sys.stdout.buffer.write(chunk))
    except (OSError, StorageUnavailable) as error:
        raise InputError(f"The export stopped, and the zip is not whole: {error}") from error
    for reason in skipped:
        say(reason)
    sys.exit(1 if skipped else 0)
