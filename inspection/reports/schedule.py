"""A long defect schedule, typeset in parts: Typst takes about 200 kB of memory for each row of a table."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pypdf import PdfReader

from inspection.reports.typesetting import typeset

MAX_INLINE, ROWS_IN_PART = 400, 1300


def schedule_pages(content: dict[str, Any], folder: Path) -> list[tuple[str, int]]:
    """The file and number of each page, for the report to lay under its own. None if it is short."""
    findings, pages = content["findings"], []
    for start in range(0, len(findings), ROWS_IN_PART) if len(findings) > MAX_INLINE else ():
        part = {"rows": findings[start : start + ROWS_IN_PART], "is_first": not start}
        file = folder / f"schedule-{start}.pdf"
        with TemporaryDirectory() as empty:
            data = part | {"style": content["style"], "made": ""}
            file.write_bytes(typeset("schedule.typ", data, Path(empty), tagged=False))
        pages += [(file.name, 1 + index) for index in range(len(PdfReader(file).pages))]
    return pages
