"""`soffit register-model`, on this installation's own database."""

import json
from pathlib import Path
from time import sleep

import click

from ml.errors import InputError
from soffit.cli.analyze import FOLDER
from soffit.cli.batch import say
from soffit.cli.register import _portfolio, portfolio_option
from soffit.cli.serve import start_django


@click.command("register-model")
@click.argument("folder", type=FOLDER)
@portfolio_option
@click.option("--name", default="", help="What the Models page calls it.")
@click.option("--promote", is_flag=True, help="Have the portfolio use it from now on.")
def register_model(folder: Path, portfolio: str, name: str, promote: bool) -> None:
    """Add the model in FOLDER to a portfolio, and wait until it has been tried."""
    start_django(migrate=True)
    from inspection.learning import choosing, registering, tasks
    from soffit.operations.models import Worker

    owner = _portfolio(portfolio)
    if not owner.pk:
        raise InputError(
            "There is no such portfolio yet. Create it in the browser, or import structures first."
        )
    model, _ = registering.register_folder(owner, folder, None, name[:100])
    say(f"Trying {model}...")
    while model.is_waiting:
        if not any(model.queue in worker.queues for worker in Worker.alive()):
            tasks.try_model(model.pk)
        sleep(0.2)
        model.refresh_from_db()
    if model.reason:
        raise InputError(f"{model} does not work. {model.reason}")
    if model.note:
        say(model.note)
    if promote:
        choosing.choose(owner, model.finds, model, None)
    in_use = model == choosing.in_use(owner.pk, model.finds)
    click.echo(
        json.dumps({"model": model.pk, "task": model.finds, "version": model.version, "in_use": in_use})
    )
