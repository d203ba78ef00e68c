"""The networks that a worker keeps in memory. The web server never needs one."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings

from inspection.learning.choosing import in_use
from inspection.learning.folders import folder_of
from inspection.learning.models import Task
from ml.card import SHIPPED

if TYPE_CHECKING:
    from ml.analysis import Analyser
    from ml.pavement.classifier import Classifier
    from ml.rebar.ends import EndFinder

KEPT = 6

_one_at_a_time = threading.Lock()  # Or several threads would each load the same network.


def chosen_folders(portfolio_id: int, tasks: Sequence[Task]) -> list[Path]:
    """Nothing for a task that is left to the shipped model."""
    return [folder_of(model) for task in tasks if (model := in_use(portfolio_id, task))]


def load_analyser(*folders: Path) -> "Analyser":
    from ml.analysis import Analyser

    return _load(Analyser, settings.ANALYSIS_DEVICE, folders)


def load_finder(folder: Path = SHIPPED / "rebar") -> "EndFinder":
    from ml.rebar.ends import EndFinder

    return _load(EndFinder, folder, settings.ANALYSIS_DEVICE)


def load_classifier(folder: Path = SHIPPED / "pavement") -> "Classifier":
    from ml.pavement.classifier import Classifier

    return _load(Classifier, folder, settings.ANALYSIS_DEVICE)


def _load(kind: Any, *arguments: Any) -> Any:
    with _one_at_a_time:
        return _kept(kind, *arguments)


@lru_cache(KEPT)
def _kept(kind: Callable[..., Any], *arguments: Any) -> Any:
    return kind(*arguments)
