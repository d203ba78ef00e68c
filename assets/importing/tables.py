"""Any file as a header and rows of text."""

import json
import math
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from assets.importing import delimited, limits, nbi
from assets.importing.fields import UNITS, recognise, squeezed, unit_in
from assets.importing.options import Options, Outcome, Refusal
from assets.importing.unpacking import TEXT, choose, unpack
from assets.importing.values import Exact
from assets.spreadsheets import unguarded

Rows: TypeAlias = Iterator[tuple[int, list[str]]]  # Each with its line, or its number among the features.

HEADER_WITHIN = 30  # Rows.
GDAL_DRIVERS = ("ESRI Shapefile", "GPKG")


@dataclass(frozen=True)
class Table:
    header: list[str]
    source: Callable[[], Rows]
    crs: str = ""
    has_features: bool = False
    starts_after: int = 0  # A line.

    def rows(self) -> Rows:
        """Can be read again and again. Empty rows, and the header where it is repeated, are left out."""
        count = 0
        for line, cells in self.source():
            if any(cells) and cells != self.header and line > self.starts_after:
                if (count := count + 1) > limits.MAX_ROWS:
                    raise Refusal(f"A file may have up to {limits.MAX_ROWS:,} rows.")
                yield line, cells


def read_table(path: Path, folder: Path, options: Options, outcome: Outcome) -> Table:
    """`folder` is for scratch files, and must outlast the table."""
    outcome.format, path, layer = unpack(path, folder, options.layer, outcome)
    if outcome.format == TEXT:
        outcome.encoding = options.encoding or delimited.encoding_of(path)
        return _with_units(_text(path, outcome.encoding))
    converted = folder / "rows"
    crs = _convert(path, layer, converted, outcome)
    has_features = outcome.format != "Workbook"

    def rows(after: int = 0) -> Rows:
        with converted.open(encoding="utf-8", newline="\n") as file:
            for line, text in islice(enumerate(file, 0 if has_features else 1), after, None):
                yield line, [c.strip() if type(c) is str else _as_text(c) for c in json.loads(text)]

    first = [cells for _, cells in islice(rows(), 1 if has_features else HEADER_WITHIN)]
    if not any(first):
        raise Refusal("The file has no features.")
    at = max(range(len(first)), key=lambda at: _likeness(first[at]))
    table = Table(_titles(first[at]), lambda: rows(at + 1), crs, has_features)
    return table if has_features else _with_units(table)


def _with_units(table: Table) -> Table:
    """A row of units below the header becomes part of it."""
    line, cells = next(table.rows(), (0, []))
    header = list(table.header)
    for at, (title, cell) in enumerate(zip(table.header, cells, strict=False)):
        if (known := recognise(title)) and squeezed(cell) in UNITS.get(known[0], ()):
            header[at] = title if unit_in(title, known[0]) else f"{title} ({cell.strip('()[]')})"
            table = replace(table, starts_after=line)
    return replace(table, header=header)


def _text(path: Path, encoding: str) -> Table:
    first = [line[:100_000] for line in islice(delimited.lines(path, encoding), HEADER_WITHIN)]
    candidates = [
        (at, separator, [cell.strip() for cell in delimited.cells_of(line, separator)])
        for at, line in enumerate(first)
        for separator in delimited.SEPARATORS
    ]
    if not candidates:
        raise Refusal("The file is empty.")
    at, separator, cells = max(candidates, key=lambda candidate: _likeness(candidate[2]))
    header = _titles([unguarded(cell) for cell in cells])
    is_inventory = nbi.is_inventory(header)

    def rows() -> Rows:
        text = islice(delimited.lines(path, encoding), at + 1, None)
        if is_inventory:
            return ((n, nbi.split(line, separator, len(header))) for n, line in enumerate(text, at + 2))
        found = delimited.rows(text, separator, at + 1)
        return ((line, _plain(cells)) for line, cells in found)

    return Table(header, rows)


def _plain(cells: list[str]) -> list[str]:
    stripped = map(str.strip, cells)
    return list(map(unguarded, stripped) if "'" in "".join(cells) else stripped)


def _likeness(cells: list[str]) -> tuple[bool, int, int]:
    """How much a row looks like the header, rather than a title or a structure."""
    known = {found[0] for cell in cells[: limits.MAX_COLUMNS] if (found := recognise(cell))}
    worded = sum(any(map(str.isalpha, cell)) for cell in cells)
    return nbi.is_inventory(cells), len(known) if worded > 1 else 0, worded


def _titles(cells: list[str]) -> list[str]:
    """Each different from the others. A column with no title is called by its number."""
    if len(cells) > limits.MAX_COLUMNS:
        raise Refusal(f"A file may have up to {limits.MAX_COLUMNS:,} columns.")
    titles: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for number, cell in enumerate(cells, 1):
        title = base = " ".join(cell.replace("\0", "").split())[:200] or f"Column {number}"
        while title in titles:
            seen[base] += 1
            title = f"{base} ({seen[base] + 1})"
        titles[title] = None
    return list(titles)


def _as_text(cell: Any) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float):
        return Exact(int(cell) if cell.is_integer() and abs(cell) < 1e21 else cell)
    return json.dumps(cell, ensure_ascii=False)


def _convert(path: Path, layer: str, target: Path, outcome: Outcome) -> str:
    """Returns the coordinate system that the file states."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PROJ_NETWORK": "OFF"}
    if outcome.format in ("Shapefile", "GeoPackage"):
        import pyogrio

        environment["GDAL_SKIP"] = ",".join(set(pyogrio.list_drivers()) - set(GDAL_DRIVERS))
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "assets.importing.converting"],
            input=json.dumps([outcome.format, str(path), layer, str(target)]).encode(),
            env=environment,
            capture_output=True,
            timeout=limits.CONVERTER_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise Refusal(
            f"This {outcome.format} file is damaged, or too large to read. Save it as CSV."
        ) from error
    answer = json.loads(child.stdout)
    if "refusal" in answer:
        raise Refusal(answer["refusal"])
    if "layer" not in answer or len(answer["layers"]) > 1:
        choose(answer["layers"], layer, outcome)
    return answer["crs"]
