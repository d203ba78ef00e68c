"""Rows as a CSV or Excel file, in which text stays text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from tempfile import TemporaryFile
from typing import IO, TypeAlias

from django.core.exceptions import ValidationError
from django.http import FileResponse

Cell: TypeAlias = str | int | float | date | None
Rows: TypeAlias = Iterable[Sequence[Cell]]

MAX_CELL_LENGTH = 32_767  # Excel's.
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?"
_ALTERED = (
    r"0\d+(?:\.\d+)?|\d{12,}|\d+(?:\.\d+)?e[-+]?\d+|-?\d*\.\d*0|-?\.\d+|\d+\.",  # Numbers that lose digits.
    r"\d+(?:[-/:]\d+){1,2}|\d+\.\d+\.\d+|\d+ \d+/\d+|\(\d+\)",  # Dates, times, fractions and debts.
    rf"{_MONTH}[-/ ]?\d+(?:[-/, ]+\d+)?|\d+[-/ ]?{_MONTH}(?:[-/ ]?\d+)?",
)
# What a spreadsheet would run, or turn into another number or a date. A plain negative number is safe.
_FRAGILE = re.compile(rf"'*(?:[=+@\t\r]|-(?!\d+(?:\.\d+)?\Z)|(?:{'|'.join(_ALTERED)})\Z)", re.I)


def download(name: str, format: str, header: Sequence[str], rows: Rows) -> FileResponse:
    """`name` has no ending, and `format` is one of `CONTENT_TYPES`."""
    if format not in CONTENT_TYPES:
        raise ValidationError({"format": f"Choose one of: {', '.join(CONTENT_TYPES)}."})
    return attachment(f"{name}.{format}", CONTENT_TYPES[format], lambda to: write(to, format, header, rows))


def attachment(filename: str, content_type: str, fill: Callable[[IO[bytes]], None]) -> FileResponse:
    """Written out before it is sent, so that a failure is an error and never a short file."""
    file = TemporaryFile()  # noqa: SIM115  The response closes it.
    fill(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename, content_type=content_type)


def write(file: IO[bytes], format: str, header: Sequence[str], rows: Rows) -> None:
    {"csv": _write_csv, "xlsx": _write_xlsx}[format](file, header, rows)


def unguarded(text: str) -> str:
    """A CSV cell without the apostrophe that kept it text."""
    return text[1:] if text.startswith("'") and _FRAGILE.match(text) else text


def _guarded(row: Sequence[Cell]) -> list[Cell]:
    return [f"'{cell}" if isinstance(cell, str) and _FRAGILE.match(cell) else cell for cell in row]


def _write_csv(file: IO[bytes], header: Sequence[str], rows: Rows) -> None:
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel needs the mark to read it as UTF-8.
    writer = csv.writer(text)
    writer.writerow(_guarded(header))
    writer.writerows(map(_guarded, rows))
    text.detach()


def _write_xlsx(file: IO[bytes], header: Sequence[str], rows: Rows) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "use_zip64": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        as_text, heading = (book.add_format({"num_format": "@", "bold": bold}) for bold in (False, True))

        def put(row: int, column: int, cell: Cell) -> None:
            if not isinstance(cell, str):
                failed = sheet.write(row, column, cell)
            elif cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter takes this for its own XML.
                failed = sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], as_text)
            else:
                failed = sheet.write_string(row, column, cell, as_text if row else heading)
            if failed:
                raise ValidationError(f"Row {row + 1:,} does not fit in an Excel sheet. Choose CSV.")

        for column, title in enumerate(header):
            sheet.set_column(column, column, min(max(len(title) + 4, 14), 40))
            put(0, column, title)
        number = 0
        for number, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells):
                if cell is not None and cell != "":
                    put(number, column, cell)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(header) - 1)
