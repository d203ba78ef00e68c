"""Typst templates to PDF. Data goes in as JSON, so a user's text is never read as markup."""

import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import typst
from django.conf import settings


def typeset(template: str, data: Any, folder: Path) -> bytes:
    """The template can read files in `folder` and nowhere else.

    It runs in a child process because Typst keeps the memory that its pictures took.
    """
    source = shutil.copy(settings.TEMPLATE_FOLDER / "reports" / template, folder)
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(_compile, str(source), json.dumps(data)).result()


def _compile(source: str, data: str) -> bytes:
    try:
        return typst.compile(source, sys_inputs={"data": data})
    except typst.TypstError as error:
        raise RuntimeError(error.diagnostic) from None  # Typst's own error cannot be pickled.
