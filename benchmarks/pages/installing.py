"""Starting Django on one size's installation. It takes a process of its own."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

from benchmarks.pages.sizes import SIZES
from soffit.cli.serve import start_django


def measure_in(folder: Path, server: str, size: str, only: str, *, keep: bool) -> dict[str, dict[str, Any]]:
    with ExitStack() as stack:
        name, url = f"soffit_pages_{size}", ""
        if server:
            admin = stack.enter_context(psycopg.connect(server, autocommit=True))
            with suppress(*[psycopg.errors.DuplicateDatabase] * keep):
                admin.execute(f"CREATE DATABASE {name}")
            if not keep:
                stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
            url = urlsplit(server)._replace(path=name).geturl()
        os.environ.update(SOFFIT_DATA=str(folder / (name if server else size)), DATABASE_URL=url)
        start_django(migrate=True)
        from benchmarks.pages.timing import measure  # It imports models.

        return measure(SIZES[size], only)
