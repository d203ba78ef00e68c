"""From a row to what it says of one structure."""

import re
import unicodedata
from base64 import b32encode
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from assets import lines
from assets.importing import nbi
from assets.importing.fields import MINOR, RATINGS, ROW_NUMBERS, squeezed
from assets.importing.layout import Layout
from assets.importing.options import Options, Outcome, Rejection, Unreadable
from assets.importing.places import shape_of
from assets.importing.tables import Table
from assets.importing.values import DATES, NO_COMPONENT, Period
from assets.models import ExtraColumns
from assets.spreadsheets import MAX_CELL_LENGTH

MAX_REFERENCE, MAX_NAME = 100, 200
_NOT_PLAIN = ("reference", "rated_on", "condition", *RATINGS)
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|合计", re.I)


class Rated(NamedTuple):
    date: date | None
    condition: str
    components: tuple[int | None, ...]

    @property
    def lowest(self) -> int | None:
        return _lowest(self.components)


@cache
def _lowest(components: tuple[int | None, ...]) -> int | None:
    return min((each for each in components if each is not None), default=None)


class Record(NamedTuple):
    line: int
    reference: str
    values: dict[str, Any]  # Of a `Structure`'s fields: only those that the row gives.
    defaults: dict[str, Any]  # For a new structure.
    rated: Rated | None  # With a condition only if the row states one.
    gaps: int  # A bit for each component that the row says nothing of.
    packed: str  # Its extra columns.
    names: tuple[str, ...]  # Of those, if they are not just the file's.
    until: date | None  # The last day that its inspection may have been on, if it gives only a month or year.
    state: str  # In the National Bridge Inventory.
    is_made_up: bool  # Its reference, which other rows may then share.


def read_records(table: Table, layout: Layout, options: Options, outcome: Outcome) -> Iterator[Record]:
    """Rows that cannot be read are added to the outcome's rejections."""
    width = len(table.header)
    reference_at = layout.header.index(nbi.NUMBER) if layout.translate else layout.columns.get("reference")
    for line, cells in table.rows():
        try:
            if layout.translate:
                if translated := layout.translate(cells):
                    yield _record(line, translated, layout, options, outcome)
                continue
            if any(cells[width:]):
                raise Unreadable(f"It has {len(cells)} cells, and the header has {width}.")
            if len(cells) == 1 and width > 2:
                raise Unreadable("It has only one cell.")
            yield _record(line, cells + [""] * (width - len(cells)), layout, options, outcome)
        except Unreadable as error:
            reference = cells[reference_at] if reference_at is not None and reference_at < len(cells) else ""
            outcome.rejections.append(Rejection(line, reference[:MAX_REFERENCE], str(error)))


