"""Loaded before Django: keeps the tests away from any real installation."""

import atexit
import os
import shutil
import tempfile

import pytest
from hypothesis import settings

for name in [name for name in os.environ if name.startswith(("SOFFIT_", "AWS_"))]:
    del os.environ[name]
os.environ["SOFFIT_DATA"] = tempfile.mkdtemp(prefix="soffit-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ.update(SOFFIT_USER_RATE="0", SOFFIT_STRANGER_RATE="0")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["DJANGO_SETTINGS_MODULE"] = "soffit.settings"
atexit.register(shutil.rmtree, os.environ["SOFFIT_DATA"], ignore_errors=True)

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def servers():
    """Real PostgreSQL, Redis and S3 servers. `fresh()` gives the variables for an installation on them."""
    from benchmarks.services import missing_programs, services

    if missing := missing_programs():
        pytest.skip(f"Not installed: {', '.join(missing)}")
    with services() as running:
        yield running


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """The servers, Chromium and PyTorch are optional on a laptop. In CI, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
