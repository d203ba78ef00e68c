"""The `soffit` command. Commands import what they need only when run, so that each starts quickly."""

from typing import Any

import click

from ml.errors import InputError
from soffit.cli import (
    analyze,
    backup,
    compare,
    labels,
    learning,
    models,
    pavement,
    rebar,
    register,
    serve,
    upload,
)


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name) or _django_command(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


def _django_command(name: str) -> click.Command:
    @click.command(name, context_settings={"ignore_unknown_options": True}, add_help_option=False)
    @click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
    def run(arguments: tuple[str, ...]) -> None:
        from django.core.management import execute_from_command_line

        serve.start_django()
        execute_from_command_line(["soffit", name, *arguments])

    return run


@click.group(cls=_Commands, epilog="Django's commands work too, such as `soffit changepassword USER`.")
@click.version_option(package_name="soffit")
def main() -> None:
    """Find, measure and follow defects in photos of bridges, tunnels and roads."""


for command in (
    serve.up,
    serve.web,
    serve.worker,
    serve.token,
    backup.backup,
    backup.restore,
    backup.move,
    backup.verify,
    upload.upload,
    register.import_structures,
    register.export_structures,
    labels.export_labels,
    analyze.analyze,
    compare.compare,
    rebar.rebar,
    pavement.pavement,
    learning.register_model,
    models.train,
    models.evaluate,
):
    main.add_command(command)
