"""Which model a portfolio uses for each task: promoting one, and rolling back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.utils import timezone

from assets import audit
from assets.models import Portfolio
from inspection.learning.models import Choice, Task, TrainedModel
from inspection.models import State
from ml.card import SHIPPED, Card
from ml.errors import InputError


def in_use(portfolio_id: int, task: str) -> TrainedModel | None:
    """None stands for the shipped model, here and throughout."""
    latest = Choice.objects.filter(portfolio=portfolio_id, finds=task).select_related("model").first()
    return latest.model if latest else None


def version_of(model: TrainedModel | None, task: str) -> str:
    return model.version if model else Card.read(SHIPPED / task).version


def succession(portfolio: Portfolio, task: str) -> list[TrainedModel | None]:
    """From the shipped model to the one in use, without those that were rolled back."""
    line: list[TrainedModel | None] = [None]
    for choice in Choice.objects.filter(portfolio=portfolio, finds=task).select_related("model").reverse():
        line = [*line[: line.index(choice.model) if choice.model in line else None], choice.model]
    return line


@contextmanager
def holding(portfolio: Portfolio) -> Iterator[None]:
    """One change to a portfolio's models at a time."""
    with transaction.atomic():
        Portfolio.objects.select_for_update(no_key=True).get(pk=portfolio.pk)
        yield


def choose(portfolio: Portfolio, task: str, model: TrainedModel | None, user: Any) -> Choice | None:
    """None if that model was in use already. Choosing one from earlier in the succession rolls back."""
    with holding(portfolio):
        if model:
            model.refresh_from_db()
            _check_choosable(portfolio, task, model)
        line = succession(portfolio, task)
        if model == line[-1]:
            return None
        choice = Choice.objects.create(
            portfolio=portfolio, finds=task, model=model, is_rollback=model in line, made_by=user
        )
        audit.record(audit.Kind.CHANGE, f"{choice}.", portfolio, user)
    return choice


def _check_choosable(portfolio: Portfolio, task: str, model: TrainedModel) -> None:
    if model.portfolio_id != portfolio.pk or model.archived_at:
        raise InputError(f"{model} is not registered in {portfolio}.")
    if model.finds != task:
        raise InputError(f"{model} is not a model of {Task(task).label.lower()}.")
    if model.is_waiting:
        raise InputError(f"A worker has yet to try {model}. It can be chosen after that.")
    if model.state == State.FAILED:
        raise InputError(f"{model} cannot be chosen. {model.reason}")


def archive(model: TrainedModel) -> None:
    """It leaves the list. Its files stay, since findings name it."""
    with holding(model.portfolio):
        if model in succession(model.portfolio, model.finds):
            raise InputError(f"{model} is in use, or is kept for rolling back. Roll back past it first.")
        TrainedModel.objects.filter(pk=model.pk).update(archived_at=timezone.now())
        audit.record(audit.Kind.CHANGE, f"Removed the model {model}.", model.portfolio)