def _record(line: int, cells: list[str], layout: Layout, options: Options, outcome: Outcome) -> Record:
    values: dict[str, Any] = {}
    is_line = _place(values, cells, layout)
    if not values and not layout.is_export and _TOTAL.fullmatch(next(filter(None, cells))):
        raise Unreadable("It is a row of totals.")
    given: dict[str, Any] = {}
    unread: dict[str, str] = {}
    for name, at, read in layout.typed_columns:
        try:
            if (value := read(cells[at])) is not None:
                given[name] = value
        except Unreadable as error:
            title, text = layout.header[at], cells[at]
            if name not in MINOR:
                raise Unreadable(f"{title}: {text[:60]!r} {error}.") from None
            unread[title] = text
    until = None
    for name in DATES:
        if type(period := given.get(name)) is Period:
            given[name], until = period.first, period.last if name == "inspected_on" else until
    for name, most in (("reference", MAX_REFERENCE), ("name", MAX_NAME)):
        if name in layout.columns and (text := cells[layout.columns[name]]):
            text = text.replace("\0", "") if layout.is_export else _tidied(text)
            if len(text) > most:
                raise Unreadable(f"Its {name} is longer than {most} characters.")
            if text:
                given[name] = str(text)
    values |= given
    for name in _NOT_PLAIN:
        values.pop(name, None)
    names: tuple[str, ...] = ()
    extras = layout.extra_cells(cells)
    if unread and not layout.translate:  # The inventory's own items are all kept.
        names, extras = zip(*(dict(zip(layout.extras, extras, strict=True)) | unread).items(), strict=True)
    packed = ExtraColumns.pack(extras)
    if len(packed) > MAX_CELL_LENGTH and max(map(len, extras)) > MAX_CELL_LENGTH:
        raise Unreadable(f"It has a cell of more than {MAX_CELL_LENGTH:,} characters.")

    kind = options.kind or ("road" if is_line else "bridge")
    defaults, reference = {"kind": kind}, given.get("reference", "")
    if is_made_up := "reference" not in layout.columns:
        # A GIS feature is a structure even so. In a sheet, such a row is a remark.
        if not values.keys() & {"name", "latitude"} and not ("geometry" in layout.columns and any(extras)):
            raise Unreadable("It has no reference, name or position.")
        word = cells[layout.columns["kind"]] if "kind" in values else ""
        reference = _made_up_reference(values, word, layout.extras)
        defaults["name"] = (_tidied(word) or kind).capitalize()[:MAX_NAME]
    elif not reference:
        raise Unreadable("It has no reference.")
    has_state = layout.translate and nbi.STATE in layout.extras
    state = nbi.state_code(cells[layout.extras[nbi.STATE]]) if has_state else ""
    for title in unread:
        outcome.note(f"{title!r} cannot be read, so the cell is only kept as text.", 1, reference)
    rated, gaps = _rated(given, layout)
    return Record(line, reference, values, defaults, rated, gaps, packed, names, until, state, is_made_up)


def _tidied(text: str) -> str:
    """One spelling for what looks the same, or a reference saved by another program would be a new one."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", "").strip()


def _place(values: dict[str, Any], cells: list[str], layout: Layout) -> bool:
    """Adds the position, and says whether the file meant it as a line."""
    if not (shape := shape_of(layout.place_cells(cells), layout.marks)):
        return False
    parts = [[point[::-1] for point in part] for part in shape.parts] if layout.is_swapped else shape.parts
    parts = layout.system.to_degrees(parts)
    if len(parts[0]) == 1:
        values["longitude"], values["latitude"] = parts[0][0]
    else:
        try:
            values["line"] = lines.checked(parts)
        except ValidationError as error:
            raise Unreadable(error.message) from None
        values["west"], values["south"], values["east"], values["north"] = lines.bounds(parts)
        values["longitude"], values["latitude"] = lines.middle(parts)
    return shape.is_line


def _rated(given: dict[str, Any], layout: Layout) -> tuple[Rated | None, int]:
    components, gaps = _components(*map(given.get, RATINGS))
    if "condition" not in given and components.count(None) == len(components):
        return None, 0
    day = given.get("rated_on" if "rated_on" in layout.columns else "inspected_on")
    return Rated(day, given.get("condition", ""), components), gaps


@cache
def _components(*cells: int | None) -> tuple[tuple[int | None, ...], int]:
    gaps = sum(1 << at for at, cell in enumerate(cells) if cell is None)
    return tuple(None if cell == NO_COMPONENT else cell for cell in cells), gaps


def _made_up_reference(values: dict[str, Any], kind_word: str, own_names: Iterable[str]) -> str:
    """From what a structure is, never from where it comes in the file, its condition or its notes."""
    parts = values.get("line") or (
        [[[values["longitude"], values["latitude"]]]] if "latitude" in values else []
    )
    place = [f"{x:.6f} {y:.6f}" for part in parts for x, y in part]
    identity: list[Any] = [place, values.get("name", "").casefold(), kind_word.casefold()]
    if "name" not in values:  # A position alone does not show that two files mean the same thing.
        identity.append(sorted(key for name in own_names if (key := squeezed(name)) not in ROW_NUMBERS))
    return "S-" + b32encode(sha256(ascii(identity).encode()).digest())[:10].decode()
