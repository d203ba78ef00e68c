"""Adding a line to the trail, with who is acting and from where."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import click
from django.db import models
from django.dispatch import receiver
from django.http import HttpRequest

from assets.access import role_checked
from assets.models import AuditEntry, Portfolio

Kind = AuditEntry.Kind


@dataclass
class Visit:
    """The request being answered."""

    request: HttpRequest
    subject: models.Model | None = None  # The first row on which the user's role was checked.
    is_recorded: bool = False


_visit: ContextVar[Visit | None] = ContextVar("visit", default=None)


@contextmanager
def visiting(request: HttpRequest) -> Iterator[Visit]:
    mark = _visit.set(visit := Visit(request))
    try:
        yield visit
    finally:
        _visit.reset(mark)


@receiver(role_checked)
def _note_subject(row: models.Model, **_: Any) -> None:
    if (visit := _visit.get()) and visit.subject is None:
        visit.subject = row


def record(kind: str, text: str, about: models.Model | None = None, user: Any = None) -> None:
    """Call it in the change's own transaction. The admins of the portfolio that `about` is in may read it."""
    fields = {"text": text, **_actor(), **(_subject(about) if about else {})}
    if user:
        fields["who"] = user.get_username()
    for name in ("text", "subject"):  # PostgreSQL stores no NUL, and neither database half a character.
        fields[name] = fields.get(name, "").replace("\0", "").encode(errors="replace").decode()
    AuditEntry.objects.create(kind=kind, **fields)
    if visit := _visit.get():
        visit.is_recorded = True


def _actor() -> dict[str, Any]:
    if visit := _visit.get():
        request = visit.request
        token = getattr(request, "auth", None)
        return {
            "who": request.user.get_username(),
            "via": f"Token: {token}" if token else "Browser",
            "address": request.META.get("REMOTE_ADDR", ""),
        }
    command = click.get_current_context(silent=True)
    return {"via": f"soffit {command.info_name}" if command else "Soffit"}


def _subject(row: models.Model) -> dict[str, Any]:
    """Named as it is stored, after its parents: the structure first."""
    *parents, _ = getattr(row, "portfolio_path", "portfolio").split("__")
    rows = [_stored(row._meta.model, row.pk) or row]
    for name in parents:
        relation: Any = rows[-1]._meta.get_field(name)
        rows.append(_stored(relation.related_model, getattr(rows[-1], relation.attname)))
    return {
        "portfolio_id": row.pk if isinstance(row, Portfolio) else getattr(rows[-1], "portfolio_id", None),
        "subject": " / ".join(map(str, reversed(rows))),
        "path": next((each.get_absolute_url() for each in rows if hasattr(each, "get_absolute_url")), ""),
    }


def _stored(model: type[models.Model], pk: Any) -> Any:
    large = [field.name for field in model._meta.concrete_fields if isinstance(field, models.JSONField)]
    return model._base_manager.defer(*large).filter(pk=pk).order_by("pk").first()
