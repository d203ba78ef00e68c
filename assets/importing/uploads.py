"""Files that arrive over HTTP: where they may go, and keeping one between its preview and its import."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from assets.access import Role, ScopedQuerySet
from assets.models import Portfolio, RegisterUpload
from assets.portfolios import open_for_structures

KEPT_FOR = timedelta(days=1)


def open_for_imports(user: Any) -> ScopedQuerySet[Portfolio]:
    portfolios = Portfolio.objects.visible_to(user, Role.ENGINEER).filter(is_demo=False)
    if user.is_superuser:
        open_for_structures(user)  # A new installation gets its first portfolio.
    elif not portfolios.exists():
        raise PermissionDenied("Importing a register needs the engineer role in a portfolio.")
    return portfolios


def keep(file: "File[bytes]", portfolio: Portfolio, user: Any) -> RegisterUpload:
    for abandoned in RegisterUpload.objects.filter(uploaded_at__lt=timezone.now() - KEPT_FOR):
        discard(abandoned)
    # Not named by its content: discarding one upload must not take the file from another.
    stored = default_storage.save(f"registers/{uuid.uuid4().hex}", File(file.file))
    return RegisterUpload.objects.create(
        portfolio=portfolio, uploaded_by=user, name=file.name or "", file=stored
    )


def discard(upload: RegisterUpload) -> None:
    upload.delete()
    upload.file.delete(save=False)


@contextmanager
def on_disk(file: "File[bytes]") -> Iterator[Path]:
    with TemporaryDirectory(prefix="soffit-import-") as folder:
        with file.open("rb") as source, (path := Path(folder, "upload")).open("wb") as target:
            shutil.copyfileobj(source, target)
        yield path
