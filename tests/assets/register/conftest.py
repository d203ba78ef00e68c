import pytest

from assets.importing.options import Options
from assets.importing.run import import_register
from assets.models import Portfolio


@pytest.fixture
def portfolio(db):
    return Portfolio.objects.create(name="Owner")


@pytest.fixture
def bring(portfolio, tmp_path):
    """Imports text or bytes."""

    def run(content, into=portfolio, dry_run=False, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_register(path, into, Options(**options), dry_run=dry_run)

    return run


@pytest.fixture
def stored(portfolio):
    """Some fields of each structure, in order of reference."""
    return lambda *names: list(portfolio.structure_set.values_list(*names, flat=len(names) == 1))
