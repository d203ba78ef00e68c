"""The printable marker sheet."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from inspection.reports.typesetting import typeset
from ml.scale import marker


@cache
def marker_sheet_pdf(paper: str) -> bytes:
    markers = [
        {"at": corner, "cells": marker.marker_cells(marker_id).tolist()}
        for marker_id, corner in marker.MARKERS_AT_MM.items()
    ]
    data = {"paper": paper, "card": marker.CARD_MM, "side": marker.MARKER_MM, "markers": markers}
    with TemporaryDirectory() as folder:
        return typeset("marker_sheet.typ", data, Path(folder))
