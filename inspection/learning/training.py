"""The worker's part of a fine-tuning. It works in turns, and leaves the cores to photos while any wait."""

import shutil
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import TYPE_CHECKING

from celery import current_app
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from inspection import jobs
from inspection.learning.choosing import version_of
from inspection.learning.folders import cache_folder, folder_of
from inspection.learning.marks import findings_in
from inspection.learning.models import Example, FineTuning, TrainedModel
from inspection.learning.planning import WAITING
from inspection.learning.registering import register_folder
from inspection.models import Analysis
from inspection.pictures import read_original
from ml.card import SHIPPED
from ml.engines import require_torch
from ml.errors import InputError

if TYPE_CHECKING:
    from ml.training.finetuning import Review

TURN_S = 90  # What a crash can lose.
LOOK_UP_EVERY_S, REST_S = 1, 9  # So it takes a tenth of its usual share while photos wait, and never starves.


class TurnOver(Exception):
    pass


class Turn:
    def __init__(self, run: FineTuning) -> None:
        self._run, self._seconds_before = run, run.seconds
        self._began_at = self._looked_up_at = monotonic()

    def note(self) -> bool:
        seconds = self._seconds_before + monotonic() - self._began_at
        return jobs.note(self._run, losses=self._run.losses, seconds=seconds)

    def look_up(self) -> None:
        """Raises `TurnOver`. Call it only after some work is done, so that every turn gets somewhere."""
        if monotonic() - self._looked_up_at >= LOOK_UP_EVERY_S:
            if not self.note() or monotonic() - self._began_at > TURN_S:
                raise TurnOver
            if photos_wait():
                sleep(REST_S)
            self._looked_up_at = monotonic()

    def on_step(self, step: int, loss: float) -> None:
        self._run.losses[step - 1 :] = [round(loss, 4)]
        self.look_up()


def photos_wait() -> bool:
    """For this worker. One that takes only the training queue never rests."""
    return (
        Analysis.queue in current_app.amqp.queues.consume_from and Analysis.objects.filter(WAITING).exists()
    )


def take_turn(run: FineTuning) -> None:
    device = settings.ANALYSIS_DEVICE or "cpu"
    require_torch(device)
    from inspection.learning import comparing

    if (run.start_version, run.old_version) != tuple(
        version_of(each, run.finds) for each in (run.start, run.old)
    ):
        raise InputError("The shipped model has changed since this began. Start another fine-tuning.")
    turn = Turn(run)
    try:
        new = run.new or _train(run, turn, device)
        for example in (
            run.examples.filter(is_kept_out=True, gain=None).select_related("photo").defer("marks")
        ):
            comparing.compare(example, review_of(example), _folder(run.old, run), folder_of(new))
            turn.look_up()
        turn.note()
        jobs.finish(run, figures=comparing.figures_of(run))
    except TurnOver:
        turn.note()
        jobs.pause(run)


def tidy() -> None:
    """Remove the working files on this disk of fine-tunings that are over, and their checkpoints."""
    waiting = FineTuning.objects.filter(WAITING)
    folders = list(
        cache_folder("finetuning").iterdir()
    )  # First, so that none of them is newer than the rows.
    keys = {key.hex for key in waiting.values_list("key", flat=True)}
    for folder in folders:
        if folder.name not in keys:
            default_storage.delete(_checkpoint_name(folder.name))
            shutil.rmtree(folder, ignore_errors=True)


def review_of(example: Example) -> "Review":
    from ml.training.finetuning import Review

    return Review(findings_in(example.marks, "confirmed"), findings_in(example.marks, "rejected"))


def _train(run: FineTuning, turn: Turn, device: str) -> TrainedModel:
    from ml.training import finetuning

    workplace = cache_folder("finetuning") / run.key.hex
    taught = run.examples.filter(is_kept_out=False).select_related("photo").defer("marks")
    folders = {example: workplace / str(example.photo_id) for example in taught}
    for example, folder in folders.items():
        if not folder.exists():
            pixels = read_original(example.photo).pixels
            finetuning.cut_examples(run.finds, pixels, review_of(example), len(folders), folder)
            turn.look_up()
    out, stored = workplace / "model", _checkpoint_name(run.key.hex)
    shutil.rmtree(
        out, ignore_errors=True
    )  # The stored checkpoint counts: the last turn may have been elsewhere.
    out.mkdir()
    checkpoint = out / finetuning.CHECKPOINT_FILE
    with suppress(FileNotFoundError), default_storage.open(stored) as file:
        checkpoint.write_bytes(file.read())
    try:
        finetuning.fine_tune(
            _folder(run.start, run),
            [*folders.values()],
            out,
            steps=run.steps,
            seed=run.pk,
            device=device,
            on_step=turn.on_step,
        )
    except TurnOver:
        if turn.note():
            with checkpoint.open("rb") as file:
                default_storage.save(stored, File(file))
        raise
    with transaction.atomic():
        if not turn.note():
            raise TurnOver
        new, _ = register_folder(run.portfolio, out, run.made_by, f"Fine-tuning {run.pk}")
        jobs.note(run, new=new)
    return new


def _folder(model: TrainedModel | None, run: FineTuning) -> Path:
    return folder_of(model) if model else SHIPPED / run.finds


def _checkpoint_name(key: str) -> str:
    return f"finetuning/{key}.checkpoint"
