"""Typst templates to PDF. Data goes in as JSON, so a user's text is never read as markup."""

import json
import shutil
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import typst
from django.conf import settings

from inspection.reports import fonts

_slots = threading.BoundedSemaphore(2)  # The web server has many threads.


def typeset(template: str, data: dict[str, Any], folder: Path, *, tagged: bool = True) -> bytes:
    """The template can read files in `folder` and nowhere else. Tags help screen readers, and take memory.

    It runs in a child process because Typst keeps the memory that it took.
    """
    for source in (settings.TEMPLATE_FOLDER / "reports").glob("*.typ"):
        shutil.copy(source, folder)
    with _slots, ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(_compile, folder / template, json.dumps(data), tagged).result()


def _compile(source: Path, as_json: str, tagged: bool) -> bytes:
    data = json.loads(as_json)
    not_bundled = fonts.lacking(fonts.characters_in(data), fonts.bundled())
    unprintable = not_bundled and fonts.lacking(not_bundled, fonts.installed())
    text = json.dumps(fonts.with_codes(data, unprintable) | {"has_codes": bool(unprintable)})
    try:
        return typst.compile(
            source,
            sys_inputs={"data": text},
            font_paths=[path.parent for path, _ in fonts.bundled()],
            ignore_system_fonts=not_bundled == unprintable,
            pdf_tags=tagged,
        )
    except typst.TypstError as error:
        raise RuntimeError(error.diagnostic) from None  # Typst's own error cannot be pickled.
