"""Taking in a model's files. Only their form is checked here; `trying` runs the model, in a worker."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from django.core.files import File
from django.core.files.storage import default_storage
from django.utils import timezone

from assets import audit
from assets.models import Portfolio
from inspection import jobs
from inspection.learning.choosing import holding, version_of
from inspection.learning.models import ModelFile, Task, TrainedModel
from inspection.models import State
from inspection.uploads import sha256_of
from ml.card import CARD_FILE, SHIPPED, Card
from ml.engines import GRAPH_FILE, INT8_FILE, WEIGHTS_FILE
from ml.errors import InputError
from ml.kinds import NETWORK_KINDS

NAMES = (CARD_FILE, WEIGHTS_FILE, GRAPH_FILE, INT8_FILE)
MAX_CARD_BYTES, MAX_HEADER_BYTES = 2**16, 2**23

Files: TypeAlias = "dict[str, File[bytes]]"


def register(
    portfolio: Portfolio, sent: Iterable["File[bytes]"], user: Any, name: str = ""
) -> tuple[TrainedModel, bool]:
    """False with it means that it was there already; if it had failed, it is tried again.

    Files by other names, such as a training checkpoint, are never read.
    """
    files = _wanted(sent)
    card = _read_card(files[CARD_FILE])
    if card.method.builder:  # A filter has no weights.
        _require(files, WEIGHTS_FILE)
        tensors_in(files[WEIGHTS_FILE])
    hashes = {each: sha256_of(file) for each, file in files.items()}
    _check_version(portfolio, card.version, _digest(hashes))
    for each, file in files.items():
        default_storage.save(_stored_name(hashes[each]), File(file.file))
    with holding(portfolio):
        _check_version(portfolio, card.version, _digest(hashes))
        model, added = TrainedModel.objects.get_or_create(
            portfolio=portfolio,
            sha256=_digest(hashes),
            defaults={"finds": card.task, "network": card.network, "version": card.version, "made_by": user},
        )
        model.name, model.archived_at = name or model.name, None
        model.save(update_fields=["name", "archived_at"])
        if added:
            ModelFile.objects.bulk_create(
                ModelFile(model=model, name=each, file=_stored_name(sha256), sha256=sha256)
                for each, sha256 in hashes.items()
            )
            jobs.nudge(model)
            audit.record(audit.Kind.CHANGE, f"Registered the model {model}.", portfolio, user)
        try_again(model)
    return model, added


def register_folder(
    portfolio: Portfolio, folder: Path, user: Any, name: str = ""
) -> tuple[TrainedModel, bool]:
    with ExitStack() as opened:
        return register(portfolio, _files_in(folder, opened), user, name)


def try_again(model: TrainedModel) -> None:
    again = {"state": State.QUEUED, "attempts": 0, "reason": "", "nudged_at": timezone.now()}
    if TrainedModel.objects.filter(pk=model.pk, state=State.FAILED).update(**again):
        jobs.nudge(model)
    model.refresh_from_db()


def tensors_in(weights: "File[bytes]") -> list[tuple[str, int, int]]:
    """Each one's type, and where in the file it starts and ends, from the safetensors header."""
    weights.seek(0)
    length = int.from_bytes(weights.read(8), "little")
    try:
        header = json.loads(weights.read(min(length, MAX_HEADER_BYTES)))
        tensors = [
            (str(each["dtype"]), 8 + length + each["data_offsets"][0], 8 + length + each["data_offsets"][1])
            for name, each in header.items()
            if name != "__metadata__"
        ]
        size = max(end for _, _, end in tensors)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{WEIGHTS_FILE} is not a safetensors file. Soffit never loads a pickle, such as a .pt file."
        ) from error
    if size != weights.size:
        raise InputError(
            f"{WEIGHTS_FILE} has {weights.size:,} bytes, but should have {size:,}. Copy it again."
        )
    return tensors


def _files_in(folder: Path, opened: ExitStack) -> list["File[bytes]"]:
    return [
        File(opened.enter_context((folder / name).open("rb")), name)
        for name in NAMES
        if (folder / name).is_file()
    ]


def _wanted(sent: Iterable["File[bytes]"]) -> Files:
    files: Files = {}
    for file in sent:
        if file.name in files:
            raise InputError(f"There are two files named {file.name}. Register one model at a time.")
        if file.name in NAMES:
            files[str(file.name)] = file
    _require(files, CARD_FILE)
    return files


def _require(files: Files, name: str) -> None:
    if name not in files:
        raise InputError(
            f"There is no {name}. A model is the files named model.* in the folder that soffit train wrote: "
            "unpack any archive, and keep their names."
        )


def _read_card(file: "File[bytes]") -> Card:
    file.seek(0)
    with TemporaryDirectory() as scratch:
        Path(scratch, CARD_FILE).write_bytes(file.read(MAX_CARD_BYTES))
        try:
            card = Card.read(Path(scratch))
        except InputError as error:
            raise InputError(f"{CARD_FILE} cannot be used: {str(error.__cause__ or error)[:500]}") from error
    if not (isinstance(card.version, str) and re.fullmatch(r"[\w.+-]{1,60}", card.version, re.ASCII)):
        raise InputError(f"The version in {CARD_FILE} must be 1 to 60 letters, digits, dots and dashes.")
    if card.task in NETWORK_KINDS and not card.rules:
        raise InputError(f"{CARD_FILE} has no rules, so the model would find nothing.")
    if card.task == Task.AREAS and card.method.gives == "boxes":
        raise InputError(
            "This model gives only boxes, which would overstate the areas that repairs are ordered by."
        )
    return card


def _check_version(portfolio: Portfolio, version: str, digest: str) -> None:
    """A finding names its model by the version alone."""
    digests = {
        *TrainedModel.objects.filter(portfolio=portfolio, version=version).values_list("sha256", flat=True)
    }
    for task in Task.values:
        if version == version_of(None, task):
            with ExitStack() as opened:
                digests.add(
                    _digest({str(each.name): sha256_of(each) for each in _files_in(SHIPPED / task, opened)})
                )
    if digests - {digest}:
        raise InputError(
            f"Another model already has the version {version}. Give this one its own in {CARD_FILE}."
        )


def _digest(hashes: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def _stored_name(sha256: str) -> str:
    return f"models/{sha256}"
