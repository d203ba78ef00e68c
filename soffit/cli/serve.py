"""The commands that use an installation's database: `up`, `web`, `worker` and `token`."""

import os
import threading
import webbrowser

import click

from ml.errors import InputError
from soffit.cli.batch import say

QUEUE_NAMES = ["analysis", "videos", "reports", "training"]
queue_option = click.option(
    "--queue", "queues", type=click.Choice(QUEUE_NAMES), multiple=True, help="Work on this queue only."
)
port_option = click.option("--port", default=8000, type=click.IntRange(1, 65535), show_default=True)
host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="To serve a network, set SOFFIT_URL too."
)


def start_django(*, migrate: bool = False) -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "soffit.settings"
    django.setup()
    if migrate:
        from soffit import starting

        starting.migrate()


@click.command()
@port_option
@host_option
@click.option("--demo", is_flag=True, help="Load a portfolio of synthetic surveys.")
@click.option("--open", "open_browser", is_flag=True, help="Open the site in a browser.")
@queue_option
def up(port: int, host: str, demo: bool, open_browser: bool, queues: tuple[str, ...]) -> None:
    """Migrate the database, then serve the site with a worker until Ctrl-C."""
    _serve(host, port, list(queues) or QUEUE_NAMES, demo=demo, open_browser=open_browser)


@click.command()
@port_option
@host_option
def web(port: int, host: str) -> None:
    """Migrate the database, then serve the site without a worker. Any number may run."""
    _serve(host, port, [])


def _serve(host: str, port: int, queues: list[str], demo: bool = False, open_browser: bool = False) -> None:
    start_django(migrate=True)
    from django.conf import settings

    from inspection.demo import load_demo
    from soffit import server, starting
    from soffit.accounts.first_admin import setup_path

    if host not in ("127.0.0.1", "localhost", "::1") and not settings.PUBLIC_URL:
        raise InputError("To serve a network, set SOFFIT_URL to the address that people will type.")
    starting.check_services()
    listener = server.listen(host, port)
    if demo:
        say("Making the demo's synthetic photos...")
        load_demo()
    address = settings.PUBLIC_URL or f"http://{'[::1]' if host == '::1' else '127.0.0.1'}:{port}"
    where = f" with its data in {settings.DATA_FOLDER}" if settings.QUEUE_FILE else ""
    click.echo(f"Soffit is at {address}/{where}. Ctrl-C stops it.")
    if path := setup_path():
        click.echo(f"Create the first administrator with this one-time link:\n{address}{path}")
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address + (path or "/")], daemon=True).start()
    server.serve(listener, queues)


@click.command()
@click.option("--device", help="Analyse with PyTorch on this device (cuda, cuda:1, cpu). Takes no reports.")
@queue_option
@click.option(
    "--jobs", type=click.IntRange(1, 256), help="Photos to analyse at once.  [default: one per core]"
)
@click.option("--until-input-closes", is_flag=True, hidden=True)
def worker(device: str | None, queues: tuple[str, ...], jobs: int | None, until_input_closes: bool) -> None:
    """Run a worker. Any number may run."""
    start_django()
    from soffit.worker import work

    chosen = list(queues) or (["analysis"] if device else QUEUE_NAMES)
    work(chosen, device, jobs, until_input_closes=until_input_closes)


@click.command()
@click.argument("username", metavar="USER")
@click.option(
    "--create-admin", is_flag=True, help="Create USER as an administrator if there is no such user."
)
@click.option("--revoke", is_flag=True, help="Revoke all of USER's tokens instead.")
def token(username: str, create_admin: bool, revoke: bool) -> None:
    """Print a new API token. Only its hash is kept, so it cannot be shown again."""
    start_django(migrate=True)
    from django.core.exceptions import ValidationError

    from soffit.accounts.models import Token, User

    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        if not create_admin:
            raise InputError(f"There is no user {username!r}. Add --create-admin to create one.")
        user = User(username=username, is_superuser=True)
        user.set_unusable_password()
        try:
            user.full_clean()
        except ValidationError as error:
            raise InputError(" ".join(error.messages)) from error
        user.save()
    if revoke:
        say(f"Revoked {Token.objects.filter(user=user).delete()[0]} tokens.")
    else:
        click.echo(Token.issue(user))
