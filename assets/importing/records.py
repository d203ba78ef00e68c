"""From a row to what it says of one structure."""

import re
import unicodedata
from base64 import b32encode
from collections.abc import Iterator
from datetime import date
from hashlib import sha256
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from assets import lines
from assets.importing import nbi
from assets.importing.fields import PLAIN, RATINGS, squeezed
from assets.importing.layout import Layout
from assets.importing.options import Options, Outcome, Rejection, Unreadable
from assets.importing.places import shape_of
from assets.importing.tables import Table
from assets.models import Condition, ExtraColumns
from assets.spreadsheets import MAX_CELL_LENGTH

MAX_REFERENCE, MAX_NAME = 100, 200
_CONDITIONS = [Condition.of(lowest).value for lowest in range(10)]
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|合计", re.I)
_ROW_NUMBERS = ("fid", "objectid", "oid", "ogcfid", "gid", "no", "row", "index", "column1")


class Rated(NamedTuple):
    date: date | None
    condition: str
    components: tuple[int | None, ...]

    @property
    def lowest(self) -> int | None:
        given = [each for each in self.components if each is not None]
        return min(given) if given else None


class Record(NamedTuple):
    line: int
    reference: str
    values: dict[str, Any]  # Of a `Structure`'s fields: only those that the row gives.
    defaults: dict[str, Any]  # For a new structure.
    rated: Rated | None
    packed: str  # Its extra columns.
    state: str = ""  # In the National Bridge Inventory.
    fuller_reference: str = ""  # For a made-up reference, in case another row's is the same.


def read_records(table: Table, layout: Layout, options: Options, outcome: Outcome) -> Iterator[Record]:
    """Rows that cannot be read are added to the outcome's rejections."""
    width = len(table.header)
    reference_at = layout.header.index(nbi.NUMBER) if layout.translate else layout.columns.get("reference")
    for line, cells in table.rows():
        try:
            if layout.translate:
                if translated := layout.translate(cells):
                    yield _record(line, translated, layout, options)
                continue
            if any(cells[width:]):
                raise Unreadable(f"It has {len(cells)} cells, and the header has {width}.")
            if len(cells) == 1 and width > 2:
                raise Unreadable("It has only one cell.")
            yield _record(line, cells + [""] * (width - len(cells)), layout, options)
        except Unreadable as error:
            reference = cells[reference_at] if reference_at is not None and reference_at < len(cells) else ""
            outcome.rejections.append(Rejection(line, reference[:MAX_REFERENCE], str(error)))


def _record(line: int, cells: list[str], layout: Layout, options: Options) -> Record:
    values: dict[str, Any] = {}
    is_line = _place(values, cells, layout)
    if not values and not layout.is_export and _TOTAL.fullmatch(next(filter(None, cells))):
        raise Unreadable("It is a row of totals.")
    given: dict[str, Any] = {}
    for name, read in layout.readers.items():
        text = cells[layout.columns[name]]
        try:
            if (value := read(text)) is not None:
                given[name] = value
        except Unreadable as error:
            raise Unreadable(f"{layout.header[layout.columns[name]]}: {text[:60]!r} {error}.") from None
    for name, most in (("reference", MAX_REFERENCE), ("name", MAX_NAME)):
        if name in layout.columns and (text := cells[layout.columns[name]]):
            text = text.replace("\0", "") if layout.is_export else _tidied(text)
            if len(text) > most:
                raise Unreadable(f"Its {name} is longer than {most} characters.")
            if text:
                given[name] = str(text)
    values |= {name: given[name] for name in PLAIN if name in given}
    extras = [cells[at] for at in layout.extras.values()]
    packed = ExtraColumns.pack(extras)
    if len(packed) > MAX_CELL_LENGTH and max(map(len, extras)) > MAX_CELL_LENGTH:
        raise Unreadable(f"It has a cell of more than {MAX_CELL_LENGTH:,} characters.")

    kind = options.kind or ("road" if is_line else "bridge")
    defaults, reference, fuller = {"kind": kind}, given.get("reference", ""), ""
    if "reference" not in layout.columns:
        # A GIS feature is a structure even so. In a sheet, such a row is a remark.
        if not values.keys() & {"name", "latitude"} and not ("geometry" in layout.columns and any(extras)):
            raise Unreadable("It has no reference, name or position.")
        word = cells[layout.columns["kind"]] if "kind" in values else ""
        reference, fuller = _made_up_references(values, word, dict(zip(layout.extras, extras, strict=True)))
        defaults["name"] = (_tidied(word) or kind).capitalize()[:MAX_NAME]
    elif not reference:
        raise Unreadable("It has no reference.")
    has_state = layout.translate and nbi.STATE in layout.extras
    state = nbi.state_code(cells[layout.extras[nbi.STATE]]) if has_state else ""
    return Record(line, reference, values, defaults, _rated(given, layout), packed, state, fuller)


def _tidied(text: str) -> str:
    """One spelling for what looks the same, or a reference saved by another program would be a new one."""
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


def _rated(given: dict[str, Any], layout: Layout) -> Rated | None:
    day = given.get("rated_on" if "rated_on" in layout.columns else "inspected_on")
    rated = Rated(day, given.get("condition", ""), tuple(map(given.get, RATINGS)))
    if (lowest := rated.lowest) is None:
        return rated if rated.condition else None
    condition = _CONDITIONS[lowest]
    if rated.condition not in ("", condition):
        raise Unreadable(
            f"Its condition is {rated.condition}, but a lowest rating of {lowest} is {condition}."
        )
    return Rated(day, condition, rated.components)


def _made_up_references(values: dict[str, Any], kind_word: str, extras: dict[str, str]) -> tuple[str, str]:
    """From what a structure is, never from where it comes in the file or from its condition."""
    parts = values.get("line") or (
        [[[values["longitude"], values["latitude"]]]] if "latitude" in values else []
    )
    place = [f"{x:.6f} {y:.6f}" for part in parts for x, y in part]
    own = sorted((key, text) for name, text in extras.items() if (key := squeezed(name)) not in _ROW_NUMBERS)
    identity: list[Any] = [place, values.get("name", "").casefold(), kind_word.casefold()]
    if not place:
        identity.append(own)
    elif "name" not in values:  # A position alone does not show that two files mean the same thing.
        identity.append([key for key, _ in own])
    lasting = [values.get(name) for name in ("material", "year_built", "length_m", "area_m2")]
    return _digest(identity), _digest([identity, own, lasting])


def _digest(identity: list[Any]) -> str:
    return "S-" + b32encode(sha256(ascii(identity).encode()).digest())[:10].decode()
